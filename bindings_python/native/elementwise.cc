#include "bindings_python/native/elementwise.h"

#include <algorithm>

#include "bindings_python/native/arguments.h"

namespace stitchjit::python {
namespace {

// An integer beside floats is a float, and so may have any size.
nb::object Beside(nb::handle value, nb::handle other, Foreign foreign) {
  if (PyLong_CheckExact(value.ptr()) && IsArray(other) &&
      sj_tensor_dtype(HandleOf(other)) >= SJ_FLOAT16) {
    int overflow = 0;
    PyLong_AsLongLongAndOverflow(value.ptr(), &overflow);
    if (overflow != 0) return nb::float_(value);
  }
  return foreign == Foreign::kConvert || IsNative(value) ? nb::borrow(value)
                                                         : hooks.as_operand(value);
}

template <UnaryOp* kOp>
PyObject* Unary(PyObject*, PyObject* x) {
  return Catching<PyObject*>(nullptr, [&] { return ApplyUnary(kOp, x).release().ptr(); });
}

template <BinaryOp* kOp>
PyObject* Binary(PyObject*, PyObject* const* operands, Py_ssize_t count) {
  return Catching<PyObject*>(nullptr, [&] {
    if (count != 2) Raise(PyExc_TypeError, "needs 2 operands, but got " + std::to_string(count));
    return ApplyBinary(kOp, operands[0], operands[1], Foreign::kConvert).release().ptr();
  });
}

struct Function {
  PyMethodDef definition;
  void (*op)();
};

// CPython reads a signature from the start of the docstring.
#define FUNCTION(name, call, flags, doc) \
  {{#name, call, flags, #name doc}, reinterpret_cast<void (*)()>(sj_##name)}
#define SJ_UNARY_OP(name, doc) \
  FUNCTION(name, Unary<sj_##name>, METH_O, "($module, x, /)\n--\n\n" doc),
#define SJ_BINARY_OP(name, doc) \
  FUNCTION(name, Erased(Binary<sj_##name>), METH_FASTCALL, "($module, x1, x2, /)\n--\n\n" doc),

Function functions[] = {SJ_BINARY_OP(matmul, "The matrix product x1 @ x2. Leading axes broadcast.")
#include <stitchjit/elementwise.def>
};

#undef FUNCTION

template <typename Op>
nb::object Trace(Op* op, const char* letters, std::initializer_list<PyObject*> operands) {
  const Function* const function =
      std::ranges::find(functions, reinterpret_cast<void (*)()>(op), &Function::op);
  return TraceOp(function->definition.ml_name, letters, operands.begin());
}

}  // namespace

nb::object ApplyUnary(UnaryOp* op, nb::handle x) {
  if (Tracer()) return Trace(op, "x", {x.ptr()});
  const Operand operand(x);
  return NewArray(op(ThreadScopes().results, operand.get()));
}

nb::object ApplyBinary(BinaryOp* op, nb::handle a, nb::handle b, Foreign foreign) {
  if (IsArray(a) && IsArray(b) && !Tracer())
    return NewArray(op(ThreadScopes().results, HandleOf(a), HandleOf(b)));
  const nb::object first = Beside(a, b, foreign);
  const nb::object second = Beside(b, a, foreign);
  if (foreign == Foreign::kDecline && (first.is_none() || second.is_none()))
    return nb::not_implemented();
  if (Tracer()) return Trace(op, "xx", {first.ptr(), second.ptr()});
  const Operand x(first);
  const Operand y(second);
  return NewArray(op(ThreadScopes().results, x.get(), y.get()));
}

void DefineElementwise() {
  PyObject* const module = PyImport_AddModule("stitchjit._elementwise");
  static PyMethodDef definitions[std::size(functions) + 1] = {};
  std::ranges::transform(functions, definitions, &Function::definition);
  if (module == nullptr || PyModule_AddFunctions(module, definitions) != 0)
    throw nb::python_error();
}

}  // namespace stitchjit::python
