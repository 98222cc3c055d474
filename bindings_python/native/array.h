// stitchjit.Array: a tensor handle, and the operators. The package's Python half adds the methods.
// It is a plain CPython type, so an operator costs no dispatch, and no work for the cycle
// collector.
#pragma once

#include "bindings_python/native/session.h"

namespace stitchjit::python {

struct ArrayObject {
  PyObject_HEAD sj_tensor* handle;  // The same one for life; assignment changes its value.
  PyObject* weak_references;
  uint32_t writes;
  uint32_t born_in;  // The trace_number when it was made.
  // While its value depends on the inputs of a trace: the thread that traces. Otherwise 0.
  unsigned long tracing_thread;
  bool is_permuted;  // Its strides may be out of row-major order; see layouts.h.
  // With no axes, it is a place to change, as NumPy's arrays are, and not a value, as its scalars
  // are.
  bool is_container;
};

extern PyTypeObject* array_type;

inline bool IsArray(nb::handle object) { return Py_TYPE(object.ptr()) == array_type; }

inline ArrayObject& Fields(nb::handle array) {
  return *reinterpret_cast<ArrayObject*>(array.ptr());
}
// A program would take what another thread computes from its inputs for a constant.
void RequireTracingThread(nb::handle array);
inline sj_tensor* HandleOf(nb::handle array) {
  if (Fields(array).tracing_thread != 0) [[unlikely]]
    RequireTracingThread(array);
  return Fields(array).handle;
}

// Whether it is a result with no axes, which is immutable, as NumPy's scalars are.
inline bool IsScalarValue(nb::handle array) {
  const ArrayObject& fields = Fields(array);
  return !fields.is_container && sj_tensor_shape(fields.handle, nullptr, 0) == 0 &&
         !sj_tensor_is_leaf(fields.handle);
}

// Takes over the handle, and throws if the op that made it was refused.
nb::object NewArray(sj_tensor* handle);

void DefineArray(nb::module_& module);

}  // namespace stitchjit::python
