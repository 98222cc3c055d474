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

OwnedTensor Checked(sj_tensor* handle) {
  OwnedTensor owned(handle, sj_tensor_release);
  if (sj_tensor_dtype(handle) == SJ_NO_DTYPE) Check(sj_tensor_error(handle));
  return owned;
}

}  // namespace

PyTypeObject* array_type = nullptr;
PyTypeObject* scalar_types[SJ_COMPLEX128 + 1] = {};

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
  ArrayObject& array = Allocate(has_axes ? array_type : scalar_types[sj_tensor_dtype(handle)]);
  array.handle = owned.release();
  return nb::steal(&array.ob_base);
}

nb::object NewScalar(const sj_element& element) {
  ArrayObject& scalar = Allocate(scalar_types[element.dtype]);
  CopyElement(scalar.element, element);
  return nb::steal(&scalar.ob_base);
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
