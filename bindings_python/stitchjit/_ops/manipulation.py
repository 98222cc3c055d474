"""Rearranging, joining and picking elements. A rearranged array is a view of its source."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axes, to_tuple
from .._base.conversion import as_index, as_uncommitted, asarray, is_array
from .._base.dtypes import DTypeLike
from .._dispatch.delegation import fast_path
from .._dispatch.outputs import cast_checked, store, target_of
from .._typing import Array, ArrayLike, Casting, IndexMode, Integers, Output
from .generated.top import moveaxis

__all__ = [
    "broadcast_arrays", "broadcast_shapes", "broadcast_to", "concat", "expand_dims", "flip",
    "matrix_transpose", "pad", "permute_dims", "repeat", "reshape", "roll", "squeeze", "stack",
    "take", "take_along_axis", "tile", "unstack",
]  # fmt: skip

# In the order of the C interface's constants.
_PAD_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def flatten(x: ArrayLike) -> Array:
    x = asarray(x)
    return _core.reshape(x, x.size)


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


@fast_path
def reshape(x: ArrayLike, /, shape: Integers, *, copy: bool | None = None) -> Array:
    """The same elements in row-major order. One size may be -1, and is then inferred.

    The result is a view, unless ``copy`` is true or the shape merges unevenly spaced axes.
    """
    result = _core.reshape(asarray(x).copy() if copy else x, shape)
    if copy is False and is_array(x) and x.ndim and not _core.same_base(result, x):
        raise ValueError(f"reshape: making this view of shape {x.shape} into {shape} needs a copy")
    return result


@fast_path
def permute_dims(x: ArrayLike, /, axes: Integers) -> Array:
    """Reorder the axes: axis ``i`` of the result is ``axes[i]`` of ``x``."""
    return _core.permute_dims(x, axes)


@fast_path
def matrix_transpose(x: ArrayLike, /) -> Array:
    """Swap the last two axes."""
    return _core.matrix_transpose(x)


@fast_path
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


@fast_path
def flip(x: ArrayLike, /, axis: Integers | None = None) -> Array:
    """Reverse the elements along some axes, by default all."""
    return _core.flip(x, axis)


def _operands(
    name: str, arrays: Iterable[ArrayLike], out: Output, dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """The arrays to join, each cast straight to the dtype of the result."""
    parts, target = [as_uncommitted(x) for x in arrays], target_of(name, out)
    if target is not None and dtype is not None:
        raise TypeError(f"{name}: takes out or dtype, but not both")
    if dtype is None and parts:
        dtype = dtypes.result_type(*parts) if target is None else target.dtype
    return [cast_checked(name, x, dtypes.to_dtype(dtype), casting) for x in parts]


@fast_path
def concat(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Output = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join arrays along an axis, or with ``axis=None`` flattened."""
    if out is not None or dtype is not None or casting != "same_kind":
        return store("concat", concat(_operands("concat", arrays, out, dtype, casting), axis), out)
    return _core.concat(map(flatten, arrays), 0) if axis is None else _core.concat(arrays, axis)


@fast_path
def stack(
    arrays: Iterable[ArrayLike],
    /,
    axis: int = 0,
    out: Output = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join arrays of one shape along a new axis."""
    return store("stack", _core.stack(_operands("stack", arrays, out, dtype, casting), axis), out)


def unstack(x: ArrayLike, /, axis: int = 0) -> tuple[Array, ...]:
    """Split an array into its slices along an axis."""
    return tuple(moveaxis(x, axis, 0))


def roll(x: ArrayLike, /, shift: Integers, axis: Integers | None = None) -> Array:
    """Shift elements cyclically along some axes, or by default along the flattened array."""
    if axis is None:
        return _core.roll(x, sum(to_tuple(shift)), None)
    result = asarray(x, copy=True)
    for one_shift, one_axis in zip(
        *np.broadcast_arrays(to_tuple(shift), to_tuple(axis)), strict=True
    ):
        result = _core.roll(result, one_shift, one_axis)
    return result


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Repeat each element along an axis, or flattened. An array of counts is computed first."""
    return _core.repeat(
        asarray(x), int(repeats) if isinstance(repeats, np.integer) else repeats, axis
    )


def tile(x: ArrayLike, repetitions: Integers, /) -> Array:
    """Repeat the whole array along each axis."""
    return _core.tile(asarray(x), repetitions)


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


def apply_index_mode(name: str, indices: Array, size: int, mode: IndexMode) -> Array:
    """Indices into an axis, with those out of range wrapped, clipped, or left to raise."""
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"{name}: mode is {mode!r}, but must be 'raise', 'wrap' or 'clip'")
    if mode == "raise":
        return indices
    indices = cast_checked(name, indices, dtypes.int64, "same_kind")
    return indices % size if mode == "wrap" else _core.clip(indices, 0, size - 1)


def take(
    x: ArrayLike,
    indices: ArrayLike,
    /,
    axis: int | None = None,
    out: Output = None,
    mode: IndexMode = "raise",
) -> Array:
    """The elements at ``indices`` along an axis, or by default of the flattened array."""
    indices = indices if is_array(indices) else as_index(indices)
    if axis is None:
        x, axis = flatten(x), 0
    if mode != "raise":
        x = asarray(x)
        size = x.shape[resolve_axes(axis, x.ndim)[0]]
        indices = apply_index_mode("take", as_uncommitted(indices), size, mode)
    result = _core.take(x, indices, axis)
    return result if out is None else store("take", result, out, "same_kind")


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """Pick from each line along an axis with the matching line of ``indices``."""
    if axis is None:
        return _core.take_along_axis(flatten(x), indices, 0)
    return _core.take_along_axis(x, indices, axis)
