"""NumPy's statistics that the array API standard left out."""

from __future__ import annotations

import inspect
import math
import operator
from collections.abc import Callable
from typing import Any, Literal, TypeVar, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import reduced_axes
from .._base.conversion import as_uncommitted, asarray
from .._base.dtypes import DTypeLike
from .._dispatch.fallback import lost_gradient_error, needs_gradient
from .._dispatch.outputs import store, to_mask
from .._elementwise import isinf, isnan
from .._ops.arguments import flatten
from .._ops.generated import top as ops
from .._ops.generated.top import moveaxis
from .._ops.manipulation import expand_dims
from .._typing import Array, ArrayLike, Integers, Output

__all__ = [
    "bincount", "median", "nanmax", "nanmean", "nanmin", "nanstd", "nansum", "nanvar", "percentile",
    "ptp", "quantile",
]  # fmt: skip

_Function = TypeVar("_Function", bound=Callable[..., Array])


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


def median(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median over some axes, by default all, or NaN if there is one."""
    x = asarray(x)
    lines = _lines(x, axes := reduced_axes(x, axis))
    if count := lines.shape[-1]:
        lines = _at_ranks(lines, [(count - 1) // 2, count // 2])[..., count % 2 :]
    middle = lines.mean(-1)
    return store("median", expand_dims(middle, axes) if keepdims else middle, out)


def _interpolated(below: Array, above: Array, weight: Array) -> Array:
    """Interpolate from the nearer end, as NumPy does, unless that end is infinite."""
    gap = above - below
    upward, downward = below + gap * weight, above - gap * (1 - weight)
    between = _core.where(((weight >= 0.5) | isinf(below)) & ~isinf(above), downward, upward)
    return _core.where(below == above, below, between)


def quantile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: Literal["linear"] = "linear",
    keepdims: bool = False,
) -> Array:
    """Quantiles from 0 to 1 over some axes, interpolated linearly. The axes of ``q`` come first."""
    if method != "linear":
        raise ValueError(f"quantile: method is {method!r}, but only 'linear' is supported")
    if needs_gradient(q):
        raise lost_gradient_error("the q of quantile")
    x, given = asarray(x), np.asarray(q)
    fractions = given.astype(np.float64)
    if not all(0 <= fraction <= 1 for fraction in fractions.ravel().tolist()):
        raise ValueError(f"quantile: q must be from 0 to 1, but is {fractions}")
    lines = _lines(x, axes := reduced_axes(x, axis))
    positions = fractions * (operator.index(lines.shape[-1]) - 1)
    ranks = [end(p) for end in (math.floor, math.ceil) for p in positions.ravel().tolist()]
    ends = moveaxis(_at_ranks(lines, ranks), -1, 0).reshape(2, *given.shape, *lines.shape[:-1])
    below, above = ends[0], ends[1]
    if given.dtype.kind in "biu":  # q is 0 or 1, so the result keeps the dtype of x.
        found = below
    else:
        dtype = dtypes.result_type(x, 1.0 if type(q) is float else given)
        weight = as_uncommitted(positions % 1, dtype)[(..., *[None] * (lines.ndim - 1))]
        found = _interpolated(below.astype(dtype), above.astype(dtype), weight)
    found = expand_dims(found, [fractions.ndim + i for i in axes]) if keepdims else found
    return store("quantile", found, out, "same_kind")


def percentile(
    x: ArrayLike,
    q: ArrayLike,
    /,
    axis: Integers | None = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: Literal["linear"] = "linear",
    keepdims: bool = False,
) -> Array:
    """As :func:`quantile`, from 0 to 100."""
    fractions = (q if isinstance(q, int | float) else as_uncommitted(q)) / 100
    return quantile(x, fractions, axis, out, overwrite_input, method, keepdims)


def ptp(
    x: ArrayLike, /, axis: Integers | None = None, out: Output = None, keepdims: bool = False
) -> Array:
    """The maximum minus the minimum, over some axes."""
    span = _core.max(x, axis, keepdims) - _core.min(x, axis, keepdims)
    return store("ptp", span, out, "same_kind")


def _without_nans(name: str, x: Array, where: ArrayLike) -> ArrayLike:
    """The mask ``where``, and also false wherever ``x`` is NaN."""
    if x.dtype.kind not in "fc":
        return where
    return ~isnan(x) if where is True else ~isnan(x) & to_mask(name, where, x.shape)


def nansum(
    x: ArrayLike,
    /,
    axis: Integers | None = None,
    dtype: DTypeLike | None = None,
    out: Output = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum of the elements that are not NaN."""
    x = asarray(x)
    return ops.sum(x, axis, dtype, out, keepdims, initial, _without_nans("nansum", x, where))


def _nan_variant(original: _Function, variant: Callable[..., Array], what: str) -> _Function:
    """Give ``variant`` the signature of ``original``, with a name and a docstring of its own."""
    variant.__name__ = variant.__qualname__ = f"nan{original.__name__}"
    variant.__doc__ = f"The {what} of the elements that are not NaN."
    vars(variant)["__signature__"] = inspect.signature(original)
    return cast("_Function", variant)


def _masking_nans(moment: _Function, what: str) -> _Function:
    def variant(x: ArrayLike, /, *args: Any, where: ArrayLike = True, **options: Any) -> Array:
        x = asarray(x)
        return moment(x, *args, where=_without_nans(variant.__name__, x, where), **options)

    return _nan_variant(moment, variant, what)


def _replacing_nans(fold: _Function, neutral: float, what: str) -> _Function:
    def variant(
        x: ArrayLike,
        /,
        axis: Integers | None = None,
        out: Output = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        x = asarray(x)
        numbers = _core.where(isnan(x), neutral, x) if x.dtype.kind == "f" else x
        found = fold(numbers, axis, None, keepdims, initial, where)
        if x.dtype.kind == "f" and initial is None:
            found = _core.where(isnan(x).all(axis, keepdims=keepdims), math.nan, found)
        return store(variant.__name__, found, out)

    return _nan_variant(fold, variant, what)


nanmean = _masking_nans(ops.mean, "mean")
nanvar = _masking_nans(ops.var, "variance")
nanstd = _masking_nans(ops.std, "standard deviation")
nanmax = _replacing_nans(ops.max, -math.inf, "greatest")
nanmin = _replacing_nans(ops.min, math.inf, "least")


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs, or the sum of its weights. It waits for ``x``."""
    x = asarray(x)
    if not x.size:  # An empty list is float64.
        x = x.astype(dtypes.int64)
    return _core.bincount(x, weights, max(minlength, 0))
