// sj_scan, with a body that is written in Python.
#include <algorithm>
#include <utility>
#include <vector>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct Body {
  nb::handle function;  // Maps a list of arrays to another, or to None if it fails.
  int64_t argument_count;
  bool was_called = false;  // The first call is the one that is recorded.
};

// It runs within Scan, so this thread has the GIL. An exception stays set, for Check to find.
bool RunBody(sj_scope* scope, sj_tensor* const* arguments, sj_tensor** results, void* user) {
  Body& body = *static_cast<Body*>(user);
  const uint32_t outer = recorded_body;
  if (!std::exchange(body.was_called, true)) recorded_body = ++trace_number;
  const bool succeeds = PyErr_Occurred() == nullptr && Catching(false, [&] {
                          nb::list arrays;
                          for (int64_t i = 0; i < body.argument_count; ++i)
                            arrays.append(NewArray(sj_tensor_retain(arguments[i])));
                          const nb::object found = body.function(arrays);
                          if (found.is_none()) return false;
                          for (const nb::handle x : found)
                            *results++ = sj_copy(scope, Operand(x).get());
                          return true;
                        });
  recorded_body = outer;
  return succeeds;
}

// `function` gives at most `room` arrays.
nb::list Scan(nb::handle function, nb::handle given_carries, nb::handle given_scanned,
              int64_t length, int32_t flags, int64_t room) {
  const Operands carries(given_carries);
  const Operands scanned(given_scanned);
  Body body{function, carries.count() + scanned.count()};
  std::vector<sj_tensor*> handles(room);
  Check(sj_scan(LabelledScope(), RunBody, &body, carries.data(), carries.count(), scanned.data(),
                scanned.count(), length, flags, handles.data(), room));
  std::erase(handles, nullptr);
  Results results(std::ssize(handles));
  std::ranges::copy(handles, results.at(0));
  return results.Take(nullptr);
}

}  // namespace

void DefineLoops(nb::module_& module) { module.def("scan", Scan); }

}  // namespace stitchjit::python
