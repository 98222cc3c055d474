"""Ops that make tensors from numbers, or at random."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._base import dtypes
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from .casts import converted
from .table import lowers


def _shape_of(given: Operand | Sequence[Integer]) -> Sequence[Integer]:
    return given.shape if isinstance(given, Operand) else given


@lowers("full", "full_like", "fill.Scalar", "fill.Tensor")
def _full(g: Writer, like: Any, value: Any) -> Term:
    return g.filled(_shape_of(like), converted(g, value, g.result_dtype), g.result_dtype)


@lowers("empty.memory_format", "empty_like", "empty_strided", "empty_permuted")
def _empty(g: Writer, like: Any, *_: Any) -> Term:
    return _full(g, like, 0)


@lowers("scalar_tensor")
def _scalar(g: Writer, value: Any) -> Term:
    return _full(g, [], value)


@lowers("arange.start_step")
def _arange(g: Writer, *bounds: Any) -> Term:
    if any(isinstance(x, Operand) for x in bounds):
        raise Unsupported("a bound is a float that varies")
    is_real = any(isinstance(x, float) for x in bounds)
    if is_real and g.result_dtype.kind != "f":
        raise Unsupported("it counts integers between bounds that are floats")
    return g.call("arange_real" if is_real else "arange", g.result_dtype, *bounds)


@lowers("rand", "rand_like")
def _uniform(g: Writer, like: Any) -> Term:
    return g.random_uniform(g.result_dtype, _shape_of(like))


@lowers("randn", "randn_like")
def _normal(g: Writer, like: Any) -> Term:
    return g.random_normal(g.result_dtype, _shape_of(like))


@lowers("randint", "randint.low")
def _integers(g: Writer, *arguments: Any) -> Term:
    *bounds, shape = arguments
    return g.random_integers(dtypes.int64, shape, *[0, *bounds][-2:])


@lowers("randperm")
def _permutation(g: Writer, count: Integer) -> Term:
    return g.argsort(g.random_uniform(dtypes.float64, [count]), 0, False)


@lowers("native_dropout")
def _dropout(g: Writer, x: Operand, rate: float, training: bool | None) -> tuple[Term, Term]:
    if training is False:
        return x, g.filled(x.shape, True, dtypes.bool)
    kept = g.random_uniform(dtypes.float32, x.shape) >= rate
    x = wide(x)
    return x * g.cast(kept, x.dtype) * (0 if rate == 1 else 1 / (1 - rate)), kept
