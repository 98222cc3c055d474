"""Arrays made from numbers alone. They take no memory until they are needed."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray, is_array, unless_scalar, with_layout_of
from .._base.devices import DeviceLike, to_device
from .._base.dtypes import OF_SCALAR, DType, DTypeLike, to_dtype
from .._base.publishing import with_shortcut
from .._base.sizes import Size, to_integer
from .._typing import Array, ArrayLike, Integers
from .arguments import clamped, position_in
from .manipulation import broadcast_arrays

__all__ = [
    "arange", "empty", "empty_like", "eye", "full", "full_like", "linspace", "meshgrid", "ones",
    "ones_like", "zeros", "zeros_like",
]  # fmt: skip


_Number = int | float | complex | Size


def _number(value: Any) -> Any:
    return value.item() if is_array(value) or isinstance(value, np.ndarray | np.generic) else value


def _filled(shape: Integers, number: Any, dtype: DType, device: DeviceLike | None) -> Array:
    return _core.as_container(_core.full(to_device(device), dtype._code, shape, number))


def full(
    shape: Integers,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, by default in that value's dtype."""
    if type(fill_value) not in OF_SCALAR:
        return _core.broadcast_to(asarray(fill_value, dtype, device=device), shape).copy()
    target = to_dtype(dtype, OF_SCALAR[type(fill_value)])
    if type(fill_value) is int and target.kind in "fc" and fill_value.bit_length() > 63:
        fill_value = float(fill_value)
    return _filled(shape, fill_value, target, device)


@with_shortcut
def zeros(
    shape: Integers, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array of zeros, by default float64."""
    return _filled(shape, 0, to_dtype(dtype), device)


@with_shortcut
def ones(
    shape: Integers, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array of ones, by default float64."""
    return _filled(shape, 1, to_dtype(dtype), device)


@with_shortcut
def empty(
    shape: Integers, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array whose values are yet to be assigned, by default float64."""
    return _filled(shape, 0, to_dtype(dtype), device)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, with the shape and by default the dtype of ``x``."""
    x = asarray(x)
    filled = full(x.shape, fill_value, to_dtype(dtype, x.dtype), device=device or x.device)
    return with_layout_of(x, filled)


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """Zeros, with the shape and by default the dtype of ``x``."""
    return full_like(x, 0, dtype, device=device)


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """Ones, with the shape and by default the dtype of ``x``."""
    return full_like(x, 1, dtype, device=device)


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array yet to be assigned, with the shape and by default the dtype of ``x``."""
    return zeros_like(x, dtype, device=device)


@with_shortcut
def arange(
    start: float,
    /,
    stop: float | None = None,
    step: float = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Values from ``start`` in steps, up to but excluding ``stop``. One bound is the ``stop``."""
    bounds = [_number(n) for n in ((0, start, step) if stop is None else (start, stop, step))]
    device = to_device(device)
    are_integers = all(isinstance(n, int | Size) for n in bounds)
    target = to_dtype(dtype, dtypes.int64 if are_integers else dtypes.float64)
    if are_integers and all(isinstance(n, Size) or -(2**63) <= n < 2**63 for n in bounds):
        return _core.arange(device, target._code, *bounds)
    if not are_integers or target.kind not in "iu":
        first, end, stride = bounds
        count = (end - first) / stride if stride else math.nan  # Exact for large integers.
        if not count < 2**56:
            raise ValueError(f"arange: cannot count from {first} to {end} in steps of {stride}")
        steps = _core.arange(device, dtypes.float64._code, 0, math.ceil(max(count, 0)), 1)
        if count > 1 and (target.kind in "iu" or target in (dtypes.float32, dtypes.float64)):
            # As in NumPy, the step is the distance between the first two elements, once rounded.
            first, second = (target.type(float(n)).item() for n in (first, first + stride))
            steps, stride = steps.astype(target) if target.kind == "f" else steps, second - first
        return _core.astype(steps * stride + first, target._code)
    values = range(*bounds)
    asarray([*values[:1], *values[-1:]], target)  # Raises if they do not fit.
    wrapped = _core.arange(device, dtypes.uint64._code, 0, len(values), 1) * (values.step % 2**64)
    return _core.astype(wrapped + values.start % 2**64, target._code)


def _linspace_of_arrays(start: Any, stop: Any, num: int, endpoint: bool) -> Array:
    """:func:`linspace` along a new first axis, in ops that carry a gradient."""
    start, stop = unless_scalar(start), unless_scalar(stop)
    dtype = dtypes.result_type(start, stop, 1.0)
    start, stop = as_uncommitted(start, dtype), as_uncommitted(stop, dtype)
    span = stop - start
    places = arange(num, device=span.device)[(..., *[None] * span.ndim)]
    points = places.astype(dtype) * (span / max(num - bool(endpoint), 1)) + start
    return _core.where((places == num - 1) & (places > 0), stop, points) if endpoint else points


def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    /,
    num: int = 50,
    *,
    dtype: DTypeLike | None = None,
    device: DeviceLike | None = None,
    endpoint: bool = True,
) -> Array:
    """``num`` evenly spaced values from ``start`` to ``stop``, which ``endpoint`` includes."""
    device = to_device(device)
    if to_integer(num) < 0:
        raise ValueError(f"linspace: num is {num}, but must be at least 0")
    if isinstance(start, _Number) and isinstance(stop, _Number):
        points = _core.linspace(device, dtypes.float64._code, start.real, stop.real, num, endpoint)
        if isinstance(start, complex) or isinstance(stop, complex):
            points = _core.complex(points, linspace(start.imag, stop.imag, num, endpoint=endpoint))
    else:
        points = asarray(_linspace_of_arrays(start, stop, num, endpoint), device=device)
    target = to_dtype(dtype, points.dtype)
    return _core.astype(points // 1 if target.kind in "iu" else points, target._code)


@with_shortcut
def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on the diagonal ``k`` above the main one, and zeros elsewhere."""
    columns = n_rows if n_cols is None else n_cols
    return _core.eye(to_device(device), to_dtype(dtype)._code, n_rows, columns, clamped(k))


def meshgrid(*arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy") -> tuple[Array, ...]:
    """Spread each vector along its own axis of a grid. ``"xy"`` swaps the first two axes."""
    position_in(("xy", "ij"), indexing, "meshgrid: indexing")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [
        _core.reshape(x, [asarray(x).size if i == axis else 1 for i in range(len(arrays))])
        for x, axis in zip(arrays, axes, strict=True)
    ]
    return tuple(map(_core.copy, broadcast_arrays(*lines)))
