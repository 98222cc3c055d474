"""Arrays made from numbers alone. They take no memory until they are needed.

There is one type of array, so NumPy's arguments ``like`` and ``subok`` have no effect.
"""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import (
    as_uncommitted,
    asarray,
    in_order,
    is_array,
    resolve_order,
    unless_scalar,
    with_layout_of,
)
from .._base.devices import DeviceLike, to_device
from .._base.dtypes import OF_SCALAR, DType, DTypeLike, to_dtype
from .._base.publishing import with_shortcut
from .._base.sizes import Size, to_integer
from .._dispatch.fallback import without_gradient
from .._typing import Array, ArrayLike, Integers, Order
from .arguments import clamped, position_in

__all__ = [
    "arange", "empty", "empty_like", "eye", "full", "full_like", "linspace", "meshgrid", "ones",
    "ones_like", "zeros", "zeros_like",
]  # fmt: skip


_Number = int | float | complex | Size


def _number(value: Any) -> Any:
    return value.item() if is_array(value) or isinstance(value, np.ndarray | np.generic) else value


def _ordered(new: Array, order: Order) -> Array:
    return new if order == "C" else in_order(new, resolve_order(order))


def _filled(
    shape: Integers, number: Any, dtype: DType, order: Order, device: DeviceLike | None
) -> Array:
    filled = _core.as_container(_core.full(to_device(device), dtype._code, shape, number))
    return _ordered(filled, order)


def full(
    shape: Integers,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """An array of one value, by default in that value's dtype."""
    if type(fill_value) not in OF_SCALAR:
        filled = _core.broadcast_to(asarray(fill_value, dtype, device=device), shape).copy()
        return _ordered(filled, order)
    target = to_dtype(dtype, OF_SCALAR[type(fill_value)])
    if type(fill_value) is int and target.kind in "fc" and fill_value.bit_length() > 63:
        fill_value = float(fill_value)
    return _filled(shape, fill_value, target, order, device)


@with_shortcut
def zeros(
    shape: Integers,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """An array of zeros, by default float64."""
    return _filled(shape, 0, to_dtype(dtype), order, device)


@with_shortcut
def ones(
    shape: Integers,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """An array of ones, by default float64."""
    return _filled(shape, 1, to_dtype(dtype), order, device)


@with_shortcut
def empty(
    shape: Integers,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """An array whose values are yet to be assigned, by default float64."""
    return _filled(shape, 0, to_dtype(dtype), order, device)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of one value, by default with the shape, dtype and order of ``a``."""
    x = asarray(a)
    sizes, target = x.shape if shape is None else shape, to_dtype(dtype, x.dtype)
    filled = full(sizes, fill_value, target, device=device or x.device)
    if order != "K" and (letter := resolve_order(order, x, "K")) != "K":
        return in_order(filled, letter)
    return with_layout_of(x, filled) if filled.ndim == x.ndim else filled


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Zeros, by default with the shape, dtype and order of ``a``."""
    return full_like(a, 0, dtype, order, subok, shape, device=device)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Ones, by default with the shape, dtype and order of ``a``."""
    return full_like(a, 1, dtype, order, subok, shape, device=device)


def empty_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: Integers | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array yet to be assigned, by default with the shape, dtype and order of ``a``."""
    return full_like(a, 0, dtype, order, subok, shape, device=device)


@with_shortcut
def arange(
    start: Any = None,
    stop: Any = None,
    step: Any = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """Values from ``start`` in steps, up to but excluding ``stop``. One bound is the ``stop``."""
    if start is None or stop is None:
        start, stop = 0, start if stop is None else stop
    if stop is None:
        raise TypeError("arange: needs a bound to stop at")
    if (
        type(start) is type(stop) is type(step) is int
        and abs(start) | abs(stop) | abs(step) < 2**63
    ):
        return _core.arange(
            to_device(device), to_dtype(dtype, dtypes.int64)._code, start, stop, step
        )
    bounds = [
        _number(without_gradient("arange", n)) for n in (start, stop, 1 if step is None else step)
    ]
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
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Any:
    """``num`` evenly spaced values from ``start`` to ``stop``, which ``endpoint`` includes.

    If the bounds are arrays, the values run along a new ``axis``. With ``retstep``, the result is
    the values and their spacing.
    """
    device = to_device(device)
    if to_integer(num) < 0:
        raise ValueError(f"linspace: num is {num}, but must be at least 0")
    if isinstance(start, _Number) and isinstance(stop, _Number):
        points = _core.linspace(device, dtypes.float64._code, start.real, stop.real, num, endpoint)
        if isinstance(start, complex) or isinstance(stop, complex):
            points = _core.complex(points, linspace(start.imag, stop.imag, num, endpoint=endpoint))
    else:
        points = asarray(_linspace_of_arrays(start, stop, num, endpoint), device=device)
    if axis != 0:
        points = _core.moveaxis(points, (0, axis))
    values, target = points, to_dtype(dtype, points.dtype)
    if target is not points.dtype:
        values = _core.astype(points // 1 if target.kind in "iu" else points, target._code)
    if not retstep:
        return values
    span = as_uncommitted(stop, points.dtype) - as_uncommitted(start, points.dtype)
    return values, span / steps if (steps := num - bool(endpoint)) > 0 else math.nan


@with_shortcut
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
    like: object = None,
) -> Array:
    """``N`` rows and ``M`` columns, with ones on the diagonal ``k`` above the main one."""
    matrix = _core.eye(
        to_device(device), to_dtype(dtype)._code, N, N if M is None else M, clamped(k)
    )
    return _ordered(matrix, order)


def meshgrid(
    *arrays: ArrayLike,
    copy: bool = True,
    sparse: bool = False,
    indexing: Literal["xy", "ij"] = "xy",
) -> tuple[Array, ...]:
    """Spread each vector along its own axis of a grid. ``"xy"`` swaps the first two axes.

    With ``sparse``, the other axes of each result have size 1.
    """
    position_in(("xy", "ij"), indexing, "meshgrid: indexing")
    axes = list(range(len(arrays)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    lines = [asarray(x) for x in arrays]
    full_shape = [lines[axis].size for axis in axes]
    grids = [
        _core.reshape(x, [n if i == axis else 1 for i, n in enumerate(full_shape)])
        for x, axis in zip(lines, axes, strict=True)
    ]
    if not sparse:
        grids = [_core.broadcast_to(x, full_shape) for x in grids]
    return tuple(map(_core.copy, grids) if copy else grids)
