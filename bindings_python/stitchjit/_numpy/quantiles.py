"""Medians and quantiles."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import reduced_axes
from .._base.conversion import (
    as_uncommitted,
    asarray,
)
from .._base.dtypes import DType
from .._dispatch.fallback import lost_gradient_error, needs_gradient
from .._dispatch.outputs import store
from .._elementwise import (
    floor,
    isinf,
    isnan,
)
from .._ops.arguments import (
    flatten,
    is_violated,
    position_in,
)
from .._ops.generated.top import concat, moveaxis
from .._ops.manipulation import expand_dims
from .._typing import Array, ArrayLike, Integers, Output
from .statistics import spread_weights

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

_Axes: TypeAlias = "Integers | None"
# Gives the position of quantile q among n sorted values. Both may be our arrays or NumPy's.
_Method: TypeAlias = Callable[[Any, Any], Any]


def _plotting_position(alpha: float, beta: float) -> _Method:
    """The continuous family of Hyndman and Fan (1996)."""
    return lambda n, q: n * q + (alpha + q * (1 - alpha - beta)) - 1


# These pick a value, and so keep its dtype.
_DISCRETE: dict[str, _Method] = {
    "inverted_cdf": lambda n, q: np.ceil(n * q - 1),
    "closest_observation": lambda n, q: np.rint(n * q) - 1,
    "lower": lambda n, q: np.floor((n - 1) * q),
    "higher": lambda n, q: np.ceil((n - 1) * q),
    "nearest": lambda n, q: np.rint((n - 1) * q),
}
_METHODS: dict[str, _Method] = _DISCRETE | {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: (np.floor((n - 1) * q) + np.ceil((n - 1) * q)) / 2,
    "averaged_inverted_cdf": lambda n, q: (np.floor(n * q) + np.ceil(n * q - 1)) / 2,
    "interpolated_inverted_cdf": _plotting_position(0, 1),
    "hazen": _plotting_position(1 / 2, 1 / 2),
    "weibull": _plotting_position(0, 0),
    "median_unbiased": _plotting_position(1 / 3, 1 / 3),
    "normal_unbiased": _plotting_position(3 / 8, 3 / 8),
}


def _lines(x: Array, axes: tuple[int, ...]) -> Array:
    """Merge ``axes`` into a last axis."""
    if axes == (x.ndim - 1,):
        return x
    if len(axes) == x.ndim:
        return flatten(x)
    kept = [n for i, n in enumerate(x.shape) if i not in axes]
    count = math.prod(x.shape[i] for i in axes)
    return moveaxis(x, axes, range(-len(axes), 0)).reshape(*kept, count)


def _at_ranks(lines: Array, ranks: list[int]) -> Array:
    """The elements of each line that sort to ``ranks``. They are all NaN if the line has one."""
    if lines.dtype.kind not in "fc":
        return _core.order_statistics(lines, as_uncommitted(ranks or np.empty(0, int)), -1)
    found = _core.order_statistics(lines, [*ranks, -1], -1)
    return _core.where(isnan(found[..., -1:]), math.nan, found[..., :-1])


def _at_own_ranks(lines: Array, ranks: Array) -> Array:
    """The same for ranks that differ from line to line. NaNs sort last, and have no effect."""
    if lines.ndim == 1:
        return _core.order_statistics(lines, ranks, -1)
    return _core.take_along_axis(_core.sort(lines, -1, False), ranks, -1)


def _count_numbers(lines: Array) -> Array:
    return _core.count_nonzero(~isnan(lines), -1, True)


def _median(name: str, a: ArrayLike, axis: _Axes, out: Output, keepdims: bool) -> Array:
    x = asarray(a)
    lines = _lines(x, axes := reduced_axes(x, axis))
    if not (size := lines.shape[-1]):
        middle = lines.mean(-1)
    elif name == "nanmedian" and x.dtype.kind in "fc":
        count = _count_numbers(lines)
        pair = _at_own_ranks(lines, concat([count - 1, count], -1) // 2)
        middle = _core.where(count[..., 0] % 2 == 1, pair[..., 0], pair.mean(-1))
    else:
        middle = _at_ranks(lines, [(size - 1) // 2, size // 2])[..., size % 2 :].mean(-1)
    return store(name, expand_dims(middle, axes) if keepdims else middle, out)


def median(
    a: ArrayLike,
    axis: _Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median over some axes, by default all, or NaN if there is one."""
    return _median("median", a, axis, out, keepdims)


def nanmedian(
    a: ArrayLike,
    axis: _Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the elements that are not NaN."""
    return _median("nanmedian", a, axis, out, keepdims)


def _interpolated(below: Array, above: Array, weight: Array) -> Array:
    """Interpolate from the nearer end, as NumPy does, unless that end is infinite."""
    gap = above - below
    upward, downward = below + gap * weight, above - gap * (1 - weight)
    between = _core.where(((weight >= 0.5) | isinf(below)) & ~isinf(above), downward, upward)
    return _core.where(below == above, below, between)


def _unweighted(
    lines: Array, fractions: Any, method: str, skips_nans: bool, dtype: DType | None
) -> Array:
    """The quantiles of each line, along its axis. Without a dtype, none needs interpolating."""
    if skips_nans:
        count = _count_numbers(lines)
        given = _METHODS[method](count, as_uncommitted(fractions))
        positions = _core.clip(given, 0, count - 1)
        ranks = concat([floor(positions), -floor(-positions)], -1).astype(dtypes.int64)
        ends, weight = _at_own_ranks(lines, ranks), positions % 1
    else:
        size = operator.index(lines.shape[-1])
        places = [min(max(p, 0), size - 1) for p in _METHODS[method](size, fractions).tolist()]
        ends = _at_ranks(lines, [end(p) for end in (math.floor, math.ceil) for p in places])
        weight = as_uncommitted([p % 1 for p in places])
    below, above = ends[..., : fractions.size], ends[..., fractions.size :]
    if dtype is None:
        return below
    return _interpolated(*(as_uncommitted(x, dtype) for x in (below, above, weight)))


def _weighted(name: str, lines: Array, weights: Array, fractions: Any, skips_nans: bool) -> Array:
    """The first value of each line at which its share of the weight reaches each fraction."""
    order = _core.argsort(lines, -1, False)
    ascending, weights = (_core.take_along_axis(x, order, -1) for x in (lines, weights))
    if is_violated(weights < 0):
        raise ValueError(f"{name}: the weights must not be negative")
    is_missing = isnan(ascending)
    totals = (_core.where(is_missing, 0, weights) if skips_nans else weights).cumsum(-1, float)
    shares = totals / totals[..., -1:]
    if is_violated(isnan(shares[..., -1]) & ~(is_missing[..., 0] & skips_nans)):
        raise ValueError(f"{name}: the weights must be finite, and not all zero")
    wanted = as_uncommitted(fractions)
    shares = as_uncommitted(_core.where(shares == 0, -1, shares), dtypes.result_type(wanted, 1.0))
    ranks = _core.count_nonzero(shares[..., None, :] < wanted[:, None], -1, False)
    if not skips_nans:
        ranks = _core.where(is_missing[..., -1:], -1, ranks)
    return _core.take_along_axis(ascending, ranks, -1)


def _quantile_function(name: str, whole: int, doc: str) -> Callable[..., Array]:
    """One of the four functions below. ``whole`` is the ``q`` of the maximum."""

    def function(
        a: ArrayLike,
        q: ArrayLike,
        axis: _Axes = None,
        out: Output = None,
        overwrite_input: bool = False,
        method: str = "linear",
        keepdims: bool = False,
        *,
        weights: ArrayLike | None = None,
    ) -> Array:
        position_in(tuple(_METHODS), method, f"{name}: method")
        if needs_gradient(q):
            raise lost_gradient_error(f"the q of {name}")
        x, given = asarray(a), np.asarray(q) if whole == 1 else np.true_divide(np.asarray(q), whole)
        if x.dtype.kind == "c":
            raise TypeError(f"{name}: needs real numbers, but got {x.dtype}")
        fractions = given.ravel()
        if not all(0 <= fraction <= 1 for fraction in fractions.tolist()):
            raise ValueError(f"{name}: q must be from 0 to {whole}, but is {q!s}")
        lines = _lines(x, axes := reduced_axes(x, axis))
        skips_nans = name.startswith("nan") and x.dtype.kind == "f"
        if name.startswith("nan") and not lines.shape[-1]:
            found = _core.broadcast_to(lines.mean(-1)[..., None], (*lines.shape[:-1], given.size))
        elif weights is not None:
            if method != "inverted_cdf":
                raise ValueError(f"{name}: only the method 'inverted_cdf' takes weights")
            spread = _core.broadcast_to(spread_weights(name, weights, x, axis), x.shape)
            found = _weighted(name, lines, _lines(spread, axes), fractions, skips_nans)
        else:
            picks = method in _DISCRETE or (method == "linear" and given.dtype.kind in "biu")
            weak = type(q) in (int, float) or given.dtype.kind in "biu"
            dtype = None if picks else dtypes.result_type(x, 1.0 if weak else given)
            found = _unweighted(lines, fractions.astype(float), method, skips_nans, dtype)
        found = _core.copy(moveaxis(found, -1, 0).reshape(given.shape + lines.shape[:-1]))
        found = expand_dims(found, [given.ndim + i for i in axes]) if keepdims else found
        if getattr(out, "shape", None) == (1,) and not found.ndim:
            found = found[None]
        return store(name, found, out, "same_kind")

    function.__name__ = function.__qualname__ = name
    function.__doc__ = doc
    return function


quantile = _quantile_function(
    "quantile",
    1,
    "Quantiles from 0 to 1 over some axes, by NumPy's methods. The axes of ``q`` come first.",
)
percentile = _quantile_function("percentile", 100, "As :func:`quantile`, from 0 to 100.")
nanquantile = _quantile_function("nanquantile", 1, "Quantiles of the elements that are not NaN.")
nanpercentile = _quantile_function("nanpercentile", 100, "As :func:`nanquantile`, from 0 to 100.")
