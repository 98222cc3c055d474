#include "bindings_python/native/array/shortcuts.h"

#include <algorithm>
#include <cmath>

#include "bindings_python/native/array/copies.h"
#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/array/subscripts.h"
#include "bindings_python/native/base/arguments.h"

namespace stitchjit::python {
namespace {

using Arguments = std::span<PyObject* const>;

int64_t RankOf(PyObject* x) {
  return IsArray(x) && Fields(x).handle ? sj_tensor_shape(HandleOf(x), nullptr, 0) : 0;
}

// Whether the only argument is an array with axes.
bool IsOneArray(Arguments given) { return given.size() == 1 && RankOf(given[0]) > 0; }

// SJ_NO_DTYPE unless it is one of our dtypes, `int`, `float` or `bool`.
sj_dtype PlainDtype(PyObject* dtype) {
  static PyObject* const name = PyUnicode_InternFromString("_code");
  if (hooks.dtype.is(nb::handle(dtype).type()))
    return static_cast<sj_dtype>(ToInteger(Adopt(PyObject_GetAttr(dtype, name))));
  const auto is = [&](PyTypeObject& type) { return dtype == reinterpret_cast<PyObject*>(&type); };
  return is(PyLong_Type)    ? SJ_INT64
         : is(PyFloat_Type) ? SJ_FLOAT64
         : is(PyBool_Type)  ? SJ_BOOL
                            : SJ_NO_DTYPE;
}

// Whether there is one argument, and perhaps a plain dtype after it, which replaces `dtype`.
bool ParseDtype(Arguments given, sj_dtype& dtype) {
  return given.size() == 1 || (given.size() == 2 && (dtype = PlainDtype(given[1])) != SJ_NO_DTYPE);
}

nb::object NewCopy(Arguments given) {
  sj_dtype dtype = SJ_NO_DTYPE;
  return ParseDtype(given, dtype) ? CopyQuickly(given[0], true, dtype) : nb::object();
}

nb::object AsArray(Arguments given) {
  const bool is_done =
      RankOf(given[0]) > 0 &&
      (given.size() == 1 || (given.size() == 2 && PlainDtype(given[1]) == DtypeOf(given[0])));
  return is_done ? nb::borrow(given[0]) : NewCopy(given);
}

nb::object Itself(Arguments given) {
  return IsOneArray(given) ? nb::borrow(given[0]) : nb::object();
}

template <auto kFill>
nb::object Filled(Arguments given) {
  sj_dtype dtype = SJ_FLOAT64;
  if (!ParseDtype(given, dtype) || !IsShape(given[0])) return {};
  const Integers shape(given[0]);
  return NewArray(kFill(LabelledScope(), nullptr, dtype, shape.values, shape.count));
}

template <auto kFill>
nb::object FilledLike(Arguments given) {
  if (!IsOneArray(given) || IsPermuted(given[0])) return {};
  const sj_tensor* const x = HandleOf(given[0]);
  return NewArray(kFill(LabelledScope(), x));
}

nb::object Eye(Arguments given) {
  int64_t n = 0;
  if (given.size() != 1 || !ParseInteger(given[0], n) || n < 0) return {};
  return NewArray(sj_eye(LabelledScope(), nullptr, SJ_FLOAT64, n, n, 0));
}

// Null unless all bounds are plain numbers, and one is a float.
nb::object ArangeOfFloats(Arguments given) {
  double bounds[] = {0, 0, 1};
  double* next = given.size() == 1 ? &bounds[1] : bounds;
  for (PyObject* const bound : given) {
    int64_t integer = 0;
    const bool is_exact = ParseInteger(bound, integer) && integer == static_cast<int32_t>(integer);
    if (!is_exact && !PyFloat_CheckExact(bound)) return {};
    *next++ = is_exact ? static_cast<double>(integer) : PyFloat_AS_DOUBLE(bound);
  }
  // NumPy counts with the step that is given, but advances by the distance between the first two
  // elements, once rounded. So the op gets that distance, and a bound that gives the same count.
  const auto [start, stop, step] = bounds;
  const double count = std::ceil((stop - start) / step), distance = (start + step) - start;
  const double end = start + (count - 0.5) * distance;
  if (!(count > 1 && count < 0x1p40) || std::ceil((end - start) / distance) != count) return {};
  return NewArray(sj_arange_real(LabelledScope(), nullptr, SJ_FLOAT64, start, end, distance));
}

nb::object Arange(Arguments given) {
  if (given.size() > 3) return {};
  if (std::ranges::any_of(given, [](auto* x) { return PyFloat_CheckExact(x); }))
    return ArangeOfFloats(given);
  int64_t bounds[] = {0, 0, 1};
  int64_t* next = given.size() == 1 ? &bounds[1] : bounds;
  if (!std::ranges::all_of(given, [&](auto* x) { return ParseInteger(x, *next++); })) return {};
  return NewArray(sj_arange(LabelledScope(), nullptr, SJ_INT64, bounds[0], bounds[1], bounds[2]));
}

template <const char* kName>
nb::object OfOneArray(Arguments given) {
  static const int32_t shortcut = sj_shortcut(kName);
  return IsOneArray(given) ? nb::steal(TryShortcut(shortcut, given[0])) : nb::object();
}

constexpr char kSum[] = "sum", kProd[] = "prod", kMax[] = "max", kMin[] = "min", kCopy[] = "copy";

nb::object Copy(Arguments given) {
  if (nb::object copy = OfOneArray<kCopy>(given); copy || !IsOneArray(given)) return copy;
  return NewArray(sj_copy(LabelledScope(), HandleOf(given[0])));
}

// A copy that keeps the order of the axes, as `array` and `copy` give.
nb::object CopyInOrder(Arguments given) {
  if (!IsOneArray(given)) return NewCopy(given);
  return IsPermuted(given[0]) ? nb::object() : Copy(given);
}

nb::object Dot(Arguments given) {
  if (given.size() != 2 || RankOf(given[0]) == 0 || RankOf(given[1]) == 0 || RankOf(given[1]) > 2)
    return {};
  return Adopt(PyNumber_MatrixMultiply(given[0], given[1]));
}

nb::object Reshaped(PyObject* x, const int64_t* shape, int64_t rank) {
  return AsViewOf(NewArray(sj_reshape(LabelledScope(), HandleOf(x), shape, rank)), x, false);
}

nb::object Reshape(Arguments given) {
  if (given.size() < 2 || given.size() > SJ_MAX_RANK || RankOf(given[0]) == 0) return {};
  if (given.size() == 2 && IsShape(given[1])) {
    const Integers shape(given[1]);
    return Reshaped(given[0], shape.values, shape.count);
  }
  int64_t shape[SJ_MAX_RANK];
  for (size_t i = 1; i < given.size(); ++i) {
    if (!PyLong_CheckExact(given[i])) return {};
    shape[i - 1] = ToInteger(given[i]);
  }
  return Reshaped(given[0], shape, std::ssize(given) - 1);
}

nb::object Ravel(Arguments given) {
  if (!IsOneArray(given) || !IsContiguous(given[0])) return {};
  const int64_t count = sj_tensor_element_count(HandleOf(given[0]));
  return Reshaped(given[0], &count, 1);
}

nb::object Transposed(Arguments given) {
  if (given.size() != 1 || RankOf(given[0]) != 2) return {};
  return AsViewOf(NewArray(sj_matrix_transpose(LabelledScope(), HandleOf(given[0]))), given[0],
                  true);
}

nb::object AsContiguous(Arguments given) {
  return IsOneArray(given) && IsContiguous(given[0]) ? nb::borrow(given[0]) : nb::object();
}

nb::object AsType(Arguments given) {
  if (given.size() != 2 || RankOf(given[0]) == 0 || IsPermuted(given[0])) return {};
  const sj_dtype code = PlainDtype(given[1]);
  if (code == SJ_NO_DTYPE || code == DtypeOf(given[0])) return {};
  return NewArray(sj_astype(LabelledScope(), HandleOf(given[0]), code));
}

nb::object ToList(Arguments given) { return IsOneArray(given) ? ToLists(given[0]) : nb::object(); }

nb::object Iterate(Arguments given) {
  return IsOneArray(given) ? NewIterator(given[0]) : nb::object();
}

nb::object Sync(Arguments given) {
  if (given.size() != 1 || !IsArray(given[0])) return {};
  if (Fields(given[0]).handle != nullptr) Check(sj_tensor_wait(HandleOf(given[0])));
  return nb::none();
}

constexpr Shortcut kShortcuts[] = {
    {"arange", Arange},
    {"array", CopyInOrder, true},
    {"asanyarray", Itself},
    {"asarray", AsArray, true},
    {"ascontiguousarray", AsContiguous},
    {"atleast_1d", Itself},
    {"dot", Dot},
    {"empty", Filled<sj_zeros>, true},
    {"empty_like", FilledLike<sj_zeros_like>},
    {"eye", Eye},
    {"max", OfOneArray<kMax>},
    {"min", OfOneArray<kMin>},
    {"ones", Filled<sj_ones>, true},
    {"ones_like", FilledLike<sj_ones_like>},
    {"prod", OfOneArray<kProd>},
    {"ravel", Ravel},
    {"sum", OfOneArray<kSum>},
    {"sync", Sync},
    {"transpose", Transposed},
    {"zeros", Filled<sj_zeros>, true},
    {"zeros_like", FilledLike<sj_zeros_like>},
    {".T", Transposed},
    {".__iter__", Iterate},
    {".astype", AsType},
    {".copy", Copy},
    {".dot", Dot},
    {".ravel", Ravel},
    {".reshape", Reshape},
    {".tolist", ToList},
    {".transpose", Transposed},
};

}  // namespace

bool IsShape(PyObject* shape) {
  if (!PyTuple_CheckExact(shape)) return PyLong_CheckExact(shape);
  const std::span sizes(PySequence_Fast_ITEMS(shape), PyTuple_GET_SIZE(shape));
  return !sizes.empty() && std::ranges::all_of(sizes, [](auto* x) { return PyLong_CheckExact(x); });
}

bool ParseInteger(PyObject* given, int64_t& value) {
  int overflow = 1;
  if (PyLong_CheckExact(given)) value = PyLong_AsLongLongAndOverflow(given, &overflow);
  return overflow == 0;
}

std::span<const Shortcut> ArrayShortcuts() { return kShortcuts; }

}  // namespace stitchjit::python
