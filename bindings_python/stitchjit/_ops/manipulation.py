"""Rearranging, repeating and padding. A rearranged array is a view of its source."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axes, resolve_axis, to_tuple
from .._base.conversion import as_uncommitted, asarray, is_array
from .._dispatch.delegation import fast_path
from .._typing import Array, ArrayLike, Integers
from .generated.top import moveaxis

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "diff", "expand_dims", "pad", "repeat",
    "roll", "squeeze", "unstack",
]  # fmt: skip

# In the order of the C interface's constants.
_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def broadcast_shapes(*shapes: Integers) -> tuple[int, ...]:
    """The shape that all of these broadcast to."""
    result = _core.full(None, dtypes.bool._code, (), False)
    try:
        for shape in shapes:
            result = result | _core.broadcast_to(False, shape)
    except ValueError as error:
        raise ValueError(f"broadcast_shapes: cannot broadcast {shapes} together") from error
    return result.shape


def broadcast_to(x: ArrayLike, /, shape: Integers) -> Array:
    """Repeat ``x`` along new leading axes, and along those of size 1. The view is read-only."""
    return _core.as_read_only(_core.broadcast_to(asarray(x), shape))


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """The arrays, broadcast to one shape."""
    ours = [asarray(x) for x in arrays]
    shape = broadcast_shapes(*(x.shape for x in ours))
    return tuple(_core.broadcast_to(x, shape) for x in ours)


@fast_path("x", "axis", axis=(int,))
def expand_dims(x: ArrayLike, /, axis: Integers = 0) -> Array:
    """Add axes of size 1, at these places in the result."""
    if type(axis) is int:
        return _core.expand_dims(x, axis)
    x = asarray(x)
    shape = list(x.shape)
    for place in sorted(resolve_axes(axis, x.ndim + len(to_tuple(axis)))):
        shape.insert(place, 1)
    return _core.reshape(x, shape)


def squeeze(x: ArrayLike, /, axis: Integers | None = None) -> Array:
    """Remove some axes of size 1, by default all of them."""
    x = x if is_array(x) else asarray(x)
    return _core.squeeze(x, [i for i, n in enumerate(x.shape) if n == 1] if axis is None else axis)


def unstack(x: ArrayLike, /, axis: int = 0) -> tuple[Array, ...]:
    """Split an array into its slices along an axis."""
    return tuple(moveaxis(x, axis, 0))


def roll(x: ArrayLike, /, shift: Integers, axis: Integers | None = None) -> Array:
    """Shift elements cyclically along some axes, or by default along the flattened array."""
    if axis is None:
        return _core.roll(x, sum(to_tuple(shift)), None)
    if type(shift) is int and type(axis) is int:
        return _core.roll(asarray(x), shift, axis)
    result = asarray(x, copy=True)
    for one_shift, one_axis in np.broadcast(to_tuple(shift), to_tuple(axis)):
        result = _core.roll(result, one_shift, one_axis)
    return result


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Repeat each element along an axis, or flattened. An array of counts is computed first."""
    return _core.repeat(
        asarray(x), int(repeats) if isinstance(repeats, np.integer) else repeats, axis
    )


def pad(
    x: ArrayLike,
    /,
    pad_width: int | Sequence[int] | Sequence[Sequence[int]],
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: ArrayLike = 0,
) -> Array:
    """Add elements around each axis, as NumPy does.

    ``pad_width`` and ``constant_values`` are one number, a pair (before, after), or a pair for
    each axis.
    """
    if mode not in _PAD_MODES:
        raise ValueError(f"pad: mode is {mode!r}, but must be one of {', '.join(_PAD_MODES)}")
    x = asarray(x)
    if type(pad_width) is int and type(constant_values) in dtypes.OF_SCALAR:
        each = [pad_width] * x.ndim
        return _core.pad(x, (each, each), _PAD_MODES.index(mode), constant_values)
    try:
        widths = np.broadcast_to(pad_width, (x.ndim, 2))
    except ValueError:
        raise ValueError(
            f"pad: {pad_width} does not give two widths for each of {x.ndim} axes"
        ) from None
    if not np.ndim(constant_values):
        return _core.pad(x, widths.T, _PAD_MODES.index(mode), constant_values)
    values = broadcast_to(constant_values, (x.ndim, 2))
    for axis, side in np.ndindex(x.ndim, 2):
        one = np.zeros_like(widths)
        one[axis, side] = widths[axis, side]
        x = _core.pad(x, one.T, _PAD_MODES.index(mode), values[axis, side])
    return x


def diff(
    x: ArrayLike,
    /,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """Differences of neighbours along an axis, taken ``n`` times, after extending both ends.

    With ``n=0`` the result is ``x``, not extended.
    """
    x = asarray(x)
    if n == 0:
        return _core.copy(x)
    axis = resolve_axis(axis, x.ndim)
    if prepend is None and append is None:
        return _core.diff(x, n, axis)
    edge = (*x.shape[:axis], 1, *x.shape[axis + 1 :])
    parts = [as_uncommitted(part) for part in (prepend, x, append) if part is not None]
    parts = [part if part.ndim else _core.broadcast_to(part, edge) for part in parts]
    return _core.diff(_core.concat(parts, axis), n, axis)
