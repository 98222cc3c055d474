"""Elementwise ops. TensorFlow gives their operands one dtype."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable

import numpy as np

from ... import _dtypes
from ..._plugins import formulas
from ..._plugins.formulas import wide
from ..._plugins.terms import Operand, Term, Unsupported
from ..._plugins.writer import Writer
from .table import lowers, ranked

_SELU_SCALE, _SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

_SAME = {
    **{op: op.lower() for op in (
        "Abs Acos Acosh Asin Asinh Atan Atan2 Atanh Ceil Cos Cosh Equal Erf Exp Expm1 Floor "
        "Greater IsFinite IsInf IsNan Less Log Log1p Maximum Minimum Pow Reciprocal Relu Round "
        "Rsqrt Sigmoid Sign Sin Sinh Softplus Sqrt Square Tan Tanh"
    ).split()},
    "Add": "add", "AddV2": "add", "BitwiseAnd": "bitwise_and", "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor", "FloorDiv": "floor_divide", "FloorMod": "remainder",
    "GreaterEqual": "greater_equal", "Invert": "bitwise_invert", "LessEqual": "less_equal",
    "LogicalAnd": "logical_and", "LogicalNot": "logical_not", "LogicalOr": "logical_or",
    "Mul": "multiply", "Neg": "negative", "NotEqual": "not_equal", "Rint": "round",
    "SelectV2": "where", "Sub": "subtract",
}  # fmt: skip

_FORMULAS: dict[str, Callable[..., Term]] = {
    "AddN": lambda g, *terms: functools.reduce(operator.add, terms),
    "ClipByValue": lambda g, x, low, high: g.maximum(g.minimum(x, high), low),
    "DivNoNan": lambda g, a, b: g.where(g.equal(b, 0), 0, a / b),
    "Elu": lambda g, x: g.where(x < 0, g.expm1(x), x),
    "EluGrad": lambda g, grad, y: g.where(y < 0, (y + 1) * grad, grad),
    "Identity": lambda g, x: x,
    "MulNoNan": lambda g, a, b: g.where(g.equal(b, 0), 0, a * b),
    "ReciprocalGrad": lambda g, y, grad: -grad * y * y,
    "Relu6": lambda g, x: g.clip(x, 0, 6),
    "Relu6Grad": lambda g, grad, x: g.where((x > 0) & (x < 6), grad, 0),
    "ReluGrad": lambda g, grad, x: g.where(x > 0, grad, 0),
    "RsqrtGrad": lambda g, y, grad: -0.5 * grad * y * y * y,
    "Selu": lambda g, x: g.where(x < 0, g.expm1(x) * _SELU_ALPHA, x) * _SELU_SCALE,
    "SeluGrad": lambda g, grad, y: g.where(y < 0, y + _SELU_SCALE * _SELU_ALPHA, _SELU_SCALE)
    * grad,
    "SigmoidGrad": lambda g, y, grad: grad * y * (1 - y),
    "SoftplusGrad": lambda g, grad, x: grad * g.sigmoid(x),
    "Softsign": lambda g, x: x / (g.abs(x) + 1),
    "SoftsignGrad": lambda g, grad, x: grad / g.square(g.abs(x) + 1),
    "SqrtGrad": lambda g, y, grad: 0.5 * grad / y,
    "SquaredDifference": lambda g, a, b: g.square(a - b),
    "TanhGrad": lambda g, y, grad: grad * (1 - y * y),
    "Xdivy": lambda g, x, y: g.where(g.equal(x, 0), 0, x / y),
    "Xlogy": lambda g, x, y: g.where(g.equal(x, 0), 0, x * g.log(y)),
}


def _broadcasting(formula: str | Callable[..., Term], g: Writer, *operands: Operand) -> Term:
    result = g.call(formula, *operands) if isinstance(formula, str) else formula(g, *operands)
    return ranked(g, result, max(x.ndim for x in operands))


_ALL: dict[str, str | Callable[..., Term]] = {**_SAME, **_FORMULAS}
for _name, _formula in _ALL.items():
    lowers(_name)(functools.partial(_broadcasting, _formula))


@lowers("RealDiv", "Div")
def _divide(g: Writer, a: Operand, b: Operand) -> Term:
    return _broadcasting("divide", g, a, b) if a.dtype.kind == "f" else _truncated_quotient(g, a, b)


@lowers("TruncateDiv")
def _truncated_quotient(g: Writer, a: Operand, b: Operand) -> Term:
    return formulas.truncated_quotient(g, a, b, a.dtype)


@lowers("Mod", "TruncateMod")
def _truncated_remainder(g: Writer, a: Operand, b: Operand) -> Term:
    return formulas.truncated_remainder(g, a, b, a.dtype)


@lowers("LeakyRelu")
def _leaky_relu(g: Writer, x: Operand, *, alpha: float) -> Term:
    return _leaky_relu_grad(g, x, x, alpha=alpha)


@lowers("LeakyReluGrad")
def _leaky_relu_grad(g: Writer, grad: Operand, x: Operand, *, alpha: float) -> Term:
    return g.where(x > 0, grad, grad * alpha)


@lowers("Select")
def _select(g: Writer, condition: Operand, a: Operand, b: Operand) -> Term:
    """A vector chooses rows."""
    return g.where(condition[(..., *[None] * (a.ndim - condition.ndim))], a, b)


@lowers("Cast")
def _cast(g: Writer, x: Operand, *, Truncate: bool) -> Term:
    if Truncate:
        raise Unsupported("it truncates")
    return formulas.wrapping(x, g.result_dtype)


@lowers("Bitcast")
def _bitcast(g: Writer, x: Operand) -> Term:
    are_integers = x.dtype.kind in "iu" and g.result_dtype.kind in "iu"
    if not are_integers or x.dtype.itemsize != g.result_dtype.itemsize:
        raise Unsupported("it changes more than the sign's meaning")
    return x


@lowers("Erfc")
def _erfc(g: Writer, x: Operand) -> Term:
    """1 - erf(x) would lose the tail. This is exp(-x^2) t P(t), where t = 2 / (2 + |x|)."""
    x = wide(x)
    *rest, last = _erfc_coefficients(x.dtype is _dtypes.float64)
    t = 2 / (2 + g.abs(x))
    centred = t * 2 - 1
    factor = functools.reduce(lambda total, c: total * centred + c, rest[::-1], g.tensor(last))
    tail = g.exp(-(x * x)) * t * factor
    return g.where(x < 0, 2 - tail, tail)


@functools.cache
def _erfc_coefficients(is_double: bool) -> list[float]:
    """Of P, in 2t - 1. They fit it up to where erfc underflows."""
    degree, reach = (23, 26.5) if is_double else (9, 10)

    def factor(centred: float) -> float:
        t = (centred + 1) / 2
        x = 2 / t - 2
        return math.erfc(x) * math.exp(x * x) / t

    fit = np.polynomial.Chebyshev.interpolate(
        np.vectorize(factor), degree, [4 / (2 + reach) - 1, 1]
    )
    return [float(c) for c in fit.convert(kind=np.polynomial.Polynomial).coef]
