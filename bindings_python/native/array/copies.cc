#include "bindings_python/native/array/copies.h"

#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>
#include <vector>

#include "bindings_python/native/array/scalars.h"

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

nb::object FromSmallNdarray(nb::handle array, bool commits) {
  constexpr Py_ssize_t kMostBytes = 1 << 20;  // Other threads should run during a longer copy.
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return {};
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> lent(&view, PyBuffer_Release);
  const sj_dtype dtype = DTypeOf(view.format);
  if (dtype == SJ_NO_DTYPE || view.len > kMostBytes || view.ndim > SJ_MAX_RANK) return {};
  return NewArray(sj_tensor_from_host(ThreadScopes().results,
                                      commits ? ToDevice(nb::none()) : nullptr, dtype, view.shape,
                                      view.ndim, view.buf));
}

// Nested lists or tuples whose items are all scalars of 64 bits: Python's, or ours.
class Numbers {
 public:
  bool Collect(PyObject* item, size_t depth = 0) {
    if (!PyList_CheckExact(item) && !PyTuple_CheckExact(item))
      return depth == shape_.size() && Add(item);
    const std::span items(PySequence_Fast_ITEMS(item), PySequence_Fast_GET_SIZE(item));
    if (elements_.empty() && depth < SJ_MAX_RANK) shape_.push_back(std::ssize(items));
    if (depth >= shape_.size() || shape_[depth] != std::ssize(items) || items.empty()) return false;
    elements_.reserve(items.size());
    for (PyObject* const inner : items) {
      if (!Collect(inner, depth + 1)) return false;
    }
    return true;
  }

  // Null if the result would not be on the default device.
  sj_tensor* ToTensor(bool commits) {
    sj_device* const device = sj_scope_default_device(scope_);
    if (has_arrays_ && std::string_view(sj_device_name(device)) != "cpu") return nullptr;
    std::pmr::vector<uint64_t> words(&memory_);
    words.reserve(elements_.size());
    for (const sj_element x : elements_)
      words.push_back(has_floats_ ? std::bit_cast<uint64_t>(AsDouble(x)) : x.bits);
    return sj_tensor_from_host(
        scope_, is_committed_ || (commits && !has_arrays_) ? device : nullptr,
        has_floats_ ? SJ_FLOAT64 : SJ_INT64, shape_.data(), std::ssize(shape_), words.data());
  }

 private:
  bool Add(PyObject* item) {
    sj_element& x = elements_.emplace_back();
    if (!ToElement(item, scope_, x)) return false;
    has_floats_ |= x.dtype == SJ_FLOAT64;
    has_arrays_ |= x.kind != SJ_ELEMENT_HOST_SCALAR;
    is_committed_ |= x.kind == SJ_ELEMENT_COMMITTED;
    return x.dtype == SJ_FLOAT64 || x.dtype == SJ_INT64;
  }

  sj_scope* scope_ = ThreadScopes().results;
  std::byte room_[2048];
  std::pmr::monotonic_buffer_resource memory_{room_, sizeof room_};
  std::pmr::vector<int64_t> shape_{&memory_};
  std::pmr::vector<sj_element> elements_{&memory_};
  bool has_floats_ = false, has_arrays_ = false, is_committed_ = false;
};

nb::object FromNumbers(nb::handle items, bool commits) {
  Numbers numbers;
  sj_tensor* const tensor = numbers.Collect(items.ptr()) ? numbers.ToTensor(commits) : nullptr;
  return tensor ? NewArray(tensor) : nb::object();
}

// Advances `next` past the elements that it takes.
nb::object NestedLists(sj_dtype dtype, std::span<const int64_t> shape, const std::byte*& next) {
  nb::object list = Adopt(PyList_New(shape[0]));
  const int64_t width = sj_dtype_size(dtype);
  for (int64_t i = 0; i < shape[0]; ++i) {
    nb::object item;
    if (shape.size() > 1) {
      item = NestedLists(dtype, shape.subspan(1), next);
    } else {
      sj_element x{0, dtype, SJ_ELEMENT_COMMITTED};
      std::memcpy(&x.bits, std::exchange(next, next + width), sizeof x.bits);
      if (width < 8) x.bits &= (uint64_t{1} << 8 * width) - 1;
      item = Adopt(AsNumber(x));
    }
    PyList_SET_ITEM(list.ptr(), i, item.release().ptr());
  }
  return list;
}

}  // namespace

nb::object CopyQuickly(nb::handle object, bool commits) {
  static PyTypeObject* const ndarray = NumpyType("ndarray");
  nb::object copy = Py_TYPE(object.ptr()) == ndarray ? FromSmallNdarray(object, commits)
                    : Tracer() || IsArray(object)    ? nb::object()
                                                     : FromNumbers(object, commits);
  if (copy) Fields(copy).is_container = true;
  return copy;
}

nb::object ToLists(nb::handle array) {
  constexpr int64_t kMostElements = 1024;
  const sj_tensor* const x = HandleOf(array);
  const sj_dtype dtype = sj_tensor_dtype(x);
  const bool has_numbers = dtype <= SJ_UINT64 || dtype == SJ_FLOAT32 || dtype == SJ_FLOAT64;
  if (!has_numbers || sj_tensor_element_count(x) > kMostElements) return {};
  int64_t shape[SJ_MAX_RANK];
  const auto rank = static_cast<size_t>(sj_tensor_shape(x, shape, SJ_MAX_RANK));
  std::byte elements[(kMostElements + 1) * sizeof(uint64_t)];
  Check(sj_tensor_read(x, elements, sizeof elements));
  const std::byte* next = elements;
  return NestedLists(dtype, {shape, rank}, next);
}

}  // namespace stitchjit::python
