// The fast paths for elements and small arrays. A scalar that they give holds its value, and has no
// tensor. Each function returns null or false, with no error, if the general path has to take over.
#pragma once

#include <array>
#include <bit>

#include "bindings_python/native/base/array.h"
#include "bindings_python/native/base/layouts.h"
#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {

// Takes a complex, or NumPy's float64 or int64.
bool FromRareScalar(PyObject* value, sj_element& element);

// Takes an array, a bool, an int, a float, or what FromRareScalar does.
inline bool ToOperand(PyObject* value, sj_operand& operand) {
  sj_element& element = operand.element;
  if (IsArray(value)) {
    const ArrayObject& array = Fields(value);
    operand.tensor = array.handle;
    CopyElement(element, array.element);
    return array.tracing_thread == 0;
  }
  operand.tensor = nullptr;
  if (PyFloat_CheckExact(value)) {
    element = {std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(value)), SJ_FLOAT64,
               SJ_ELEMENT_HOST_SCALAR, 0};
    return true;
  }
  if (!PyLong_CheckExact(value) && !PyBool_Check(value)) return FromRareScalar(value, element);
  int overflow = 0;
  element = {static_cast<uint64_t>(PyLong_AsLongLongAndOverflow(value, &overflow)),
             PyBool_Check(value) ? SJ_BOOL : SJ_INT64, SJ_ELEMENT_HOST_SCALAR, 0};
  return overflow == 0;
}

// The same for a value with no axes that is at hand.
inline bool ToElement(PyObject* value, sj_scope* scope, sj_element& element) {
  sj_operand operand;
  if (!ToOperand(value, operand)) return false;
  CopyElement(element, operand.element);
  return !operand.tensor || sj_tensor_try_load(operand.tensor, scope, nullptr, 0, &element);
}

double AsDouble(const sj_element& x);
// The real part, or the imaginary, of a complex element.
sj_element PartOf(const sj_element& z, bool is_imaginary);
// A new bool, int, float or complex. The dtype is not one of the 16-bit floats.
PyObject* AsNumber(const sj_element& x);
// False unless it is an integer that fits.
bool AsPosition(const sj_element& x, int64_t& position);

// What sj_shortcut gives for each elementwise function. Set when the module is loaded.
template <auto kOp>
inline int32_t shortcut_of = -1;

// Applies an op to one or two operands. An array that it gives is in row-major order.
template <typename... Values>
[[gnu::always_inline]] inline PyObject* TryShortcut(int32_t shortcut, Values*... values) {
  sj_operand operands[sizeof...(values)], result;
  sj_operand* next = operands;
  if (shortcut < 0 || Tracer() || !(ToOperand(values, *next++) && ...) ||
      !sj_try_apply(ThreadScopes().results, shortcut, operands, sizeof...(values), &result)) {
    return nullptr;
  }
  return (result.tensor ? NewArray(result.tensor) : NewScalar(result.element)).release().ptr();
}

// The same for an elementwise function or matmul, whose result is laid out as NumPy's would be.
template <auto kOp, typename... Values>
[[gnu::always_inline]] inline nb::object TryUfunc(Values*... values) {
  nb::object result = nb::steal(TryShortcut(shortcut_of<kOp>, values...));
  if (result && (IsPermuted(values) || ...) && shortcut_of<kOp> != shortcut_of<sj_matmul>)
      [[unlikely]]
    return InOrderOf(std::move(result), std::array{values...});
  return result;
}

// Whether the value is a NaN or an infinity, and the array holds integers.
bool LosesNonFinite(PyObject* array, PyObject* value);

PyObject* TryGetElement(PyObject* self, PyObject* key);
bool TrySetElement(PyObject* self, PyObject* key, PyObject* value);

// float(x), int(x), bool(x) and operator.index(x). They leave the unusual cases to Python.
PyObject* ToFloat(PyObject* self);
PyObject* ToInt(PyObject* self);
PyObject* ToIndex(PyObject* self);
int ToBool(PyObject* self);

void DefineScalars(nb::module_& module);

}  // namespace stitchjit::python
