// The fast paths for single elements. A scalar that they give holds its value, and has no tensor.
// Each function returns null or false, with no error, if the general path has to take over.
#pragma once

#include <bit>

#include "bindings_python/native/base/array.h"
#include "bindings_python/native/base/tracing.h"

namespace stitchjit::python {

// The value of a Python bool, int or float, or of an array with no axes that is at hand.
inline bool ToElement(PyObject* value, sj_scope* scope, sj_element& element) {
  if (IsArray(value)) {
    const ArrayObject& array = Fields(value);
    CopyElement(element, array.element);
    return array.tracing_thread == 0 &&
           (array.handle == nullptr ||
            sj_tensor_try_load(array.handle, scope, nullptr, 0, &element));
  }
  if (PyFloat_CheckExact(value)) {
    element = {std::bit_cast<uint64_t>(PyFloat_AS_DOUBLE(value)), SJ_FLOAT64,
               SJ_ELEMENT_HOST_SCALAR};
    return true;
  }
  if (!PyLong_CheckExact(value) && !PyBool_Check(value)) return false;
  int overflow = 0;
  element = {static_cast<uint64_t>(PyLong_AsLongLongAndOverflow(value, &overflow)),
             PyBool_Check(value) ? SJ_BOOL : SJ_INT64, SJ_ELEMENT_HOST_SCALAR};
  return overflow == 0;
}

// The number that sj_element_op gives for each elementwise function. Set when the module is loaded.
template <auto kOp>
inline int32_t element_op = -1;

// Applies an op to one or two operands.
template <typename... Operands>
[[gnu::always_inline]] inline PyObject* TryOnElements(int32_t op, Operands*... operands) {
  if (op < 0 || Tracer()) return nullptr;
  sj_scope* const scope = ThreadScopes().results;
  sj_element elements[sizeof...(operands)];
  sj_element* next = elements;
  sj_element result;
  const bool is_done = (ToElement(operands, scope, *next++) && ...) &&
                       sj_element_try_apply(scope, op, elements, sizeof...(operands), &result);
  return is_done ? NewScalar(result).release().ptr() : nullptr;
}

PyObject* TryGetElement(PyObject* self, PyObject* key);
bool TrySetElement(PyObject* self, PyObject* key, PyObject* value);

// float(x), int(x), bool(x) and operator.index(x). They leave the unusual cases to Python.
PyObject* ToFloat(PyObject* self);
PyObject* ToInt(PyObject* self);
PyObject* ToIndex(PyObject* self);
int ToBool(PyObject* self);

void DefineScalars(nb::module_& module);

}  // namespace stitchjit::python
