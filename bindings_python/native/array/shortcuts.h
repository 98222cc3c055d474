// Native code for the plainest calls of some Python functions, such as zeros(3) and x.ravel(). On a
// small array, the function's own frame would cost more than all of NumPy's call does.
#pragma once

#include <span>
#include <string_view>

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

struct Shortcut {
  std::string_view name;  // The function's __name__, after a dot for a method of Array.
  // Takes the call's arguments, which are positional and at least one. Returns a null object if the
  // Python function has to take over. It is not called while the thread traces.
  nb::object (*call)(std::span<PyObject* const> arguments);
  bool takes_dtype = false;  // Its second argument may also be given as `dtype=`.
};

// Whether it is a plain int, or a tuple of one or more.
bool IsShape(PyObject* shape);
// Whether it is a plain int that fits 64 bits.
bool ParseInteger(PyObject* given, int64_t& value);

std::span<const Shortcut> ArrayShortcuts();

}  // namespace stitchjit::python
