#include "bindings_python/native/array/copies.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/array/sharing.h"

namespace stitchjit::python {
namespace {

nb::object FromSmallNdarray(nb::handle array, bool commits, sj_dtype wanted) {
  constexpr Py_ssize_t kMostBytes = 1 << 20;  // Other threads should run during a longer copy.
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return {};
  }
  const std::unique_ptr<Py_buffer, decltype(&PyBuffer_Release)> lent(&view, PyBuffer_Release);
  const sj_dtype dtype = DtypeOfFormat(view.format);
  if (dtype == SJ_NO_DTYPE || (wanted != SJ_NO_DTYPE && wanted != dtype) || view.len > kMostBytes ||
      view.ndim > SJ_MAX_RANK)
    return {};
  return NewArray(sj_tensor_from_host(ThreadScopes().results,
                                      commits ? ToDevice(nb::none()) : nullptr, dtype, view.shape,
                                      view.ndim, view.buf));
}

// Nested lists or tuples whose items are all bools or real scalars of 64 bits: Python's, or ours.
class Numbers {
 public:
  bool Collect(PyObject* item, int64_t depth = 0) {
    if (!PyList_CheckExact(item) && !PyTuple_CheckExact(item)) return depth == rank_ && Add(item);
    const std::span items(PySequence_Fast_ITEMS(item), PySequence_Fast_GET_SIZE(item));
    if (words_.empty() && depth < SJ_MAX_RANK) {
      shape_[rank_++] = std::ssize(items);
      // The lists may yet prove ragged, so their first items must not reserve too much.
      expected_ = std::min(expected_ * items.size(), kMostReserved);
    }
    if (depth >= rank_ || shape_[depth] != std::ssize(items) || items.empty()) return false;
    return std::ranges::all_of(items, [&](PyObject* inner) { return Collect(inner, depth + 1); });
  }

  // Null if a conversion needs checks, or a device other than the CPU would have to do it.
  nb::object ToArray(bool commits, sj_dtype wanted) const {
    const sj_dtype dtype = wanted != SJ_NO_DTYPE ? wanted : has_only_bools_ ? SJ_BOOL : dtype_;
    sj_device* const device = sj_scope_default_device(scope_);
    if ((has_arrays_ || dtype != dtype_) && std::string_view(sj_device_name(device)) != "cpu")
      return {};
    if (dtype != dtype_ && (has_arrays_ || !Fit(dtype))) return {};
    nb::object x = NewArray(
        sj_tensor_from_host(scope_, is_committed_ || (commits && !has_arrays_) ? device : nullptr,
                            dtype_, shape_, rank_, words_.data()));
    return dtype == dtype_ ? x : NewArray(sj_astype(scope_, HandleOf(x), dtype));
  }

 private:
  static constexpr size_t kMostReserved = size_t{1} << 24;

  static uint64_t AsFloat(uint64_t integer) {
    return std::bit_cast<uint64_t>(static_cast<double>(static_cast<int64_t>(integer)));
  }

  bool Fit(sj_dtype dtype) const {
    if (dtype < SJ_INT8 || dtype > SJ_UINT64) return true;
    const int64_t spare = 64 - 8 * sj_dtype_size(dtype);
    const int64_t most =
        dtype == SJ_UINT64 ? INT64_MAX : INT64_MAX >> (spare - (dtype >= SJ_UINT8 ? 1 : 0));
    const int64_t least = dtype >= SJ_UINT8 ? 0 : -most - 1;
    return dtype_ == SJ_INT64 &&
           std::ranges::all_of(words_, [&](int64_t x) { return least <= x && x <= most; });
  }

  bool Add(PyObject* item) {
    sj_element x;
    if (!ToElement(item, scope_, x)) return false;
    has_only_bools_ &= x.dtype == SJ_BOOL;
    if (x.dtype == SJ_BOOL) x.dtype = SJ_INT64;
    if (x.dtype != SJ_FLOAT64 && x.dtype != SJ_INT64) return false;
    if (x.dtype == SJ_FLOAT64 && std::exchange(dtype_, SJ_FLOAT64) == SJ_INT64)
      std::ranges::transform(words_, words_.begin(), AsFloat);
    words_.reserve(expected_);
    words_.push_back(x.dtype == dtype_ ? x.bits : AsFloat(x.bits));
    has_arrays_ |= IsArray(item);
    is_committed_ |= x.kind == SJ_ELEMENT_COMMITTED;
    return true;
  }

  sj_scope* scope_ = ThreadScopes().results;
  sj_dtype dtype_ = SJ_INT64;
  int64_t shape_[SJ_MAX_RANK];
  int64_t rank_ = 0;
  size_t expected_ = 1;
  std::vector<uint64_t> words_;
  bool has_only_bools_ = true, has_arrays_ = false, is_committed_ = false;
};

nb::object FromNumbers(nb::handle items, bool commits, sj_dtype wanted) {
  Numbers numbers;
  return numbers.Collect(items.ptr()) ? numbers.ToArray(commits, wanted) : nb::object();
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
      sj_element x{0, dtype, SJ_ELEMENT_COMMITTED, 0};
      std::memcpy(&x.bits, std::exchange(next, next + width), sizeof x.bits);
      if (width < 8) x.bits &= (uint64_t{1} << 8 * width) - 1;
      item = Adopt(AsNumber(x));
    }
    PyList_SET_ITEM(list.ptr(), i, item.release().ptr());
  }
  return list;
}

}  // namespace

nb::object CopyQuickly(nb::handle object, bool commits, sj_dtype dtype) {
  static PyTypeObject* const ndarray = NumpyType("ndarray");
  nb::object copy = Py_TYPE(object.ptr()) == ndarray ? FromSmallNdarray(object, commits, dtype)
                    : Tracer() || IsArray(object)    ? nb::object()
                                                     : FromNumbers(object, commits, dtype);
  if (copy) MakeContainer(copy);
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
