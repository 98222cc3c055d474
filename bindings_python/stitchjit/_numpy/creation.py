"""More ways to make arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import to_tuple
from .._base.conversion import (
    as_uncommitted,
    asarray,
    is_array,
    unless_scalar,
)
from .._base.devices import DeviceLike
from .._base.dtypes import DTypeLike, to_dtype
from .._dispatch.fallback import forward, without_gradient
from .._dispatch.outputs import cast_checked
from .._elementwise import (
    isfinite,
    log10,
    sign,
)
from .._ops.arguments import (
    clamped,
    flatten,
    is_violated,
)
from .._ops.creation import arange, eye, linspace, zeros
from .._ops.generated.top import moveaxis
from .._ops.manipulation import broadcast_arrays
from .._typing import Array, ArrayLike, Integers, Order
from .functions import is_numpy_subclass
from .views import diagonal

__all__ = [
    "asanyarray", "asarray_chkfinite", "diag", "diagflat", "fromfunction", "fromiter", "geomspace",
    "identity", "indices", "logspace", "tri", "vander",
]  # fmt: skip


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: object = None,
) -> Any:
    """As :func:`asarray`, but a subclass of NumPy's array, such as a masked array, stays one."""
    if is_numpy_subclass(a):
        return np.asanyarray(a, dtype, order, copy=copy)
    return asarray(a, dtype, order, device=device, copy=copy)


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Order = None) -> Array:
    """As :func:`asarray`, but NaN and the infinities raise. It waits for the values."""
    x = asarray(a, dtype, order)
    if x.dtype.kind in "fc" and not isfinite(x).all():
        raise ValueError("asarray_chkfinite: the array must not contain infs or NaNs")
    return x


def identity(n: int, dtype: DTypeLike | None = None, *, like: object = None) -> Array:
    """The identity matrix."""
    return eye(n) if dtype is None else eye(n, dtype=dtype)


def diag(v: ArrayLike, k: int = 0) -> Array:
    """Diagonal ``k`` of a matrix, or a matrix with a vector on that diagonal."""
    x = asarray(v)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: needs a vector or a matrix, but got shape {x.shape}")
    n = x.size + abs(k)
    elements = _core.zeros(x._device_name, x._dtype_code, n * n)
    start = k if k >= 0 else -k * n
    elements[start : start + x.size * (n + 1) : n + 1] = x
    return _core.reshape(elements, (n, n))


def diagflat(v: ArrayLike, k: int = 0) -> Array:
    """A matrix with the flattened array on diagonal ``k``."""
    return diag(flatten(v), k)


def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = float,
    *,
    like: object = None,
) -> Array:
    """``N`` rows and ``M`` columns, with ones on and below diagonal ``k``, and zeros above it."""
    return (arange(N if M is None else M) - arange(N)[:, None] <= clamped(k)).astype(
        to_dtype(dtype)
    )


def vander(x: ArrayLike, N: int | None = None, increasing: bool = False) -> Array:
    """The powers of a vector from ``N - 1`` down to 0, as columns."""
    x = asarray(x)
    if x.ndim != 1:
        raise ValueError(f"vander: needs a vector, but got shape {x.shape}")
    count, dtype = x.size if N is None else N, dtypes.result_type(x, dtypes.int64)
    factors = _core.where(arange(count, device=x.device) == 0, True, x.astype(dtype)[:, None])
    powers = _core.cumulative_prod(_core.broadcast_to(factors, (x.size, count)), 1, 0, False)
    return powers if increasing else _core.copy(powers[:, ::-1])


def indices(dimensions: Integers, dtype: DTypeLike | None = int, sparse: bool = False) -> Any:
    """Each element's position on each axis, stacked. ``sparse`` gives a tuple that broadcasts."""
    shape = to_tuple(dimensions)
    if any(n < 0 for n in shape):
        raise ValueError(f"indices: the shape {shape} has a negative size")
    code, last = to_dtype(dtype, dtypes.int64)._code, len(shape) - 1
    lines = [
        _core.reshape(_core.arange(None, code, 0, n, 1), (*[1] * axis, n, *[1] * (last - axis)))
        for axis, n in enumerate(shape)
    ]
    if sparse:
        return tuple(lines)
    return (
        _core.stack([_core.broadcast_to(x, shape) for x in lines], 0) if lines else zeros(0, dtype)
    )


def fromfunction(
    function: Callable[..., Any],
    shape: Integers,
    *,
    dtype: DTypeLike | None = float,
    like: object = None,
    **kwargs: Any,
) -> Any:
    """Call a function with an array of positions for each axis."""
    grids = broadcast_arrays(*indices(shape, dtype, sparse=True))
    return function(*map(_core.copy, grids), **kwargs)


def fromiter(iter: Iterable[Any], dtype: Any, count: int = -1, *, like: object = None) -> Any:
    """An array of the first ``count`` items, or of all. NumPy reads them, with no gradient."""
    name, items, plain = "numpy.fromiter", iter, (float, int)
    if not isinstance(iter, Sequence | np.ndarray | Array) and np.dtype(dtype).kind in "fcV":
        items = (x if type(x) in plain else without_gradient(name, x) for x in iter)
    return forward(name, np.fromiter, (items, dtype, count), {})


def _finished(points: Array, axis: int, dtype: DTypeLike | None) -> Array:
    points = moveaxis(points, 0, axis) if axis else points
    return points if dtype is None else cast_checked("astype", points, to_dtype(dtype), "unsafe")


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """``base`` to the power of each value of :func:`linspace`."""
    base = unless_scalar(base)
    exponents = linspace(start, stop, num, endpoint)
    if is_array(base) and base.ndim >= exponents.ndim:
        exponents = exponents[(slice(None), *[None] * (base.ndim - exponents.ndim + 1))]
    return _finished(base**exponents, axis, dtype)


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """``num`` values in geometric progression from ``start`` to ``stop``."""
    first, last = as_uncommitted(start), as_uncommitted(stop)
    if is_violated((first == 0) | (last == 0)):
        raise ValueError("geomspace: a geometric sequence cannot include zero")
    wide = dtypes.result_type(first, last, 1.0, to_dtype(dtype))
    first, last = as_uncommitted(first, wide), as_uncommitted(last, wide)
    direction = sign(first)
    points = direction * logspace(log10(first / direction), log10(last / direction), num, endpoint)
    if num > 1 and endpoint:
        points[-1] = last
    if num > 0:
        points[0] = first
    return _finished(points, axis, dtype)
