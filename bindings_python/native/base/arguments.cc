#include "bindings_python/native/base/arguments.h"

#include <algorithm>
#include <bit>

namespace stitchjit::python {
namespace {

template <typename T>
T UnlessFailed(T result) {
  if (result == static_cast<T>(-1) && PyErr_Occurred()) throw nb::python_error();
  return result;
}

// A loop meets the same few numbers again and again. Returns a new reference.
template <typename T, sj_tensor* (*kMake)(sj_scope*, T)>
sj_tensor* RecentScalar(T value) {
  struct Entry {
    uint64_t bits;
    sj_tensor* scalar;
  };
  static Entry recent[256] = {};
  const auto bits = std::bit_cast<uint64_t>(value);
  Entry& entry = recent[(bits * 0x9E3779B97F4A7C15) >> 56];
  if (entry.scalar == nullptr || entry.bits != bits) {
    sj_tensor* const made = kMake(ThreadScopes().scalars, value);
    if (sj_tensor_dtype(made) == SJ_NO_DTYPE) return made;
    sj_tensor_release(std::exchange(entry, {bits, made}).scalar);
  }
  return sj_tensor_retain(entry.scalar);
}

sj_tensor* NewHostScalar(PyObject* value) {
  if (PyFloat_CheckExact(value))
    return RecentScalar<double, sj_scalar_f64>(PyFloat_AS_DOUBLE(value));
  if (PyBool_Check(value)) return sj_scalar_bool(ThreadScopes().scalars, value == Py_True);
  if (PyComplex_CheckExact(value)) {
    return sj_scalar_c128(ThreadScopes().scalars, PyComplex_RealAsDouble(value),
                          PyComplex_ImagAsDouble(value));
  }
  int overflow = 0;
  const int64_t small = PyLong_AsLongLongAndOverflow(value, &overflow);
  if (overflow == 0) return RecentScalar<int64_t, sj_scalar_i64>(small);
  const uint64_t large = PyLong_AsUnsignedLongLong(value);
  if (!PyErr_Occurred()) return sj_scalar_u64(ThreadScopes().scalars, large);
  PyErr_Clear();
  Raise(PyExc_OverflowError, "a Python integer of more than 64 bits fits no integer dtype");
}

}  // namespace

bool Operand::IsScalar(nb::handle value) {
  PyObject* const object = value.ptr();
  return PyFloat_CheckExact(object) || PyLong_CheckExact(object) || PyBool_Check(object) ||
         PyComplex_CheckExact(object);
}

void Operand::Convert(nb::handle value) {
  if (!IsScalar(value)) {
    array_ = hooks.asarray(value);
    handle_ = HandleOf(array_);
    return;
  }
  handle_ = NewHostScalar(value.ptr());
  is_scalar_ = true;
}

void Operand::Detach() {
  array_ = NewArray(sj_copy(ThreadScopes().results, handle_));
  handle_ = HandleOf(array_);
}

Operands::Operands(nb::handle values) : values_(values) {
  operands_.reserve(values_.size());
  for (const nb::handle value : values_) handles_.push_back(operands_.emplace_back(value).get());
}

int64_t ToInteger(nb::handle value) { return UnlessFailed(PyLong_AsLongLong(value.ptr())); }
double ToReal(nb::handle value) { return UnlessFailed(PyFloat_AsDouble(value.ptr())); }
bool ToFlag(nb::handle value) { return UnlessFailed(PyObject_IsTrue(value.ptr())) != 0; }

int64_t ToAxisOrNone(nb::handle value) {
  return value.is_none() ? SJ_FLATTENED : std::max(ToInteger(value), SJ_FLATTENED + 1);
}

Integers::Integers(nb::handle given) {
  // Arrays of any rank claim to be both integers and sequences.
  const bool is_many = PyTuple_Check(given.ptr()) || PyList_Check(given.ptr()) ||
                       (PySequence_Check(given.ptr()) &&
                        nb::getattr(given, "ndim", nb::int_(1)).not_equal(nb::int_(0)));
  if (!is_many) {
    values[count++] = ToInteger(given);
    return;
  }
  const nb::tuple items(given);
  if (items.size() > SJ_MAX_RANK) {
    Raise(PyExc_ValueError, nb::str("got {} sizes or axes, but an array has at most {} axes")
                                .format(items.size(), SJ_MAX_RANK)
                                .c_str());
  }
  for (const nb::handle item : items) values[count++] = ToInteger(item);
}

void RefuseLengths(nb::handle first, nb::handle second) {
  Raise(PyExc_ValueError,
        nb::str("{} and {} must name equally many axes").format(first, second).c_str());
}

nb::object LayOut(nb::object result, Result layout, std::span<PyObject* const> values) {
  // The text of einsum comes before its operands.
  if (PyUnicode_Check(values[0])) values = values.subspan(1);
  if (PyList_CheckExact(values[0]) || PyTuple_CheckExact(values[0])) {
    values = {PySequence_Fast_ITEMS(values[0]),
              static_cast<size_t>(PySequence_Fast_GET_SIZE(values[0]))};
  }
  if (values.empty()) return result;
  if (layout != Result::kLikeOperands)
    return AsViewOf(std::move(result), values[0], layout == Result::kPermutedView);
  return std::ranges::any_of(values, IsPermuted) ? InOrderOf(std::move(result), values) : result;
}

Results::~Results() { std::ranges::for_each(handles_, sj_tensor_release); }

nb::list Results::Take(sj_error* error) {
  Check(error);
  nb::list arrays;
  for (sj_tensor*& handle : handles_) arrays.append(NewArray(std::exchange(handle, nullptr)));
  return arrays;
}

}  // namespace stitchjit::python
