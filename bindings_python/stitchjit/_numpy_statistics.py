"""NumPy's common statistics that the standard left out."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from . import _core, _dtypes
from ._conversion import as_following, asarray
from ._creation import zeros
from ._elementwise import isnan
from ._manipulation import expand_dims, moveaxis, resolve_axes
from ._searching import sort
from ._typing import ArrayLike, Integers

if TYPE_CHECKING:
    from ._array import Array

__all__ = [
    "bincount",
    "median",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanstd",
    "nansum",
    "nanvar",
    "percentile",
    "ptp",
    "quantile",
]


def _sorted_lines(x: Array, axes: tuple[int, ...]) -> Array:
    """The elements over some axes as the last axis, sorted, or all NaN if one is."""
    kept = [n for i, n in enumerate(x.shape) if i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    lines = sort(moveaxis(x, axes, range(-len(axes), 0)).reshape(*kept, count))
    return _core.where(isnan(lines[..., -1:]), math.nan, lines)


def _resolved(axis: Integers | None, x: Array) -> tuple[int, ...]:
    return resolve_axes(range(x.ndim) if axis is None else axis, x.ndim)


def median(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The median over some axes, by default all, or NaN if there is one."""
    x = asarray(x)
    lines = _sorted_lines(x, axes := _resolved(axis, x))
    count = lines.shape[-1]
    middle = lines[..., (count - 1) // 2 : count // 2 + 1].mean(-1)
    return expand_dims(middle, axes) if keepdims else middle


def quantile(
    x: ArrayLike, q: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False
) -> Array:
    """Quantiles from 0 to 1 over some axes, interpolated linearly. The axes of ``q`` come first."""
    x, fractions = asarray(x), np.asarray(q, np.float64)
    if not ((fractions >= 0) & (fractions <= 1)).all():
        raise ValueError(f"quantile: q must be from 0 to 1, but is {fractions}")
    lines = moveaxis(_sorted_lines(x, axes := _resolved(axis, x)), -1, 0)
    positions = fractions * (len(lines) - 1)
    below, above = (lines[np.asarray(end(positions), np.int64)] for end in (np.floor, np.ceil))
    share = asarray(positions % 1, lines.dtype)[(..., *[None] * (lines.ndim - 1))]
    found = _core.where(below == above, below, below + (above - below) * share)
    return expand_dims(found, [fractions.ndim + i for i in axes]) if keepdims else found


def percentile(
    x: ArrayLike, q: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False
) -> Array:
    """As :func:`quantile`, from 0 to 100."""
    return quantile(x, np.asarray(q) / 100, axis, keepdims=keepdims)


def ptp(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The greatest element less the least, over some axes."""
    return _core.max(x, axis, keepdims) - _core.min(x, axis, keepdims)


def nansum(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The sum of the elements that are not NaN."""
    return _core.where(isnan(x), False, x).sum(axis, keepdims=keepdims)


def _over_count(
    total: Array, x: ArrayLike, axis: Integers | None, keepdims: bool, less: float = 0
) -> Array:
    count = _core.count_nonzero(~isnan(x), axis, keepdims) - less
    return (total / _core.where(count > 0, count, math.nan)).astype(_dtypes.result_type(total, 1.0))


def nanmean(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The mean of the elements that are not NaN."""
    return _over_count(nansum(x, axis, keepdims=keepdims), x, axis, keepdims)


def nanvar(
    x: ArrayLike, /, axis: Integers | None = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The variance of the elements that are not NaN."""
    squares = _core.where(isnan(x), 0, abs(asarray(x) - nanmean(x, axis, keepdims=True)) ** 2)
    return _over_count(squares.sum(axis, keepdims=keepdims), x, axis, keepdims, ddof)


def nanstd(
    x: ArrayLike, /, axis: Integers | None = None, *, ddof: float = 0, keepdims: bool = False
) -> Array:
    """The standard deviation of the elements that are not NaN."""
    return nanvar(x, axis, ddof=ddof, keepdims=keepdims) ** 0.5


def nanmax(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The greatest of the elements that are not NaN."""
    x = asarray(x)
    if x.dtype.kind != "f":
        return x.max(axis, keepdims=keepdims)
    greatest = _core.where(isnan(x), -math.inf, x).max(axis, keepdims=keepdims)
    return _core.where(isnan(x).all(axis, keepdims=keepdims), math.nan, greatest)


def nanmin(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """The least of the elements that are not NaN."""
    x = asarray(x)
    return (
        -nanmax(-x, axis, keepdims=keepdims)
        if x.dtype.kind == "f"
        else x.min(axis, keepdims=keepdims)
    )


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs, or the sum of its weights. It waits for ``x``."""
    x = asarray(x)
    if x.dtype.kind == "b" or not x.size:  # An empty list is float64.
        x = x.astype(_dtypes.int64)
    if x.dtype.kind not in "iu":
        raise TypeError(f"bincount: needs integers, but got {x.dtype}")
    if x.ndim != 1 or (x.size and x.min() < 0):
        raise ValueError("bincount: needs a vector of integers that are at least 0")
    terms = None if weights is None else as_following(weights)
    if terms is not None and terms.shape != x.shape:
        raise ValueError(f"bincount: the weights have shape {terms.shape}, but need {x.shape}")
    length = max(int(x.max()) + 1 if x.size else 0, minlength)
    totals = zeros(length, _dtypes.int64 if terms is None else _dtypes.float64)
    return _core.add_at(totals, x, 1 if terms is None else terms, 0)
