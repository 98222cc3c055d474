"""Reductions and running totals.

``axis`` is one axis, several, or None for all. With ``keepdims`` they stay, with size 1.
"""

from __future__ import annotations

import builtins
import math
from typing import TYPE_CHECKING

from . import _core
from ._conversion import as_following, asarray
from ._dtypes import optional_code, to_dtype
from ._manipulation import flatten, resolve_axes
from ._typing import ArrayLike, DTypeLike, Integers

if TYPE_CHECKING:
    from ._array import Array

__all__ = [
    "all", "any", "argmax", "argmin", "count_nonzero", "cumulative_prod", "cumulative_sum", "diff",
    "max", "mean", "min", "prod", "std", "sum", "var",
]  # fmt: skip


def sum(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The sum over some axes. Integers are summed in 64 bits, unless ``dtype`` is given."""
    return _core.sum(x, axis, 0 if dtype is None else optional_code(dtype), keepdims)


def prod(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The product over some axes. Integers are multiplied in 64 bits, unless ``dtype`` is given."""
    return _core.prod(x, axis, optional_code(dtype), keepdims)


def max(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The greatest element over some axes, or NaN if there is one."""
    return _core.max(x, axis, keepdims)


def min(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The least element over some axes, or NaN if there is one."""
    return _core.min(x, axis, keepdims)


def argmax(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the greatest element, or of a NaN."""
    return _core.argmax(x, axis, keepdims)


def argmin(x: ArrayLike, /, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The first position of the least element, or of a NaN."""
    return _core.argmin(x, axis, keepdims)


def all(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """Whether every element over some axes is nonzero."""
    return _core.all(x, axis, keepdims)


def any(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """Whether some element over some axes is nonzero."""
    return _core.any(x, axis, keepdims)


def count_nonzero(
    x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False
) -> Array:
    """How many elements over some axes are nonzero."""
    return _core.count_nonzero(x, axis, keepdims)


def _is_whole(dtype: DTypeLike | None) -> bool:
    return dtype is not None and to_dtype(dtype).kind in "biu"


def _whole_mean(
    x: Array, axis: Integers | None, dtype: DTypeLike | None, keepdims: bool, less: float = 0
) -> Array:
    """As NumPy has it: the sum is taken in the dtype, and the quotient truncated to it."""
    axes = resolve_axes(range(x.ndim) if axis is None else axis, x.ndim)
    count = builtins.max(math.prod(x.shape[i] for i in axes) - less, 0)
    return asarray(sum(x, axes, dtype, keepdims=keepdims) / count, dtype)


def mean(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The mean over some axes. That of integers is float64, unless ``dtype`` is given."""
    if _is_whole(dtype):
        return _whole_mean(asarray(x), axis, dtype, keepdims)
    return _core.mean(x if dtype is None else asarray(x, dtype), axis, keepdims)


def _correction(correction: float, ddof: float) -> float:
    if correction and ddof:
        raise ValueError("correction and ddof are one setting; give only one")
    return correction or ddof


def var(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance over some axes, divided by their size less ``correction`` (NumPy's ``ddof``)."""
    correction = _correction(correction, ddof)
    if _is_whole(dtype):
        x = asarray(x)
        deviations = x - _whole_mean(x, axis, dtype, True)
        return _whole_mean(deviations * deviations, axis, dtype, keepdims, correction)
    return _core.var(asarray(x, dtype), axis, correction, keepdims)


def std(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    *,
    correction: float = 0.0,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation: the square root of :func:`var`."""
    correction = _correction(correction, ddof)
    if _is_whole(dtype):
        return asarray(var(x, axis, dtype, correction=correction, keepdims=keepdims) ** 0.5, dtype)
    return _core.std(asarray(x, dtype), axis, correction, keepdims)


def _along(x: ArrayLike, axis: int | None, name: str) -> tuple[ArrayLike, int]:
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
    *,
    include_initial: bool = False,
) -> Array:
    """Running sums along an axis, after a zero if ``include_initial``."""
    return _core.cumulative_sum(
        *_along(x, axis, "cumulative_sum"), optional_code(dtype), include_initial
    )


def cumulative_prod(
    x: ArrayLike,
    /,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    *,
    include_initial: bool = False,
) -> Array:
    """Running products along an axis, after a one if ``include_initial``."""
    return _core.cumulative_prod(
        *_along(x, axis, "cumulative_prod"), optional_code(dtype), include_initial
    )


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Differences of neighbours along an axis, taken ``n`` times, after extending its ends.

    With ``n=0`` the result is ``x``, not extended.
    """
    x = asarray(x)
    if n == 0:
        return _core.copy(x)
    (axis,) = resolve_axes(axis, x.ndim)
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    parts = [as_following(part) for part in (prepend, x, append) if part is not None]
    joined = _core.concat(
        [part if part.ndim else _core.broadcast_to(part, edge) for part in parts], axis
    )
    return _core.diff(joined, n, axis)
