// The process's one context, each thread's scopes, and errors as Python exceptions.
//
// Everything in this folder is called with the GIL held, unless it says otherwise.
#pragma once

#include <nanobind/nanobind.h>
#include <stitchjit/stitchjit.h>

#include <string>

namespace stitchjit::python {

namespace nb = nanobind;

// What the package's Python half supplies when it is imported.
struct Hooks {
  nb::handle asarray;     // Anything to an array.
  nb::handle as_operand;  // The same, or None for what an operator should leave to the other side.
  nb::handle as_index;    // A subscript to an integer or an array.
  nb::handle caller;      // The user's file and line.
  nb::handle axis_error;
  nb::handle note_refusal;  // Hears why a request for a buffer failed.
};
extern Hooks hooks;

// Made on first use.
sj_context* Context();

struct Scopes {
  sj_scope* results;  // Held, as Python counts references. Its ops give views.
  sj_scope* scalars;
};
const Scopes& ThreadScopes();
// The scope for results. If the user asked for it, its late errors name the calling line.
sj_scope* LabelledScope();

// Throws a Python exception and releases the error, if there is one.
void Check(sj_error* error);
[[noreturn]] void Raise(nb::handle type, const std::string& message);

// While one lives, other Python threads run.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

// For deleters, which the library calls one at a time. The work runs soon, on another thread, in
// any order; or never, once the interpreter is shutting down.
void PostWithGil(void (*work)(void*), void* argument) noexcept;

// Runs the body of a function that CPython calls directly.
template <typename Result, typename Body>
Result Catching(Result on_error, Body body) {
  try {
    return body();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  }
  return on_error;
}

void DefineSession(nb::module_& module);

}  // namespace stitchjit::python
