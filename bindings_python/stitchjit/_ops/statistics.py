"""Reductions and running totals.

``axis`` is one axis, several, or None for all. With ``keepdims`` reduced axes stay, with size 1.
Only the elements for which ``where`` holds are reduced, and ``initial`` is one more element. If
``out`` is given, the result is cast to its dtype and written there.
"""

from __future__ import annotations

import math
from collections.abc import Callable

from .. import _core, _elementwise
from .._base import dtypes
from .._base.axes import resolve_axes
from .._base.conversion import as_uncommitted, asarray
from .._base.dtypes import DType, DTypeLike, optional_code, to_dtype
from .._dispatch.delegation import delegating, fast_path
from .._dispatch.outputs import accumulator, store, target_of, to_mask
from .._typing import Array, ArrayLike, Integers, Output
from .manipulation import flatten

__all__ = [
    "all", "any", "argmax", "argmin", "count_nonzero", "cumulative_prod", "cumulative_sum", "diff",
    "max", "mean", "min", "prod", "std", "sum", "var",
]  # fmt: skip


def reduced_count(x: Array, axis: Integers | None) -> int:
    """How many elements a reduction folds into each result."""
    axes = resolve_axes(range(x.ndim) if axis is None else axis, x.ndim)
    return math.prod(x.shape[i] for i in axes)


def _masked(name: str, x: ArrayLike, where: ArrayLike, neutral: ArrayLike) -> ArrayLike:
    if where is True:
        return x
    x = as_uncommitted(x)
    return _core.where(to_mask(name, where, x.shape), x, neutral)


def _one_value(initial: ArrayLike, dtype: DType) -> Array:
    value = as_uncommitted(initial, dtype)
    if value.ndim:
        raise ValueError(f"initial must be one value, but has shape {value.shape}")
    return value


def _with_initial(
    combine: Callable[[Array, Array], Array], result: Array, initial: ArrayLike | None
) -> Array:
    return result if initial is None else combine(result, _one_value(initial, result.dtype))


@fast_path
def sum(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum over some axes. Integers are summed in 64 bits, unless ``dtype`` is given."""
    if out is None and initial is None and where is True:
        return _core.sum(x, axis, optional_code(dtype), keepdims)
    code = optional_code(accumulator(x, dtype, out, "sum"))
    result = _core.sum(_masked("sum", x, where, False), axis, code, keepdims)
    return store("sum", _with_initial(_elementwise.add, result, initial), out)


@fast_path
def prod(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product over some axes. Integers are multiplied in 64 bits, unless ``dtype`` is given."""
    if out is None and initial is None and where is True:
        return _core.prod(x, axis, optional_code(dtype), keepdims)
    code = optional_code(accumulator(x, dtype, out, "prod"))
    result = _core.prod(_masked("prod", x, where, True), axis, code, keepdims)
    return store("prod", _with_initial(_elementwise.multiply, result, initial), out)


def _extreme(
    name: str,
    x: ArrayLike,
    axis: Integers | None,
    keepdims: bool,
    initial: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    fold, combine = (
        (_core.max, _elementwise.maximum) if name == "max" else (_core.min, _elementwise.minimum)
    )
    if initial is None:
        if where is not True:
            raise ValueError(f"{name}: where needs initial too, for lines with no elements")
        return fold(x, axis, keepdims)
    x = as_uncommitted(x)
    start = _one_value(initial, x.dtype)
    if reduced_count(x, axis) == 0:
        return _core.where(_core.any(x, axis, keepdims), start, start)
    return combine(fold(_masked(name, x, where, start), axis, keepdims), start)


@fast_path
def max(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The greatest element over some axes, or NaN if there is one."""
    return store("max", _extreme("max", x, axis, keepdims, initial, where), out)


@fast_path
def min(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The least element over some axes, or NaN if there is one."""
    return store("min", _extreme("min", x, axis, keepdims, initial, where), out)


def _store_positions(name: str, positions: Array, out: Output) -> Array:
    target = target_of(name, out)
    if target is not None and target.dtype.kind not in "iu":
        raise TypeError(f"{name}: out must hold integers, but is {target.dtype}")
    return store(name, positions, target)


@fast_path
def argmax(
    x: ArrayLike, /, axis: int | None = None, out: Output = None, keepdims: bool = False
) -> Array:
    """The first position of the greatest element, or of a NaN."""
    return _store_positions("argmax", _core.argmax(x, axis, keepdims), out)


@fast_path
def argmin(
    x: ArrayLike, /, axis: int | None = None, out: Output = None, keepdims: bool = False
) -> Array:
    """The first position of the least element, or of a NaN."""
    return _store_positions("argmin", _core.argmin(x, axis, keepdims), out)


@fast_path
def all(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether every element over some axes is nonzero."""
    return store("all", _core.all(_masked("all", x, where, True), axis, keepdims), out)


@fast_path
def any(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element over some axes is nonzero."""
    return store("any", _core.any(_masked("any", x, where, False), axis, keepdims), out)


@fast_path
def count_nonzero(
    x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False
) -> Array:
    """How many elements over some axes are nonzero."""
    return _core.count_nonzero(x, axis, keepdims)


def _statistic_dtype(x: Array, dtype: DTypeLike | None) -> DType:
    return to_dtype(dtype, x.dtype if x.dtype.kind in "fc" else dtypes.float64)


def _widened(dtype: DType) -> DType:
    """The half types are computed in float32."""
    return dtypes.result_type(dtype, dtypes.float32) if dtype.kind == "f" else dtype


def _average(
    name: str,
    x: Array,
    axis: Integers | None,
    dtype: DType,
    keepdims: bool,
    where: ArrayLike,
    correction: float = 0,
) -> Array:
    """``sum / (count - correction)``. With an integer dtype, the quotient is truncated."""
    total = sum(x, axis, dtype, keepdims=keepdims, where=where)
    if where is True:
        count = as_uncommitted(reduced_count(x, axis))
    else:
        count = _core.count_nonzero(to_mask(name, where, x.shape), axis, keepdims)
    divisor = _core.where(count > correction, count - correction, math.nan)
    return _core.astype(total / divisor, dtype._code)


@fast_path
def mean(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean over some axes. For integers it is float64, unless ``dtype`` is given."""
    x = as_uncommitted(x)
    target = _statistic_dtype(x, dtype)
    if where is True and target.kind in "fc":
        result = _core.mean(x if dtype is None else asarray(x, target), axis, keepdims)
    else:
        wide = _average("mean", x, axis, _widened(target), keepdims, where)
        result = _core.astype(wide, target._code)
    return store("mean", result, out)


def _dispersion(
    name: str,
    op: Callable[..., Array],
    x: ArrayLike,
    axis: Integers | None,
    dtype: DTypeLike | None,
    ddof: float,
    correction: float,
    keepdims: bool,
    where: ArrayLike,
    centre: ArrayLike | None,
) -> Array:
    """``var`` or ``std``: the native ``op``, or a composition for the options that it lacks."""
    if correction and ddof:
        raise ValueError("correction and ddof are one setting; give only one")
    x, correction = asarray(x), correction or ddof
    if dtype is None and where is True and centre is None:
        return op(x, axis, correction, keepdims)
    target = _statistic_dtype(x, dtype)
    if where is True and centre is None and target.kind in "fc":
        return op(asarray(x, target), axis, correction, keepdims)
    wide = _widened(target)
    if centre is None:
        centre = _average(name, x, axis, wide, True, where)
    deviations = as_uncommitted(_masked(name, x - centre, where, False))
    squares = (deviations * deviations.conj()).real
    if target.kind == "c":
        target = wide = dtypes.finfo(target).dtype
    variance = _average(name, squares, axis, wide, keepdims, where, correction)
    return _core.astype(variance if name == "var" else _elementwise.sqrt(variance), target._code)


@delegating
def var(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float = 0.0,
) -> Array:
    """The variance over some axes, with the divisor ``count - correction`` (NumPy's ``ddof``)."""
    result = _dispersion("var", _core.var, x, axis, dtype, ddof, correction, keepdims, where, mean)
    return result if out is None else store("var", result, out)


@delegating
def std(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float = 0.0,
) -> Array:
    """The standard deviation: the square root of :func:`var`."""
    result = _dispersion("std", _core.std, x, axis, dtype, ddof, correction, keepdims, where, mean)
    return result if out is None else store("std", result, out)


def _scan_operand(x: ArrayLike, axis: int | None, name: str) -> tuple[ArrayLike, int]:
    if axis is not None:
        return x, axis
    x = asarray(x)
    if x.ndim > 1:
        raise ValueError(f"{name}: needs an axis for an array of shape {x.shape}")
    return flatten(x), 0


def cumulative_sum(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    *,
    include_initial: bool = False,
) -> Array:
    """Running sums along an axis, after a zero if ``include_initial``."""
    name = "cumulative_sum"
    code = optional_code(dtype if out is None else accumulator(x, dtype, out, name))
    return store(
        name, _core.cumulative_sum(*_scan_operand(x, axis, name), code, include_initial), out
    )


def cumulative_prod(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    *,
    include_initial: bool = False,
) -> Array:
    """Running products along an axis, after a one if ``include_initial``."""
    name = "cumulative_prod"
    code = optional_code(dtype if out is None else accumulator(x, dtype, out, name))
    return store(
        name, _core.cumulative_prod(*_scan_operand(x, axis, name), code, include_initial), out
    )


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Differences of neighbours along an axis, taken ``n`` times, after extending both ends.

    With ``n=0`` the result is ``x``, not extended.
    """
    x = asarray(x)
    if n == 0:
        return _core.copy(x)
    (axis,) = resolve_axes(axis, x.ndim)
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    parts = [as_uncommitted(part) for part in (prepend, x, append) if part is not None]
    joined = _core.concat(
        [part if part.ndim else _core.broadcast_to(part, edge) for part in parts], axis
    )
    return _core.diff(joined, n, axis)
