"""Adding and removing elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import reduced_axes, resolve_axis, to_tuple
from .._base.conversion import (
    as_index,
    as_uncommitted,
    asarray,
    is_array,
)
from .._ops.arguments import (
    along,
    flatten,
    is_violated,
    position_in,
)
from .._ops.creation import arange, ones, zeros
from .._ops.generated.top import concat, moveaxis
from .._typing import Array, ArrayLike, Integers
from .views import with_rank

__all__ = ["append", "delete", "insert", "resize", "trim_zeros"]


def append(arr: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """Join two arrays along an axis, or by default flattened."""
    return concat([arr, values], axis)


def _with_axis(arr: ArrayLike, axis: int | None) -> tuple[Array, int]:
    x = asarray(arr)
    if axis is None:
        return x if x.ndim == 1 else flatten(x), 0
    return x, resolve_axis(axis, x.ndim)


def _positions(name: str, given: Any) -> Array:
    positions = as_uncommitted(as_index(given))
    if positions.dtype.kind not in "biu":
        raise IndexError(f"{name}: needs integers or bools, but got {positions.dtype}")
    return positions


def delete(arr: ArrayLike, obj: Any, axis: int | None = None) -> Array:
    """The array without the slices that an integer, a slice, positions or a mask picks."""
    x, axis = _with_axis(arr, axis)
    size = x.shape[axis]
    if type(obj) is int or isinstance(obj, np.integer):
        if not -size <= obj < size:
            raise IndexError(f"delete: index {obj} is out of bounds for an axis of size {size}")
        return concat(
            [x[along(axis, None, int(obj))], x[along(axis, int(obj) + 1 or size, None)]], axis
        )
    if isinstance(obj, slice) and obj.step in (None, 1):
        start, stop, _ = obj.indices(size)
        return concat([x[along(axis, None, start)], x[along(axis, max(start, stop), None)]], axis)
    picked = obj if isinstance(obj, slice) else _positions("delete", obj)
    if is_array(picked) and picked.dtype.kind == "b":
        if picked.shape != (size,):
            raise ValueError(f"delete: the mask has shape {picked.shape}, but needs ({size},)")
        kept = ~picked
    else:
        kept = ones(size, bool, device=x.device)
        kept[picked] = False
    return x[(*[slice(None)] * axis, kept)]


def _insert_block(x: Array, index: int, values: Array, axis: int, is_one_slice: bool) -> Array:
    """Insert at one position. For a bare index, the first axis of the values counts the slices."""
    if not -x.shape[axis] <= index <= x.shape[axis]:
        raise IndexError(f"insert: index {index} is out of bounds for size {x.shape[axis]}")
    values = with_rank(values, x.ndim)
    if is_one_slice and axis:
        values = moveaxis(values, 0, axis)
    shape = (*x.shape[:axis], values.shape[axis], *x.shape[axis + 1 :])
    middle = _core.broadcast_to(values, shape)
    return concat([x[along(axis, None, index)], middle, x[along(axis, index, None)]], axis)


def insert(arr: ArrayLike, obj: Any, values: ArrayLike, axis: int | None = None) -> Array:
    """The array with values inserted before the positions ``obj``. They take its dtype."""
    x, axis = _with_axis(arr, axis)
    size, added = x.shape[axis], as_uncommitted(values, x.dtype)
    if type(obj) is int:
        return _insert_block(x, obj, added, axis, True)
    places = arange(*obj.indices(size)) if isinstance(obj, slice) else _positions("insert", obj)
    if places.ndim > 1 or (places.dtype.kind == "b" and not places.ndim):
        raise ValueError(f"insert: needs a vector of positions, but got shape {places.shape}")
    if places.dtype.kind == "b":
        (places,) = _core.nonzero(places)
    if places.size == 1:
        return _insert_block(x, int(places), added, axis, not places.ndim)
    places = places.astype(dtypes.int64)
    if is_violated((places < -size) | (places > size)):
        raise IndexError(f"insert: an index is out of bounds for size {size}")
    places = _core.where(places < 0, places + size, places)
    places[_core.argsort(places, 0, False)] += arange(places.size, device=x.device)
    shape = (*x.shape[:axis], size + places.size, *x.shape[axis + 1 :])
    result, is_old = (
        zeros(shape, x.dtype, device=x.device),
        ones(shape[axis], bool, device=x.device),
    )
    is_old[places] = False
    before = (slice(None),) * axis
    result[(*before, is_old)] = x
    result[(*before, places)] = added
    return result


def resize(a: ArrayLike, new_shape: Integers) -> Array:
    """An array of another shape, filled by cycling through the elements."""
    x, shape = flatten(a), to_tuple(new_shape)
    if any(n < 0 for n in shape):
        raise ValueError(f"resize: the shape {shape} has a negative size")
    if not x.size:
        return zeros(shape, x.dtype, device=x.device)
    count = math.prod(shape)
    return _core.tile(x, -(-count // x.size))[:count].reshape(shape).copy()


def trim_zeros(filt: Any, trim: str = "fb", axis: Integers | None = None) -> Any:
    """A view without the zeros at the front ("f") and back ("b") of some axes, by default all."""
    x, ends = asarray(filt), trim.lower()
    position_in(("fb", "bf", "f", "b"), ends, "trim_zeros: trim")
    key = [slice(None)] * x.ndim
    for one in reduced_axes(x, axis):
        is_used = x.any([i for i in range(x.ndim) if i != one])
        if not is_used.any():
            key[one] = slice(0, 0)
            continue
        start = int(is_used.argmax()) if "f" in ends else None
        key[one] = slice(start, is_used.size - int(is_used[::-1].argmax()) if "b" in ends else None)
    if isinstance(filt, list | tuple) and x.ndim == 1:
        return filt[key[0]]
    return x[tuple(key)] if key else filt
