#include "bindings_python/native/base/array.h"

#include <memory>

#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {

PyTypeObject* array_type = nullptr;

void RequireTracingThread(nb::handle array) {
  if (Fields(array).tracing_thread == PyThread_get_thread_ident()) return;
  Raise(
      PyExc_TypeError,
      "trace_program: another thread uses an array that depends on the inputs, and its ops cannot "
      "be part of the program; call them on the thread that traces");
}

nb::object NewArray(sj_tensor* handle) {
  std::unique_ptr<sj_tensor, decltype(&sj_tensor_release)> owned(handle, sj_tensor_release);
  if (sj_tensor_dtype(handle) == SJ_NO_DTYPE) Check(sj_tensor_error(handle));
  ArrayObject* const array = PyObject_New(ArrayObject, array_type);
  if (array == nullptr) throw nb::python_error();
  array->handle = owned.release();
  array->weak_references = nullptr;
  array->writes = 0;
  array->tracing_thread = 0;
  array->born_in = trace_number;
  array->is_permuted = array->is_container = false;
  return nb::steal(&array->ob_base);
}

}  // namespace stitchjit::python
