#include "bindings_python/native/base/array.h"

#include <array>
#include <memory>

#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {

namespace {

using OwnedTensor = std::unique_ptr<sj_tensor, decltype(&sj_tensor_release)>;

// Freed objects, kept for reuse as CPython keeps floats.
std::array<ArrayObject*, 64> spare;
size_t spare_count = 0;

ArrayObject& Allocate(PyTypeObject* type) {
  void* const memory =
      spare_count > 0 ? spare[--spare_count] : PyObject_Malloc(sizeof(ArrayObject));
  if (memory == nullptr) throw std::bad_alloc();
  auto* const array = new (memory) ArrayObject{};
  array->born_in = trace_number;
  PyObject_Init(&array->ob_base, type);
  return *array;
}

ArrayObject& AllocateScalar(const sj_element& element) {
  ArrayObject& scalar =
      Allocate(element.dtype == SJ_FLOAT64 ? known_float_type : scalar_types[element.dtype]);
  CopyElement(scalar.element, element);
  return scalar;
}

ArrayObject& AllocateScalar(const sj_tensor* handle) {
  const sj_dtype dtype = sj_tensor_dtype(handle);
  sj_element element;
  const bool is_known_float =
      dtype == SJ_FLOAT64 && sj_tensor_is_ready(handle) && !sj_tensor_requires_grad(handle) &&
      !Tracer() && sj_tensor_try_load(handle, ThreadScopes().results, nullptr, 0, &element);
  return is_known_float ? AllocateScalar(element) : Allocate(scalar_types[dtype]);
}

OwnedTensor Checked(sj_tensor* handle) {
  OwnedTensor owned(handle, sj_tensor_release);
  if (sj_tensor_dtype(handle) == SJ_NO_DTYPE) Check(sj_tensor_error(handle));
  return owned;
}

}  // namespace

PyTypeObject* array_type = nullptr;
PyTypeObject* scalar_types[SJ_COMPLEX128 + 1] = {};
PyTypeObject* known_float_type = nullptr;

void RequireTracingThread(nb::handle array) {
  if (Fields(array).tracing_thread == PyThread_get_thread_ident()) return;
  Raise(
      PyExc_TypeError,
      "trace_program: another thread uses an array that depends on the inputs, and its ops cannot "
      "be part of the program; call them on the thread that traces");
}

sj_tensor* MakeHandle(ArrayObject& scalar) {
  return scalar.handle =
             Checked(sj_tensor_from_element(ThreadScopes().results, &scalar.element)).release();
}

nb::object NewArray(sj_tensor* handle) {
  OwnedTensor owned = Checked(handle);
  const bool has_axes = sj_tensor_shape(handle, nullptr, 0) > 0;
  ArrayObject& array = has_axes ? Allocate(array_type) : AllocateScalar(handle);
  array.handle = owned.release();
  return nb::steal(&array.ob_base);
}

nb::object NewScalar(const sj_element& element) {
  return nb::steal(&AllocateScalar(element).ob_base);
}

void Deallocate(PyObject* array) {
  PyTypeObject* const type = Py_TYPE(array);
  if (Fields(array).weak_references) PyObject_ClearWeakRefs(array);
  if (Fields(array).handle) sj_tensor_release(Fields(array).handle);
  if (spare_count < spare.size()) {
    spare[spare_count++] = &Fields(array);
  } else {
    PyObject_Free(array);
  }
  Py_DECREF(type);
}

}  // namespace stitchjit::python
