#include "bindings_python/native/array/scalars.h"

#include <cmath>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

namespace stitchjit::python {
namespace {

bool IsSigned(sj_dtype dtype) { return dtype >= SJ_INT8 && dtype <= SJ_INT64; }
bool IsInteger(sj_dtype dtype) { return dtype >= SJ_INT8 && dtype <= SJ_UINT64; }
bool IsWideFloat(sj_dtype dtype) { return dtype == SJ_FLOAT32 || dtype == SJ_FLOAT64; }

int64_t AsSigned(const sj_element& x) {
  const int64_t spare = 64 - (8 << (x.dtype - SJ_INT8));
  return static_cast<int64_t>(x.bits << spare) >> spare;
}

double AsDouble(const sj_element& x) {
  if (x.dtype == SJ_FLOAT64) return std::bit_cast<double>(x.bits);
  if (x.dtype == SJ_FLOAT32) return std::bit_cast<float>(static_cast<uint32_t>(x.bits));
  return IsSigned(x.dtype) ? static_cast<double>(AsSigned(x)) : static_cast<double>(x.bits);
}

PyObject* AsInt(const sj_element& x) {
  if (IsWideFloat(x.dtype)) return PyLong_FromDouble(AsDouble(x));
  return IsSigned(x.dtype) ? PyLong_FromLongLong(AsSigned(x)) : PyLong_FromUnsignedLongLong(x.bits);
}

// A key of integers alone.
class Position {
 public:
  bool Parse(PyObject* key, sj_scope* scope) {
    if (!PyTuple_CheckExact(key)) return Add(key, scope);
    if (PyTuple_GET_SIZE(key) > SJ_MAX_RANK) return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(key); ++i) {
      if (!Add(PyTuple_GET_ITEM(key, i), scope)) return false;
    }
    return rank > 0;
  }

  int64_t index[SJ_MAX_RANK];
  int64_t rank = 0;

 private:
  bool Add(PyObject* item, sj_scope* scope) {
    if (PySlice_Check(item)) return false;
    sj_element x;
    if (!ToElement(item, scope, x) || !IsInteger(x.dtype)) return false;
    index[rank++] = IsSigned(x.dtype) ? AsSigned(x) : static_cast<int64_t>(x.bits);
    return x.dtype != SJ_UINT64 || x.bits <= INT64_MAX;
  }
};

// Waits for the value of a real array with no axes. False for any other array, and while tracing.
bool ReadElement(PyObject* self, sj_element& element) {
  const sj_dtype dtype = DtypeOf(self);
  if (Tracer() || (dtype >= SJ_FLOAT16 && !IsWideFloat(dtype))) return false;
  if (ToElement(self, ThreadScopes().results, element)) return true;
  if (sj_tensor_shape(HandleOf(self), nullptr, 0) != 0) return false;
  element = {0, dtype, SJ_ELEMENT_COMMITTED};
  Check(sj_tensor_read(HandleOf(self), &element.bits, sizeof element.bits));
  return true;
}

// Gives convert(element), or else calls the method `general`.
PyObject* Convert(PyObject* self, const char* general, auto convert) {
  return Catching<PyObject*>(nullptr, [&] {
    sj_element element;
    return ReadElement(self, element) ? convert(element)
                                      : PyObject_CallMethod(self, general, nullptr);
  });
}

PyObject* AsNumber(const sj_element& x) {
  if (x.dtype == SJ_BOOL) return PyBool_FromLong(x.bits != 0 ? 1 : 0);
  return IsWideFloat(x.dtype) ? PyFloat_FromDouble(AsDouble(x)) : AsInt(x);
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
  sj_tensor* ToTensor(bool commits) const {
    sj_device* const device = sj_scope_default_device(scope_);
    if (has_arrays_ && std::string_view(sj_device_name(device)) != "cpu") return nullptr;
    std::vector<uint64_t> words;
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
  std::vector<int64_t> shape_;
  std::vector<sj_element> elements_;
  bool has_floats_ = false, has_arrays_ = false, is_committed_ = false;
};

// The array for nested lists of numbers, or None.
nb::object FromNumbers(nb::handle items, bool commits) {
  Numbers numbers;
  sj_tensor* const tensor =
      !Tracer() && numbers.Collect(items.ptr()) ? numbers.ToTensor(commits) : nullptr;
  if (tensor == nullptr) return nb::none();
  nb::object array = NewArray(tensor);
  Fields(array).is_container = true;
  return array;
}

}  // namespace

PyObject* TryGetElement(PyObject* self, PyObject* key) {
  sj_scope* const scope = ThreadScopes().results;
  Position at;
  if (!at.Parse(key, scope)) return nullptr;
  sj_element element;
  if (sj_tensor_try_load(HandleOf(self), scope, at.index, at.rank, &element))
    return NewScalar(element).release().ptr();
  if (PyErr_Occurred()) throw nb::python_error();  // A signal's handler has interrupted a wait.
  return nullptr;
}

bool TrySetElement(PyObject* self, PyObject* key, PyObject* value) {
  sj_scope* const scope = ThreadScopes().results;
  Position at;
  sj_element element;
  // The general path refuses to store a NaN or an infinity in an array of integers.
  if (PyFloat_CheckExact(value) && !std::isfinite(PyFloat_AS_DOUBLE(value)) &&
      DtypeOf(self) < SJ_FLOAT16)
    return false;
  return at.Parse(key, scope) && ToElement(value, scope, element) &&
         sj_tensor_try_store(HandleOf(self), scope, at.index, at.rank, &element);
}

PyObject* ToFloat(PyObject* self) {
  return Convert(self, "_general__float__",
                 [](const sj_element& x) { return PyFloat_FromDouble(AsDouble(x)); });
}

PyObject* ToInt(PyObject* self) { return Convert(self, "_general__int__", AsInt); }

PyObject* ToIndex(PyObject* self) {
  const char* const general = "_general__index__";
  return IsInteger(DtypeOf(self)) ? Convert(self, general, AsInt)
                                  : PyObject_CallMethod(self, general, nullptr);
}

int ToBool(PyObject* self) {
  const ArrayObject& array = Fields(self);
  if (array.handle == nullptr && array.element.dtype == SJ_BOOL)
    return array.element.bits != 0 ? 1 : 0;
  const nb::object truth = nb::steal(Convert(self, "_general__bool__", [](const sj_element& x) {
    return Py_NewRef(AsDouble(x) != 0 ? Py_True : Py_False);
  }));
  return truth ? static_cast<int>(truth.ptr() == Py_True) : -1;
}

void DefineScalars(nb::module_& module) {
  module.def("from_numbers", FromNumbers);
  module.def("to_number", [](nb::handle x) {
    sj_element element;
    return IsArray(x) && ReadElement(x.ptr(), element) ? Adopt(AsNumber(element)) : nb::none();
  });
}

}  // namespace stitchjit::python
