#include "bindings_python/native/array/scalars.h"

#include <cmath>

namespace stitchjit::python {
namespace {

PyTypeObject *numpy_float64 = nullptr, *numpy_int64 = nullptr;

bool IsSigned(sj_dtype dtype) { return dtype >= SJ_INT8 && dtype <= SJ_INT64; }
bool IsInteger(sj_dtype dtype) { return dtype >= SJ_INT8 && dtype <= SJ_UINT64; }
bool IsWideFloat(sj_dtype dtype) { return dtype == SJ_FLOAT32 || dtype == SJ_FLOAT64; }

int64_t AsSigned(const sj_element& x) {
  const int64_t spare = 64 - (8 << (x.dtype - SJ_INT8));
  return static_cast<int64_t>(x.bits << spare) >> spare;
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
    return ToElement(item, scope, x) && AsPosition(x, index[rank++]);
  }
};

// Waits for the value of a real array with no axes. False for any other array, and while tracing.
bool ReadElement(PyObject* self, sj_element& element) {
  const sj_dtype dtype = DtypeOf(self);
  if (Tracer() || (dtype >= SJ_FLOAT16 && !IsWideFloat(dtype))) return false;
  if (ToElement(self, ThreadScopes().results, element)) return true;
  if (sj_tensor_shape(HandleOf(self), nullptr, 0) != 0) return false;
  element = {0, dtype, SJ_ELEMENT_COMMITTED, 0};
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

}  // namespace

double AsDouble(const sj_element& x) {
  if (x.dtype == SJ_FLOAT64) return std::bit_cast<double>(x.bits);
  if (x.dtype == SJ_FLOAT32) return std::bit_cast<float>(static_cast<uint32_t>(x.bits));
  return IsSigned(x.dtype) ? static_cast<double>(AsSigned(x)) : static_cast<double>(x.bits);
}

sj_element PartOf(const sj_element& z, bool is_imaginary) {
  return {is_imaginary ? z.imaginary : z.bits, z.dtype == SJ_COMPLEX64 ? SJ_FLOAT32 : SJ_FLOAT64,
          z.kind, 0};
}

PyObject* AsNumber(const sj_element& x) {
  if (x.dtype >= SJ_COMPLEX64)
    return PyComplex_FromDoubles(AsDouble(PartOf(x, false)), AsDouble(PartOf(x, true)));
  if (x.dtype == SJ_BOOL) return PyBool_FromLong(x.bits != 0 ? 1 : 0);
  return IsWideFloat(x.dtype) ? PyFloat_FromDouble(AsDouble(x)) : AsInt(x);
}

bool AsPosition(const sj_element& x, int64_t& position) {
  if (!IsInteger(x.dtype)) return false;
  position = IsSigned(x.dtype) ? AsSigned(x) : static_cast<int64_t>(x.bits);
  return x.dtype != SJ_UINT64 || position >= 0;
}

bool FromRareScalar(PyObject* value, sj_element& element) {
  if (Py_TYPE(value) == numpy_float64) {
    element = {std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(value)), SJ_FLOAT64,
               SJ_ELEMENT_UNCOMMITTED, 0};
  } else if (Py_TYPE(value) == numpy_int64) {
    element = {static_cast<uint64_t>(PyNumber_AsSsize_t(value, nullptr)), SJ_INT64,
               SJ_ELEMENT_UNCOMMITTED, 0};
  } else if (PyComplex_CheckExact(value)) {
    element = {std::bit_cast<uint64_t>(PyComplex_RealAsDouble(value)), SJ_COMPLEX128,
               SJ_ELEMENT_HOST_SCALAR, std::bit_cast<uint64_t>(PyComplex_ImagAsDouble(value))};
  } else {
    return false;
  }
  return true;
}

PyObject* TryGetElement(PyObject* self, PyObject* key) {
  if (PySlice_Check(key)) return nullptr;
  sj_scope* const scope = ThreadScopes().results;
  Position at;
  if (!at.Parse(key, scope)) return nullptr;
  sj_element element;
  if (sj_tensor_try_load(HandleOf(self), scope, at.index, at.rank, &element))
    return NewScalar(element).release().ptr();
  if (PyErr_Occurred()) throw nb::python_error();  // A signal's handler has interrupted a wait.
  return nullptr;
}

bool LosesNonFinite(PyObject* array, PyObject* value) {
  return !IsArray(value) && PyFloat_Check(value) && !std::isfinite(PyFloat_AS_DOUBLE(value)) &&
         IsInteger(DtypeOf(array));
}

bool TrySetElement(PyObject* self, PyObject* key, PyObject* value) {
  sj_scope* const scope = ThreadScopes().results;
  Position at;
  sj_element element;
  return !LosesNonFinite(self, value) && at.Parse(key, scope) && ToElement(value, scope, element) &&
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
  numpy_float64 = NumpyType("float64");
  numpy_int64 = NumpyType("int64");
  module.def("to_number", [](nb::handle x) {
    sj_element element;
    const bool is_read =
        IsArray(x) && (DtypeOf(x) >= SJ_COMPLEX64
                           ? !Tracer() && ToElement(x.ptr(), ThreadScopes().results, element)
                           : ReadElement(x.ptr(), element));
    return is_read ? Adopt(AsNumber(element)) : nb::none();
  });
}

}  // namespace stitchjit::python
