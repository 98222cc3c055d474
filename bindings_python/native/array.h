// stitchjit.Array: a tensor handle, and the operators. The package's Python half adds the methods.
// It is a plain CPython type, so an operator costs no dispatch, and no work for the cycle
// collector.
#pragma once

#include "bindings_python/native/session.h"

namespace stitchjit::python {

struct ArrayObject {
  PyObject_HEAD sj_tensor* handle;  // The same one for life; assignment changes its value.
  PyObject* weak_references;
};

extern PyTypeObject* array_type;

inline bool IsArray(nb::handle object) { return Py_TYPE(object.ptr()) == array_type; }

inline sj_tensor* HandleOf(nb::handle array) {
  return reinterpret_cast<ArrayObject*>(array.ptr())->handle;
}

// Takes over the handle, and throws if the op that made it was refused.
nb::object NewArray(sj_tensor* handle);

// Assigns the result of an op, which it takes over, to an array.
void AssignResult(nb::handle array, sj_tensor* result);

void DefineArray(nb::module_& module);

}  // namespace stitchjit::python
