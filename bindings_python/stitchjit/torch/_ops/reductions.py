"""Reductions, scans, sorts and products of matrices."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from ..._base import dtypes
from ..._base.dtypes import DType, widened
from ..._plugins.formulas import same_as, wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer, product
from ..._runtime.programs import INT64_MIN
from .casts import converted, rounded
from .table import lowers

Axes = Sequence[int] | int | None


def _axes(x: Operand, axes: Axes) -> Sequence[int] | None:
    """The axes to reduce, or None for all. In PyTorch, an empty list also means all."""
    if x.ndim == 0:
        return None
    return [axes] if isinstance(axes, int) else axes or None


def _summable(g: Writer, x: Operand) -> Operand:
    """``x`` in the result's dtype, or in int64 if the result is a bool."""
    x = converted(g, x, g.result_dtype)
    return x.to(dtypes.int64) if x.dtype is dtypes.bool else x


def _accumulate(op: str, g: Writer, x: Operand, axes: Axes = None, keep: bool = False) -> Term:
    if op == "prod" and widened(g.result_dtype) is not g.result_dtype:
        raise Unsupported("PyTorch rounds a product of half types after each factor")
    x = _summable(g, x)
    return g.call(op, x, _axes(x, axes), x.dtype, keep)


def _reduce(op: str, g: Writer, x: Operand, axes: Axes = None, keep: bool = False) -> Term:
    return g.call(op, x, _axes(x, axes), keep)


def _logsumexp(g: Writer, x: Operand, axes: Axes, keep: bool) -> Term:
    return _reduce("logsumexp", g, converted(g, x, g.result_dtype), axes, keep)


def _locate(op: str, g: Writer, x: Operand, axis: int | None, keep: bool) -> Term:
    return g.call(f"arg{op}", x, INT64_MIN if axis is None or x.ndim == 0 else axis, keep)


def _extreme(op: str, g: Writer, x: Operand, axis: int, keep: bool) -> tuple[Term, Term]:
    return _reduce(op, g, x, axis, keep), _locate(op, g, x, axis, keep)


def _scan(op: str, g: Writer, x: Operand, axis: int) -> Term:
    x = _summable(g, x)
    return g.call(f"cumulative_{op}", x, axis, x.dtype, False) if x.ndim else x


lowers("mm", "bmm", "mv", "dot")(same_as("matmul"))
lowers("sum", "sum.dim_IntList")(functools.partial(_accumulate, "sum"))
lowers("prod", "prod.dim_int")(functools.partial(_accumulate, "prod"))
lowers("any", "any.dim")(functools.partial(_reduce, "any"))
lowers("logsumexp")(_logsumexp)
for _op in "max", "min":
    lowers(f"a{_op}", _op)(functools.partial(_reduce, _op))
    lowers(f"arg{_op}")(functools.partial(_locate, _op))
    lowers(f"{_op}.dim")(functools.partial(_extreme, _op))
for _op in "sum", "prod":
    lowers(f"cum{_op}")(functools.partial(_scan, _op))


@lowers("any.dims")
def _any(g: Writer, x: Operand, axes: Sequence[int] | None, keep: bool) -> Term:
    return x.to(dtypes.bool) if axes == [] else _reduce("any", g, x, axes, keep)


@lowers("mean", "mean.dim")
def _mean(g: Writer, x: Operand, axes: Axes = None, keep: bool = False) -> Term:
    return _reduce("mean", g, x.to(widened(g.result_dtype)), axes, keep)


@lowers("var.correction")
def _variance(g: Writer, x: Operand, axes: Axes, correction: float | None, keep: bool) -> Term:
    if correction is None or (isinstance(correction, int | float) and correction <= 1):
        return g.var(x, _axes(x, axes), 1 if correction is None else correction, keep)
    # With no degree of freedom left, ours is NaN, and PyTorch divides by 0.
    sizes = [x.size(axis) for axis in _axes(x, axes) or range(x.ndim)]
    count = g.cast(product(sizes), widened(x.dtype))
    return g.var(wide(x), _axes(x, axes), 0, keep) * (count / g.maximum(count - correction, 0))


@lowers("var_mean.correction")
def _variance_and_mean(
    g: Writer, x: Operand, axes: Axes, correction: Any, keep: bool
) -> list[Term]:
    return [_variance(g, x, axes, correction, keep), _mean(g, x, axes, keep)]


def _norm(g: Writer, x: Term, order: float, axes: Sequence[int] | None, keep: bool = False) -> Term:
    if order == 0:
        return g.count_nonzero(x, axes, keep)
    if math.isinf(order):
        return g.call("max" if order > 0 else "min", g.abs(x), axes, keep)
    if order in (1, 2):
        return g.total(g.abs(x), axes, keep) if order == 1 else g.sqrt(g.total(x * x, axes, keep))
    return g.pow(g.total(g.pow(g.abs(x), order), axes, keep), 1 / order)


@lowers("linalg_vector_norm")
def _vector_norm(g: Writer, x: Operand, order: float, axes: Axes, keep: bool) -> Term:
    is_single = all(x.dims[axis] == 1 for axis in _axes(x, axes) or range(x.ndim))
    order = 1 if is_single and order != 0 else order  # No power can then overflow.
    return _norm(g, x.to(widened(g.result_dtype)), order, _axes(x, axes), keep)


def _distance(g: Writer, gaps: Term, order: float) -> Term:
    if order == 0:  # Here a NaN spreads, where a norm counts it.
        return g.total(g.minimum(g.ceil(g.abs(gaps)), 1), [-1])
    return _norm(g, gaps, order, [-1])


@lowers("_cdist_forward")
def _distances(g: Writer, a: Operand, b: Operand, order: float, _mode: int | None) -> Term:
    gaps = wide(a)[..., :, None, :] - wide(b)[..., None, :, :]
    return _distance(g, g.where(g.isnan(gaps), 0, gaps) if order == math.inf else gaps, order)


@lowers("_pdist_forward")
def _distances_within(g: Writer, x: Operand, order: float) -> Term:
    rows = g.iota(x.size(0))
    first, second = g.results(2, "nonzero", rows[:, None] < rows)
    return _distance(g, wide(x)[first] - wide(x)[second], order)


@lowers("sort", "sort.stable")
def _sort(g: Writer, x: Operand, *options: Any) -> tuple[Term, Term]:
    *_stable, axis, descending = options
    order = g.argsort(x, x.axis(axis), descending)
    return g.take_along_axis(x, order, axis), order


@lowers("topk")
def _topk(g: Writer, x: Operand, k: Integer, axis: int, largest: bool, _sorted: bool) -> list[Term]:
    return g.results(2, "topk", x, k, x.axis(axis), largest)


@lowers("addmm", "baddbmm")
def _multiply_add(g: Writer, bias: Operand, a: Operand, b: Operand, beta: Any, alpha: Any) -> Term:
    if a.dtype.kind != "f" and float in (type(beta), type(alpha)):
        raise Unsupported("it scales integers by a float")
    if not _is_ordinary(alpha, a.dtype) or not (beta == 0 or _is_ordinary(beta, a.dtype)):
        raise Unsupported("it has a factor that is 0 or is not finite")
    products = _weighted(g, wide(a) @ wide(b), alpha)
    return products if beta == 0 else products + _weighted(g, wide(bias), beta)


def _is_ordinary(factor: Any, dtype: DType) -> bool:
    """Whether a factor is finite and not 0. How a BLAS treats others depends on dtype and size."""
    if not isinstance(factor, int | float):
        return True
    near = rounded(factor, dtype) if dtype.kind == "f" else factor
    return near != 0 and math.isfinite(near)


def _weighted(g: Writer, x: Term, factor: Any) -> Term:
    """If a factor that varies is 0, the NaNs in x do not spread."""
    if factor == 1:
        return x
    weight = g.cast(factor, widened(g.result_dtype))
    if isinstance(factor, int | float):
        return x * weight
    return g.where(g.equal(weight, 0), 0, x * weight)
