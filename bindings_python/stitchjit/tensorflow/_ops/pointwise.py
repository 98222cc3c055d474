"""Elementwise ops. TensorFlow gives their operands one dtype."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ..._base import dtypes
from ..._base.dtypes import widened
from ..._plugins import formulas
from ..._plugins.formulas import same_as
from ..._plugins.writer import Operand, Term, Unsupported, Writer
from .._checks import require_all, require_equal, require_one_shape
from .formulas import Number, add_all
from .table import lowers, ranked

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

_SAME = {
    **{op: op.lower() for op in (
        "Abs Acos Acosh Asin Asinh Atan Atan2 Atanh Ceil Cos Cosh Equal Erf Erfc Erfinv Exp Expm1 "
        "Floor Greater IsFinite IsInf IsNan Less Lgamma Log Log1p Maximum Minimum Reciprocal Relu "
        "Round Rsqrt Sigmoid Sign Sin Sinh Softplus Sqrt Square Tan Tanh"
    ).split()},
    "Add": "add", "AddV2": "add", "BitwiseAnd": "bitwise_and", "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor", "GreaterEqual": "greater_equal",
    "Invert": "bitwise_invert", "LessEqual": "less_equal",
    "LogicalAnd": "logical_and", "LogicalNot": "logical_not", "LogicalOr": "logical_or",
    "Mul": "multiply", "Neg": "negative", "NotEqual": "not_equal", "Rint": "round",
    "SelectV2": "where", "Sub": "subtract",
}  # fmt: skip

_FORMULAS: dict[str, Callable[..., Term]] = {
    **{name: same_as(op) for name, op in _SAME.items()},
    "Digamma": lambda g, x: g.where(g.equal(x, 0), float("-inf"), g.digamma(x)),
    "DivNoNan": lambda g, a, b: g.where(g.equal(b, 0), 0, a / b),
    "Elu": lambda g, x: g.where(x < 0, g.expm1(x), x),
    "Identity": lambda g, x: x,
    "MulNoNan": lambda g, a, b: g.where(g.equal(b, 0), 0, a * b),
    "Relu6": lambda g, x: g.clip(x, 0, 6),
    "Selu": lambda g, x: g.where(x < 0, g.expm1(x) * _SELU_ALPHA, x) * _SELU_SCALE,
    "Softsign": lambda g, x: x / (g.abs(x) + 1),
    "SquaredDifference": lambda g, a, b: g.square(a - b),
    "Xdivy": lambda g, x, y: g.where(g.equal(x, 0), 0, x / y),
    "Xlogy": lambda g, x, y: g.where(g.equal(x, 0), 0, x * g.log(y)),
}

# These do not broadcast. The gradients differ in what they make of 0 times an infinity or a NaN:
# ReluGrad gives NaN, and SqrtGrad gives 0.
_OF_ONE_SHAPE: dict[str, Callable[..., Term]] = {
    "EluGrad": lambda g, grad, y: g.where(y < 0, (y + 1) * grad, grad),
    "ReciprocalGrad": lambda g, y, grad: g.where(g.equal(grad, 0), 0, -(y * y) * grad),
    "Relu6Grad": lambda g, grad, x: grad * g.astype((x > 0) & (x < 6), grad.dtype),
    "ReluGrad": lambda g, grad, x: grad * g.astype(x > 0, grad.dtype),
    "RsqrtGrad": lambda g, y, grad: g.where(g.equal(grad, 0), 0, -0.5 * (grad * y) * (y * y)),
    "SeluGrad": lambda g, grad, y: g.where(y >= 0, _SELU_SCALE, y + _SELU_SCALE * _SELU_ALPHA)
    * grad,
    "SigmoidGrad": lambda g, y, grad: grad * y * (1 - y),
    "SoftplusGrad": lambda g, grad, x: grad / (g.exp(-x) + 1),
    "SoftsignGrad": lambda g, grad, x: grad / g.square(g.abs(x) + 1),
    "SqrtGrad": lambda g, y, grad: g.where(g.equal(grad, 0), 0, 0.5 * grad / y),
    "TanhGrad": lambda g, y, grad: grad * (1 - y * y),
}


def _broadcasting(formula: Callable[..., Term], g: Writer, *operands: Operand) -> Term:
    return ranked(g, formula(g, *operands), max(x.ndim for x in operands))


def _of_one_shape(formula: Callable[..., Term], g: Writer, *operands: Operand) -> Term:
    require_one_shape(g, *operands)
    return _broadcasting(formula, g, *operands)


for _name, _formula in _FORMULAS.items():
    lowers(_name)(functools.partial(_broadcasting, _formula))
for _name, _formula in _OF_ONE_SHAPE.items():
    lowers(_name)(functools.partial(_of_one_shape, _formula))
lowers("AddN")(add_all)


@lowers("UpdatedValue")
def _updated_value(g: Writer, old: Operand, given: Operand, *, sign: int) -> Term:
    require_one_shape(g, old, given)
    return ranked(g, given if sign == 0 else old + given if sign > 0 else old - given, old.ndim)


def _quotient(g: Writer, a: Operand, b: Operand) -> Term:
    return a / b if a.dtype.kind == "f" else formulas.truncated_quotient(g, a, b, a.dtype)


def _floored_quotient(g: Writer, a: Operand, b: Operand) -> Term:
    """The quotient of floats is rounded first, so 1 // 0.1 is 10, where NumPy gives 9."""
    if a.dtype.kind != "f":
        return a // b
    quotient, least_normal = a / b, float(np.finfo(widened(a.dtype).name).tiny)
    # TensorFlow rounds a subnormal quotient to 0, whose floor is not -1.
    return g.where(g.abs(quotient) < least_normal, g.trunc(quotient), g.floor(quotient))


def _division(formula: Callable[..., Term], g: Writer, a: Operand, b: Operand) -> Term:
    if a.dtype.kind != "f":
        formulas.require_divisor(g, a, b, "an integer is divided by 0")
    return _broadcasting(formula, g, a, b)


_DIVISIONS: dict[str, Callable[..., Term]] = {
    "Div RealDiv": _quotient,
    "FloorDiv": _floored_quotient,
    "FloorMod": lambda g, a, b: formulas.floored_remainder(g, a, b, a.dtype),
    "Mod TruncateMod": lambda g, a, b: formulas.truncated_remainder(g, a, b, a.dtype),
    "TruncateDiv": lambda g, a, b: formulas.truncated_quotient(g, a, b, a.dtype),
}
for _name, _formula in _DIVISIONS.items():
    lowers(*_name.split())(functools.partial(_division, _formula))


@lowers("Pow")
def _power(g: Writer, a: Operand, b: Operand) -> Term:
    if isinstance(b, Number) and b.value in (1, 2, 3, 4):  # As plain numbers, these multiply.
        return ranked(g, a if b.value == 1 else g.pow(a, b.value), a.ndim)
    if a.dtype.kind == "i":
        require_all(g, b >= 0, "an integer has a negative exponent")
    return _broadcasting(same_as("pow"), g, a, b)


@lowers("ClipByValue")
def _clip(g: Writer, x: Operand, low: Operand, high: Operand) -> Term:
    """A bound that is NaN is ignored."""
    require_one_shape(g, x, *(bound for bound in (low, high) if bound.ndim))
    capped = g.where(high < x, high, x)
    return g.where(capped < low, low, capped)


@lowers("LeakyRelu")
def _leaky_relu(g: Writer, x: Operand, *, alpha: float) -> Term:
    return _leaky_relu_grad(g, x, x, alpha=alpha)


@lowers("LeakyReluGrad")
def _leaky_relu_grad(g: Writer, grad: Operand, x: Operand, *, alpha: float) -> Term:
    require_one_shape(g, grad, x)
    return g.where(x > 0, grad, grad * alpha)


@lowers("Select")
def _select(g: Writer, condition: Operand, a: Operand, b: Operand) -> Term:
    """A condition that is a vector chooses whole rows."""
    require_one_shape(g, a, b)
    if condition.ndim:
        require_equal(g, condition.shape, a.shape[:1] if condition.ndim == 1 else a.shape)
    return g.where(condition[(..., *[None] * (a.ndim - condition.ndim))], a, b)


@lowers("Cast")
def _cast(g: Writer, x: Operand, *, Truncate: bool) -> Term:
    if Truncate:
        raise Unsupported("it truncates")
    dtype = g.result_dtype
    if x.dtype.kind != "f" or dtype.kind not in "iu":
        return x
    if not formulas.IS_X86:  # From int32 the final cast wraps around, where it would saturate.
        return x.to(dtypes.int32) if dtype.itemsize < 4 else x
    if dtype is dtypes.uint64:
        raise Unsupported("it casts floats to uint64")
    # The processor converts to a signed integer, and gives the least one if the float does not fit.
    signed = dtypes.int64 if dtype in (dtypes.int64, dtypes.uint32) else dtypes.int32
    limit = 2 ** (signed.itemsize * 8 - 1)
    return g.where(x < float(limit), x.to(signed), -limit)


@lowers("Bitcast")
def _bitcast(g: Writer, x: Operand) -> Term:
    are_integers = x.dtype.kind in "iu" and g.result_dtype.kind in "iu"
    if not are_integers or x.dtype.itemsize != g.result_dtype.itemsize:
        raise Unsupported("it changes more than the sign's meaning")
    return x
