// The process's one context, each thread's scopes, and errors as Python exceptions.
//
// Everything in the native module is called with the GIL held, unless it says otherwise.
#pragma once

#include <nanobind/nanobind.h>
#include <stitchjit/stitchjit.h>

#include <string>

namespace stitchjit::python {

namespace nb = nanobind;

// What the package's Python half supplies when it is imported.
struct Hooks {
  nb::handle asarray;      // Anything to an array.
  nb::handle as_operand;   // The same, or None if an operator should defer to the other operand.
  nb::handle as_assigned;  // The same, given also the array that the value is assigned to.
  nb::handle as_index;     // A subscript to an integer or an array.
  nb::handle caller;       // The user's file and line.
  nb::handle axis_error;
  nb::handle dtype;              // The class.
  nb::handle save_buffer_error;  // Is given the error of a failed buffer request.
};
extern Hooks hooks;

// Made on first use.
sj_context* Context();

struct Scopes {
  sj_scope* results;  // Manual, because Python counts references. Its ops give views.
  sj_scope* scalars;
};
const Scopes& MakeThreadScopes();
inline const Scopes& ThreadScopes() {
  // A second variable with no constructor, so that each op pays for one lookup and no guard.
  static thread_local constinit const Scopes* made = nullptr;
  if (const Scopes* const scopes = made) [[likely]]
    return *scopes;
  return *(made = &MakeThreadScopes());
}
// The scope for results. With error_lines on, errors found at a sync name the calling line.
sj_scope* LabelledScope();

PyTypeObject* NumpyType(const char* name);

const char* ToText(nb::handle value);  // Points into the value, which is a str or bytes.
sj_device* ToDevice(nb::handle name);  // None is the default device.
// Decodes as Python does a file's name, so the text need not be UTF-8. Null gives None.
nb::object Decoded(const char* text);
nb::object TakeText(sj_string* text);  // Decodes the string, and releases it.

// Throws a Python exception and releases the error, if there is one.
void Check(sj_error* error);
[[noreturn]] void Raise(nb::handle type, const std::string& message);

// Releases the GIL for its lifetime.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

 private:
  PyThreadState* state_;
};

// Makes a long call, during which other Python threads run.
auto WhileOthersRun(auto call) {
  const WithoutGil others_run;
  return call();
}
void CheckWithoutGil(auto call) { Check(WhileOthersRun(call)); }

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

// The same for a body that returns an nb::object, whose reference goes to CPython.
PyObject* CatchingObject(auto body) {
  return Catching<PyObject*>(nullptr, [&] { return body().release().ptr(); });
}

// Takes over the new reference that a function of CPython returned. Throws if the function failed.
inline nb::object Adopt(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

void DefineSession(nb::module_& module);

}  // namespace stitchjit::python
