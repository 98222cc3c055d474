"""Averages, spreads and correlations."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._base import dtypes
from .._base.axes import reduced_count, resolve_axes
from .._base.conversion import (
    as_uncommitted,
    asarray,
)
from .._base.dtypes import DTypeLike, to_dtype
from .._dispatch.outputs import store
from .._elementwise import (
    floor,
    sqrt,
)
from .._ops.arguments import (
    is_violated,
    lenient_axis,
)
from .._ops.creation import zeros
from .._ops.generated.top import concat, moveaxis
from .._ops.manipulation import squeeze
from .._typing import Array, ArrayLike, Integers, Output
from .views import diagonal, with_rank

__all__ = ["average", "bincount", "corrcoef", "cov", "ptp"]


def ptp(
    a: ArrayLike, axis: Integers | None = None, out: Output = None, keepdims: bool = False
) -> Array:
    """The maximum minus the minimum, over some axes."""
    x = as_uncommitted(a)
    axis = lenient_axis(x, axis)
    span = _core.max(x, axis, keepdims) - _core.min(x, axis, keepdims)
    return store("ptp", span, out, "same_kind")


def spread_weights(name: str, weights: ArrayLike, x: Array, axis: Integers | None) -> Array:
    """Weights that have the shape of ``x``, or of its reduced axes, made to broadcast with it."""
    given = as_uncommitted(weights)
    if given.shape == x.shape:
        return given
    if axis is None:
        raise TypeError(f"{name}: needs an axis for weights of shape {given.shape}, not {x.shape}")
    axes = resolve_axes(axis, x.ndim)
    if given.shape != tuple(x.shape[i] for i in axes):
        raise ValueError(
            f"{name}: weights of shape {given.shape} do not fit axes {axes} of {x.shape}"
        )
    return moveaxis(with_rank(given, x.ndim), range(-len(axes), 0), axes)


def average(
    a: ArrayLike,
    axis: Integers | None = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean over some axes, and with ``returned`` also the sum of the weights."""
    x = asarray(a)
    if weights is None:
        mean = _core.mean(x, axis, keepdims)
        if not returned:
            return mean
        total = as_uncommitted(reduced_count(x, axis), mean.dtype)
    else:
        spread = spread_weights("average", weights, x, axis)
        dtype = dtypes.result_type(x, spread, *[dtypes.float64] * (x.dtype.kind in "biu"))
        spread = as_uncommitted(spread, dtype)
        total = _core.sum(spread, axis, 0, keepdims)
        if is_violated(total == 0):
            raise ZeroDivisionError("average: the weights sum to zero")
        mean = _core.sum(x * spread, axis, 0, keepdims) / total
    return (mean, _core.copy(_core.broadcast_to(total, mean.shape))) if returned else mean


def _variables(given: ArrayLike, rowvar: bool) -> Array:
    """A matrix with a row for each variable."""
    x = as_uncommitted(given)
    if x.ndim > 2:
        raise ValueError(f"cov: needs at most 2 axes, but got shape {x.shape}")
    return x.T if x.ndim == 2 and not rowvar else with_rank(x, 2)


def _observation_weights(name: str, given: ArrayLike, count: int) -> Array:
    weights = as_uncommitted(given, dtypes.float64)
    if name == "fweights" and is_violated(weights != floor(weights)):
        raise TypeError("cov: fweights must be integers")
    if weights.shape != (count,):
        raise RuntimeError(f"cov: {name} has shape {weights.shape}, but needs ({count},)")
    if is_violated(weights < 0):
        raise ValueError(f"cov: {name} must not be negative")
    return weights


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the rows of ``m`` and ``y``, or without ``rowvar`` of the columns.

    ``fweights`` counts each observation, and ``aweights`` gives its importance.
    """
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"cov: ddof is {ddof}, but must be an integer")
    ddof = int(not bias) if ddof is None else ddof
    x = _variables(m, rowvar)
    if not x.shape[0]:
        return zeros((0, 0))
    if y is not None:  # NumPy reads one row of y as one variable in either case.
        more = as_uncommitted(y)
        x = concat([x, _variables(more, rowvar or with_rank(more, 2).shape[0] == 1)])
    x = as_uncommitted(x, to_dtype(dtype, dtypes.result_type(x, dtypes.float64)))
    count = x.shape[1]
    if fweights is None and aweights is None:
        weighted = deviations = x - x.mean(1, keepdims=True)
        freedom = as_uncommitted(count - ddof)
    else:
        often = 1.0 if fweights is None else _observation_weights("fweights", fweights, count)
        weight = 1.0 if aweights is None else _observation_weights("aweights", aweights, count)
        weights = as_uncommitted(often * weight)
        mean, total = average(x, 1, weights, True, keepdims=True)
        deviations, total = x - mean, total.real[0, 0]
        weighted, freedom = deviations * weights, total - ddof * (weights * weight).sum() / total
    weighted = weighted.conj() if x.dtype.kind == "c" else weighted
    is_few = x.shape[0] <= 4  # Too few to fill a matmul's tile.
    products = (deviations[:, None] * weighted).sum(-1) if is_few else deviations @ weighted.T
    scaled = products * (1 / _core.where(freedom > 0, freedom, 0))
    return squeeze(as_uncommitted(scaled, products.dtype))


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """The matrix of Pearson's correlations between the variables of :func:`cov`."""
    covariance = cov(x, y, rowvar, dtype=dtype)
    if not covariance.ndim:
        return covariance / covariance
    deviation = sqrt(diagonal(covariance).real)
    ratio = covariance / deviation[:, None] / deviation
    if ratio.dtype.kind == "c":
        return _core.complex(_core.clip(ratio.real, -1, 1), _core.clip(ratio.imag, -1, 1))
    return _core.clip(ratio, -1, 1)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """How often each integer from 0 occurs, or the sum of its weights. It waits for ``x``."""
    x = asarray(x)
    if not x.size:  # An empty list is float64.
        x = x.astype(dtypes.int64)
    return _core.bincount(x, weights, max(minlength, 0))
