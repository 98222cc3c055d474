"""Rearranging and repeating. A rearranged array is a view of its source."""

from __future__ import annotations

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axes, resolve_axis, to_tuple
from .._base.conversion import as_uncommitted, asarray, is_array
from .._dispatch.delegation import fast_path
from .._typing import Array, ArrayLike, Integers
from .arguments import clamped, lenient_axis
from .generated.top import moveaxis

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "diff", "expand_dims", "repeat",
    "roll", "squeeze", "tril", "triu", "unstack",
]  # fmt: skip


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    result = _core.full(None, dtypes.bool._code, (), False)
    try:
        for shape in shapes:
            result = result | _core.broadcast_to(False, shape)
    except ValueError as error:
        raise ValueError(f"broadcast_shapes: cannot broadcast {shapes} together") from error
    return result.shape


def broadcast_to(array: ArrayLike, shape: Integers, subok: bool = False) -> Array:
    """Repeat an array along new leading axes, and along those of size 1. The view is read-only."""
    return _core.as_read_only(_core.broadcast_to(asarray(array), shape))


def broadcast_arrays(*arrays: ArrayLike, subok: bool = False) -> tuple[Array, ...]:
    """The arrays, broadcast to one shape."""
    ours = [asarray(x) for x in arrays]
    shapes = [x.shape for x in ours]
    # A program's sizes may differ from run to run, so it always broadcasts.
    if _core.tracer() is None and len(set(shapes)) < 2:
        return tuple(ours)
    shape = broadcast_shapes(*shapes)
    return tuple([_core.broadcast_to(x, shape) for x in ours])


@fast_path("a", "axis", axis=(int,))
def expand_dims(a: ArrayLike, axis: Integers = 0) -> Array:
    """Add axes of size 1, at these places in the result."""
    if type(axis) is int:
        return _core.expand_dims(a, axis)
    x = asarray(a)
    shape = list(x.shape)
    for place in sorted(resolve_axes(axis, x.ndim + len(to_tuple(axis)))):
        shape.insert(place, 1)
    return _core.reshape(x, shape)


def squeeze(a: ArrayLike, axis: Integers | None = None) -> Array:
    """Remove some axes of size 1, by default all of them."""
    x = a if is_array(a) else asarray(a)
    return _core.squeeze(x, [i for i, n in enumerate(x.shape) if n == 1] if axis is None else axis)


def unstack(x: ArrayLike, /, axis: int = 0) -> tuple[Array, ...]:
    """Split an array into its slices along an axis."""
    return tuple(moveaxis(x, axis, 0))


def roll(a: ArrayLike, shift: Integers, axis: Integers | None = None) -> Array:
    """Shift elements cyclically along some axes, or by default along the flattened array."""
    x = asarray(a)
    if type(shift) is int and shift.bit_length() < 64 and (axis is None or type(axis) is int):
        return _core.roll(x, shift, axis)
    if axis is None:
        return _core.roll(x, sum(to_tuple(shift)) % (x.size or 1), None)
    result = asarray(x, copy=True)
    for one_shift, one_axis in np.broadcast(np.array(to_tuple(shift), object), to_tuple(axis)):
        size = x.shape[resolve_axis(one_axis, x.ndim)]
        result = _core.roll(result, one_shift % (size or 1), one_axis)
    return result


def repeat(a: ArrayLike, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Repeat each element along an axis, or flattened. An array of counts is computed first."""
    x, counts = asarray(a), int(repeats) if isinstance(repeats, np.integer) else repeats
    return _core.repeat(x, counts, axis if x.ndim else lenient_axis(x, axis))


def _as_matrices(m: ArrayLike) -> Array:
    x = m if is_array(m) else asarray(m)
    return _core.broadcast_to(x, x.shape * 2) if x.ndim == 1 else x


def tril(m: ArrayLike, k: int = 0) -> Array:
    """Each matrix, with zeros above diagonal ``k``. A vector is each row of a square."""
    return _core.tril(_as_matrices(m), clamped(k))


def triu(m: ArrayLike, k: int = 0) -> Array:
    """Each matrix, with zeros below diagonal ``k``. A vector is each row of a square."""
    return _core.triu(_as_matrices(m), clamped(k))


def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Differences of neighbours along an axis, taken ``n`` times, after extending both ends.

    With ``n=0`` the result is ``a``, not extended.
    """
    x = asarray(a)
    if n == 0:
        return x
    axis = resolve_axis(axis, x.ndim)
    if prepend is None and append is None:
        return _core.diff(x, n, axis)
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    parts = [as_uncommitted(part) for part in (prepend, x, append) if part is not None]
    parts = [part if part.ndim else _core.broadcast_to(part, edge) for part in parts]
    return _core.diff(_core.concat(parts, axis), n, axis)
