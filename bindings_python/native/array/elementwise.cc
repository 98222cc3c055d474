#include "bindings_python/native/array/elementwise.h"

#include <algorithm>
#include <array>

#include "bindings_python/native/array/function.h"
#include "bindings_python/native/array/scalars.h"
#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/base/layouts.h"

namespace stitchjit::python {
namespace {

// Converts one operand. An integer that meets a float array becomes a float, so it may be huge.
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

// The op alone, on anything that converts to arrays.
template <UnaryOp* kOp>
PyObject* Unary(PyObject*, PyObject* x) {
  return CatchingObject([&] {
    if (nb::object result = TryUfunc<kOp>(x)) return result;
    return ApplyUnary(kOp, x);
  });
}

template <BinaryOp* kOp>
PyObject* Binary(PyObject*, PyObject* const* operands, Py_ssize_t count) {
  return CatchingObject([&] {
    if (count != 2) Raise(PyExc_TypeError, "needs 2 operands, but got " + std::to_string(count));
    if (nb::object result = TryUfunc<kOp>(operands[0], operands[1])) return result;
    return ApplyBinary(kOp, operands[0], operands[1], Foreign::kConvert);
  });
}

// Compares ops as template arguments, which works where comparing addresses is not constant.
template <auto kOp, auto... kOthers>
constexpr bool kIsAmong = (std::same_as<std::integral_constant<decltype(kOp), kOp>,
                                        std::integral_constant<decltype(kOp), kOthers>> ||
                           ...);

// The lowest dtype for which the op gives the same result as NumPy's function.
template <UnaryOp* kOp>
constexpr sj_dtype kFirstPlainDtype = kIsAmong<kOp, sj_conj, sj_square> ? SJ_INT8
                                      : kIsAmong<kOp, sj_reciprocal>    ? SJ_FLOAT16
                                                                        : SJ_BOOL;

// NumPy has these ops only for floats, and casts integer operands to the narrowest float that holds
// both.
template <BinaryOp* kOp>
constexpr bool kIsForFloats = kIsAmong<kOp, sj_atan2, sj_copysign, sj_hypot, sj_logaddexp,
                                       sj_nextafter, sj_heaviside, sj_logaddexp2>;

bool IsFloat(PyObject* value) {
  return IsArray(value) ? DtypeOf(value) >= SJ_FLOAT16 : PyFloat_Check(value);
}

// The public functions. Options and other libraries' arrays are left to Python.
template <UnaryOp* kOp>
PyObject* CallUnary(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  const bool is_plain = keywords == nullptr && PyVectorcall_NARGS(count) == 1 &&
                        (kFirstPlainDtype<kOp> == SJ_BOOL
                             ? IsArray(values[0]) || !MayOverride(values[0])
                             : IsArray(values[0]) && DtypeOf(values[0]) >= kFirstPlainDtype<kOp>);
  if (!is_plain) return CallInPython(self, values, count, keywords);
  return Unary<kOp>(nullptr, values[0]);
}

template <BinaryOp* kOp>
PyObject* CallBinary(PyObject* self, PyObject* const* values, size_t count, PyObject* keywords) {
  const auto is_plain = [&](int i) {
    return IsArray(values[i]) || (values[i] != Py_None && !MayOverride(values[i]));
  };
  if (keywords != nullptr || PyVectorcall_NARGS(count) != 2 || !is_plain(0) || !is_plain(1) ||
      (kIsForFloats<kOp> && !IsFloat(values[0]) && !IsFloat(values[1]))) {
    return CallInPython(self, values, count, keywords);
  }
  return Binary<kOp>(nullptr, values, 2);
}

struct Function {
  PyMethodDef definition;
  vectorcallfunc call;
  void (*op)();
  int32_t* shortcut;
  nb::handle ufunc;
};

#define FUNCTION(name, plain, flags, call, doc)                              \
  {                                                                          \
    {#name, plain, flags, doc}, Recovering<call<sj_##name>>,                 \
        reinterpret_cast<void (*)()>(sj_##name), &shortcut_of<sj_##name>, {} \
  }
#define SJ_UNARY_OP(name, doc) FUNCTION(name, Unary<sj_##name>, METH_O, CallUnary, doc),
#define SJ_BINARY_OP(name, doc) \
  FUNCTION(name, Erased(Binary<sj_##name>), METH_FASTCALL, CallBinary, doc),

Function functions[] = {SJ_BINARY_OP(matmul, "The matrix product x1 @ x2. Leading axes broadcast.")
#include <stitchjit/elementwise.def>
};

#undef FUNCTION

template <typename Op>
const Function& FunctionOf(Op* op) {
  return *std::ranges::find(functions, reinterpret_cast<void (*)()>(op), &Function::op);
}

template <typename Op>
[[gnu::noinline]] nb::object Trace(Op* op, const char* letters,
                                   std::initializer_list<PyObject*> operands) {
  return TraceOp(FunctionOf(op).definition.ml_name, letters, operands.begin());
}

// For an operator with an operand that may belong to another library.
[[gnu::noinline]] nb::object OperateInPython(BinaryOp* op, nb::handle a, nb::handle b) {
  return FunctionOf(op).ufunc.attr("_operate")(a, b);
}

// NumPy refuses a negative integer exponent, where the op truncates. The op checks only a scalar.
[[gnu::noinline]] nb::object CheckedPower(nb::object power, nb::handle exponent) {
  if (sj_tensor_dtype(HandleOf(power)) <= SJ_INT64 && !Operand::IsScalar(exponent))
    FunctionOf(sj_pow).ufunc.attr("_check_exponents")(exponent);
  return power;
}

// The imaginary part of a real array is a read-only array of zeros.
[[gnu::noinline]] nb::object TakePart(UnaryOp* op, nb::handle x) {
  if (IsArray(x) && Fields(x).handle == nullptr && DtypeOf(x) >= SJ_COMPLEX64)
    return NewScalar(PartOf(Fields(x).element, op == sj_imag));
  const Viewed operand(x);
  nb::object part = AsViewOf(NewArray(op(ThreadScopes().results, operand.get())), x, false);
  if (op == sj_imag && sj_tensor_dtype(operand.get()) < SJ_COMPLEX64 && !IsScalarValue(part))
    Check(sj_tensor_make_read_only(HandleOf(part)));
  return part;
}

[[gnu::always_inline]] inline nb::object Finish(BinaryOp* op, sj_tensor* result, nb::handle a,
                                                nb::handle b) {
  if ((IsPermuted(a) || IsPermuted(b)) && op != sj_matmul) [[unlikely]]
    return InOrderOf(NewArray(result), std::array{a.ptr(), b.ptr()});
  return NewArray(result);
}

}  // namespace

nb::object ApplyUnary(UnaryOp* op, nb::handle x) {
  if (Tracer()) return Trace(op, "x", {x.ptr()});
  if (op == sj_real || op == sj_imag) return TakePart(op, x);
  const Operand operand(x);
  nb::object result = NewArray(op(ThreadScopes().results, operand.get()));
  if (IsPermuted(x)) return InOrderOf(std::move(result), std::array{x.ptr()});
  return result;
}

nb::object ApplyBinary(BinaryOp* op, nb::handle a, nb::handle b, Foreign foreign) {
  if (IsArray(a) && IsArray(b) && !Tracer() && op != sj_pow)
    return Finish(op, op(ThreadScopes().results, HandleOf(a), HandleOf(b)), a, b);
  if (const nb::handle other = IsArray(a) ? b : a;
      foreign == Foreign::kDecline && !PyFloat_CheckExact(other.ptr()) && MayOverride(other)) {
    return OperateInPython(op, a, b);
  }
  const nb::object first = Beside(a, b, foreign);
  const nb::object second = Beside(b, a, foreign);
  if (foreign == Foreign::kDecline && (first.is_none() || second.is_none()))
    return OperateInPython(op, a, b);
  if (Tracer()) return Trace(op, "xx", {first.ptr(), second.ptr()});
  const Operand x(first);
  const Operand y(second);
  nb::object result = Finish(op, op(ThreadScopes().results, x.get(), y.get()), first, second);
  if (op == sj_pow) return CheckedPower(std::move(result), second);
  return result;
}

nb::object ApplyComparison(BinaryOp* op, nb::handle array, nb::handle other) {
  try {
    return ApplyBinary(op, array, other, Foreign::kDecline);
  } catch (const nb::python_error& error) {
    // The other operand fits none of our dtypes, or the operands are complex.
    if (!error.matches(PyExc_OverflowError) && !error.matches(PyExc_TypeError)) throw;
  }
  return FunctionOf(op).ufunc.attr("_operate_in_numpy")(array, other);
}

void DefineElementwise(nb::module_& core) {
  const nb::handle module = PyImport_AddModule("stitchjit._elementwise");
  if (!module) throw nb::python_error();
  const nb::object type = NewCallableType("stitchjit._core.Ufunc", sizeof(CallableObject), false);
  core.attr("Ufunc") = type;
  // So that isinstance(f, numpy.ufunc) holds. pandas then applies one to a whole column at once.
  nb::handle(reinterpret_cast<PyTypeObject*>(type.ptr())->tp_dict)["__class__"] =
      nb::handle(NumpyType("ufunc"));
  PyType_Modified(reinterpret_cast<PyTypeObject*>(type.ptr()));
  for (Function& function : functions) {
    *function.shortcut = sj_shortcut(function.definition.ml_name);
    function.ufunc = NewCallable(type, function.call);
    function.ufunc.attr("_plain") = Adopt(PyCFunction_New(&function.definition, nullptr));
    function.ufunc.attr("nin") = function.definition.ml_flags == METH_O ? 1 : 2;
    module.attr(function.definition.ml_name) = function.ufunc;
  }
}

}  // namespace stitchjit::python
