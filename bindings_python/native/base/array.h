// An instance of stitchjit.Array: a tensor handle, and the state that only Python needs.
#pragma once

#include "bindings_python/native/base/session.h"

namespace stitchjit::python {

struct ArrayObject {
  PyObject ob_base;
  sj_element element;  // The value of a scalar that has no handle, and of a known float.
  // Never replaced: an assignment changes the handle's value. A scalar may have none until one is
  // needed.
  sj_tensor* handle;
  PyObject* weak_references;
  uint32_t writes;
  uint32_t born_in;  // The trace_number when the array was made.
  // While its value depends on the inputs of a trace: the thread that traces. Otherwise 0.
  unsigned long tracing_thread;
  bool is_permuted;  // Its strides may be out of row-major order; see layouts.h.
  // Matters only with no axes: a container is mutable, like a 0-d ndarray, and any other array is
  // immutable, like a NumPy scalar.
  bool is_container;
};

// Word by word. One wide load of a value that was just stored as two words would stall.
inline void CopyElement(sj_element& to, const sj_element& from) {
  to.bits = *static_cast<const volatile uint64_t*>(&from.bits);
  to.dtype = from.dtype;
  to.kind = from.kind;
  to.imaginary = from.imaginary;
}

extern PyTypeObject* array_type;
// For each dtype, the subtype of the arrays with no axes. Other libraries tell a number from a
// sequence by its type.
extern PyTypeObject* scalar_types[SJ_COMPLEX128 + 1];
// The subtype for a float64 scalar whose value is known. Like NumPy's, it is also a Python float,
// so C code reads the value straight from the object.
extern PyTypeObject* known_float_type;
static_assert(offsetof(ArrayObject, element.bits) == offsetof(PyFloatObject, ob_fval));

void Deallocate(PyObject* array);
inline bool IsArray(nb::handle object) { return Py_TYPE(object.ptr())->tp_dealloc == Deallocate; }

inline ArrayObject& Fields(nb::handle array) {
  return *reinterpret_cast<ArrayObject*>(array.ptr());
}
sj_tensor* MakeHandle(ArrayObject& scalar);
// For queries that do not depend on the array's values.
inline sj_tensor* UncheckedHandleOf(nb::handle array) {
  return Fields(array).handle ? Fields(array).handle : MakeHandle(Fields(array));
}
inline sj_dtype DtypeOf(nb::handle array) {
  return Fields(array).handle ? sj_tensor_dtype(Fields(array).handle) : Fields(array).element.dtype;
}
// Throws on any other thread, whose results the traced program would mistake for constants.
void RequireTracingThread(nb::handle array);
inline sj_tensor* HandleOf(nb::handle array) {
  if (Fields(array).tracing_thread != 0) [[unlikely]]
    RequireTracingThread(array);
  return UncheckedHandleOf(array);
}

// Whether it is a result with no axes, which is immutable, as NumPy's scalars are.
inline bool IsScalarValue(nb::handle array) {
  const ArrayObject& fields = Fields(array);
  return !fields.is_container &&
         (fields.handle == nullptr ||
          (sj_tensor_shape(fields.handle, nullptr, 0) == 0 && !sj_tensor_is_leaf(fields.handle)));
}

// Call this before the value of an array with no axes may change. It is then no Python float.
inline void ForgetValue(nb::handle array) {
  if (Py_TYPE(array.ptr()) != known_float_type) return;
  Py_SET_TYPE(array.ptr(), scalar_types[SJ_FLOAT64]);
  Py_INCREF(scalar_types[SJ_FLOAT64]);
  Py_DECREF(known_float_type);
}
inline void MakeContainer(nb::handle array) {
  ForgetValue(array);
  Fields(array).is_container = true;
}

// Takes over the handle, and throws if the op that made it was refused.
nb::object NewArray(sj_tensor* handle);
nb::object NewScalar(const sj_element& element);

}  // namespace stitchjit::python
