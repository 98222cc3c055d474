"""Elementwise ops, with PyTorch's promotion."""

from __future__ import annotations

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import torch

from ..._base import dtypes
from ..._base.dtypes import DType, widened
from ..._base.limits import iinfo
from ..._plugins import formulas
from ..._plugins.formulas import same_as
from ..._plugins.writer import Count, Operand, Term, Unsupported, Writer, greatest, least
from ..._runtime.programs import INT64_MAX, INT64_MIN
from .._facts import DTYPES
from .casts import converted, is_on_cpu, require_fit, rounded
from .table import lowers


def _working_dtype(g: Writer) -> DType:
    return dtypes.uint8 if g.result_dtype is dtypes.bool else widened(g.result_dtype)


def _operand(g: Writer, x: Any) -> Any:
    """``x`` rounded or wrapped to the result's dtype, as in PyTorch, in the working dtype."""
    dtype = g.result_dtype
    if isinstance(x, int) and dtype.kind in "iu":
        bounds = iinfo(dtype)
        return (x - bounds.min) % 2**bounds.bits + bounds.min
    if not isinstance(x, int | float) or dtype is dtypes.bool:
        return converted(g, x, dtype).to(_working_dtype(g))
    return x if dtype is _working_dtype(g) else rounded(x, dtype)


def _is_one_element(x: Any) -> bool:
    return not isinstance(x, Operand) or all(size == 1 for size in x.dims)


def _factor(g: Writer, x: Any) -> Any:
    """Products and quotients of half types do not round a second operand of one element."""
    return _parameter(g, x) if _is_one_element(x) and g.result_dtype.kind == "f" else _operand(g, x)


def _parameter(g: Writer, x: Any) -> Any:
    """A Python number is not converted, so that a formula can inspect it."""
    return g.cast(x, _working_dtype(g)) if isinstance(x, Operand | Count) else x


def _pointwise(names: str, formula: Callable[..., Term], *conversions: Callable[..., Any]) -> None:
    """Register a formula for some ops.

    Its first argument goes through ``_operand``, the next ones through ``conversions``, and the
    rest through ``_parameter``.
    """

    @lowers(*names.split())
    def lowering(g: Writer, *arguments: Any) -> Term:
        steps = itertools.chain([_operand], conversions, itertools.repeat(_parameter))
        return formula(g, *(step(g, x) for step, x in zip(steps, arguments, strict=False)))


def _common_dtype(a: Any, b: Any) -> DType:
    def stand_in(x: Any) -> Any:
        if not isinstance(x, Operand):
            return 0 if isinstance(x, Count) else x
        return torch.empty([1] * min(x.ndim, 1), dtype=getattr(torch, x.dtype.name), device="meta")

    return DTYPES[torch.result_type(stand_in(a), stand_in(b))]


def _compare(op: str, g: Writer, a: Any, b: Any) -> Term:
    dtype = _common_dtype(a, b)
    return g.call(op, converted(g, a, dtype), converted(g, b, dtype))


def _bitwise(op: str, g: Writer, *operands: Any) -> Term:
    return g.call(op, *(g.cast(x, g.result_dtype) for x in operands))


for _name in (
    "abs acos acosh asin asinh atan atan2 atanh ceil cos cosh digamma erf erfc erfinv exp expm1 "
    "floor hypot lgamma log log10 log1p log2 maximum minimum reciprocal round rsqrt sigmoid silu "
    "sin sinh sqrt tan tanh trunc"
).split():
    _pointwise(_name, same_as(_name), _operand)

_pointwise("mul.Tensor mul.Scalar", same_as("multiply"), _factor)
_pointwise("div.Tensor div.Scalar true_divide.Tensor", same_as("divide"), _factor)
_pointwise("copysign.Tensor copysign.Scalar", same_as("copysign"), _operand)
_pointwise("pow.Tensor_Tensor pow.Scalar", same_as("pow"), _operand)

for _name, _op in {
    "eq": "equal", "ne": "not_equal", "lt": "less", "le": "less_equal", "gt": "greater",
    "ge": "greater_equal",
}.items():  # fmt: skip
    lowers(f"{_name}.Tensor", f"{_name}.Scalar")(functools.partial(_compare, _op))

for _name in "and", "or", "xor":
    lowers(f"logical_{_name}")(functools.partial(_bitwise, f"logical_{_name}"))
    lowers(f"bitwise_{_name}.Tensor", f"bitwise_{_name}.Scalar")(
        functools.partial(_bitwise, f"bitwise_{_name}")
    )

for _name, _short in ("left", "__lshift__"), ("right", "__rshift__"):
    _op = f"bitwise_{_name}_shift"
    lowers(f"{_op}.Tensor", f"{_op}.Tensor_Scalar", f"{_short}.Tensor", f"{_short}.Scalar")(
        functools.partial(_bitwise, _op)
    )

for _name in "isinf", "isnan", "logical_not", "signbit":
    lowers(_name)(same_as(_name))

lowers("bitwise_not")(same_as("bitwise_invert"))
_pointwise("neg", same_as("negative"))


@lowers("clamp.Tensor")
def _clamp_between(g: Writer, x: Operand, *bounds: Any) -> Term:
    return g.clip(*(y if y is None else _operand(g, y) for y in (x, *bounds)))


@lowers("clamp", "hardtanh")
def _clamp(g: Writer, x: Operand, low: Any, high: Any) -> Term:
    """A bound beyond the range of an integer dtype has no effect."""
    if g.result_dtype.kind not in "iu":
        return _clamp_between(g, x, low, high)
    limits = iinfo(g.result_dtype)

    def fitted(bound: Any) -> Any:
        if isinstance(bound, Count):
            return least(greatest(bound, limits.min), min(limits.max, INT64_MAX))
        return bound if bound is None else int(min(max(bound, limits.min), limits.max))

    return _clamp_between(g, x, fitted(low), fitted(high))


def _sum(op: str, g: Writer, a: Any, b: Any, alpha: Any) -> Term:
    if alpha == INT64_MIN:
        raise Unsupported("PyTorch may negate its factor, which overflows")
    return g.call(op, a, b if alpha == 1 else g.cast(b, _working_dtype(g)) * _operand(g, alpha))


_pointwise("add.Tensor add.Scalar", functools.partial(_sum, "add"), _operand)
_pointwise("sub.Tensor sub.Scalar", functools.partial(_sum, "subtract"), _operand)


def _divisor(g: Writer, a: Any, b: Any, conversion: Callable[..., Any] = _operand) -> Any:
    """b, converted. On a CPU, a run fails if it would divide an integer by 0."""
    divisor = conversion(g, b)
    if g.result_dtype.kind != "f" and is_on_cpu(g):
        is_exact = isinstance(b, Count) and g.result_dtype is dtypes.int64
        formulas.require_divisor(g, a, b if is_exact else divisor, "ZeroDivisionError")
    return divisor


@lowers("div.Tensor_mode", "div.Scalar_mode")
def _divide(g: Writer, a: Any, b: Any, rounding: str | None) -> Term:
    dtype = _working_dtype(g)
    if rounding and dtype.kind == "f" and dtype is not g.result_dtype and not _is_one_element(b):
        raise Unsupported("how PyTorch rounds such a quotient of half types depends on its size")
    a, b = _operand(g, a), _divisor(g, a, b, _factor)
    if rounding == "trunc":
        return formulas.truncated_quotient(g, a, b, dtype)
    if rounding is None or dtype.kind != "f":
        return g.floor_divide(a, b) if rounding else g.divide(a, b)
    # Ours is the true quotient if an operand is infinite, and PyTorch's is Python's.
    a, b = g.cast(a, dtype), g.cast(b, dtype)
    is_below = g.isinf(b) & (a * b < 0)
    quotient = g.where(is_below, -1.0, g.floor_divide(a, b))
    return g.where(g.isinf(a) & g.not_equal(b, 0), math.nan, quotient)


@lowers("remainder.Tensor", "remainder.Scalar", "remainder.Scalar_Tensor")
def _remainder(g: Writer, a: Any, b: Any) -> Term:
    return formulas.floored_remainder(g, _operand(g, a), _divisor(g, a, b), g.result_dtype)


@lowers("fmod.Tensor", "fmod.Scalar")
def _fmod(g: Writer, a: Any, b: Any) -> Term:
    return formulas.truncated_remainder(g, _operand(g, a), _divisor(g, a, b), _working_dtype(g))


@lowers("pow.Tensor_Scalar")
def _power(g: Writer, base: Operand, exponent: Any) -> Any:
    if base.dtype is dtypes.bool:
        raise Unsupported("it takes bools")
    if g.result_dtype.kind == "f" and isinstance(exponent, int | float):
        near = rounded(exponent, g.result_dtype)
        if near != exponent and (near.is_integer() or math.isinf(near)):
            raise Unsupported("whether PyTorch rounds such an exponent depends on the size")
    base, exponent = _operand(g, base), _operand(g, exponent)
    if exponent == 1:
        return base
    if exponent in (0.5, -0.5) and g.result_dtype is dtypes.float16:
        return g.pow(base, exponent)  # Unlike a root, it takes -inf.
    if op := {0.5: "sqrt", -0.5: "rsqrt", -1: "reciprocal"}.get(exponent):
        return g.call(op, base)
    return g.reciprocal(base * base) if exponent == -2 else g.pow(base, exponent)


def _elu(g: Writer, x: Operand, alpha: Any, scale: Any, input_scale: Any) -> Term:
    y: Term = g.where(x < 0, g.expm1(x if input_scale == 1 else x * input_scale) * alpha, x) * scale
    return y


_pointwise("elu", _elu)
_pointwise("exp2", lambda g, x: g.pow(2, x))
_pointwise("gelu", lambda g, x, form: g.gelu_tanh(x) if form == "tanh" else g.gelu(x))
_pointwise("leaky_relu", lambda g, x, slope: g.where(x > 0, x, x * slope))
_pointwise("relu", lambda g, x: g.where(x < 0, 0, x))  # Ours would lose the sign of a zero.
_pointwise("sign", lambda g, x: g.cast(x > 0, x.dtype) - g.cast(x < 0, x.dtype))


@lowers("where.self")
def _where(g: Writer, condition: Operand, a: Operand, b: Operand) -> Term:
    return g.where(condition, converted(g, a, g.result_dtype), converted(g, b, g.result_dtype))


@lowers("masked_fill.Scalar", "masked_fill.Tensor")
def _masked_fill(g: Writer, x: Operand, mask: Operand, value: Any) -> Term:
    if isinstance(value, Operand):
        require_fit(g, value, x.dtype)
    return g.where(mask, converted(g, value, x.dtype), x)
