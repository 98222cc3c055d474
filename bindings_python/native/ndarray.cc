// The quick way in for a small, dense NumPy array. Any other goes through from_buffer.
#include <memory>
#include <string_view>

#include "bindings_python/native/base/array.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

// By the buffer protocol's format for an aligned element in this machine's byte order.
sj_dtype DTypeOf(std::string_view format) {
  static_assert(sizeof(long) == 8);
  constexpr std::pair<std::string_view, sj_dtype> kFormats[] = {
      {"d", SJ_FLOAT64},     {"f", SJ_FLOAT32},   {"l", SJ_INT64},  {"?", SJ_BOOL},
      {"i", SJ_INT32},       {"B", SJ_UINT8},     {"b", SJ_INT8},   {"h", SJ_INT16},
      {"H", SJ_UINT16},      {"I", SJ_UINT32},    {"L", SJ_UINT64}, {"e", SJ_FLOAT16},
      {"Zd", SJ_COMPLEX128}, {"Zf", SJ_COMPLEX64}};
  for (const auto& [known, dtype] : kFormats) {
    if (known == format) return dtype;
  }
  return SJ_NO_DTYPE;
}

// A copy, or None. It is on the default device if `commits` is set, and is otherwise uncommitted.
nb::object FromSmallNdarray(nb::handle array, bool commits) {
  constexpr Py_ssize_t kMostBytes = 1 << 20;  // Other threads should run during a longer copy.
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return nb::none();
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> lent(&view, PyBuffer_Release);
  const sj_dtype dtype = DTypeOf(view.format);
  if (dtype == SJ_NO_DTYPE || view.len > kMostBytes || view.ndim > SJ_MAX_RANK) return nb::none();
  nb::object copy =
      NewArray(sj_tensor_from_host(ThreadScopes().results, commits ? ToDevice(nb::none()) : nullptr,
                                   dtype, view.shape, view.ndim, view.buf));
  Fields(copy).is_container = true;
  return copy;
}

}  // namespace

void DefineNdarray(nb::module_& module) { module.def("from_small_ndarray", FromSmallNdarray); }

}  // namespace stitchjit::python
