"""Views that reorder axes or elements, or show them more than once."""

from __future__ import annotations

from .. import _core
from .._base.axes import resolve_axes, resolve_axis, to_tuple
from .._base.conversion import (
    asarray,
)
from .._base.dtypes import Unsupported
from .._ops.arguments import (
    needing_rank,
)
from .._ops.creation import zeros
from .._ops.generated.top import moveaxis
from .._typing import Array, ArrayLike, Integers
from .views import swapaxes

__all__ = ["fliplr", "flipud", "rollaxis", "rot90", "sliding_window_view"]


def flipud(m: ArrayLike) -> Array:
    """Reverse the first axis."""
    return needing_rank("flipud", m, 1)[::-1]


def fliplr(m: ArrayLike) -> Array:
    """Reverse the second axis."""
    return needing_rank("fliplr", m, 2)[:, ::-1]


def rot90(m: ArrayLike, k: int = 1, axes: Integers = (0, 1)) -> Array:
    """Rotate by ``k`` quarter turns, from the first of two axes towards the second."""
    x = needing_rank("rot90", m, 2)
    first, second = resolve_axes(axes, x.ndim)
    flipped = _core.flip(x, [(), second, (first, second), first][k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """Move an axis to just before the axis ``start``. :func:`moveaxis` is simpler."""
    x = asarray(a)
    axis = resolve_axis(axis, x.ndim)
    start = start if start == x.ndim else resolve_axis(start, x.ndim)
    return moveaxis(x, axis, start - (axis < start))


def sliding_window_view(
    x: ArrayLike,
    window_shape: Integers,
    axis: Integers | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """Every window of a shape, as a read-only view. The axes of a window come last.

    The window has a size for each of the axes, by default for all. Ops read the view in place.
    """
    if writeable:
        raise Unsupported("sliding_window_view: only NumPy writes windows that overlap")
    windows, sizes = asarray(x), to_tuple(window_shape)
    given = range(windows.ndim) if axis is None else to_tuple(axis)
    axes = [resolve_axis(one, windows.ndim) for one in given]
    if len(sizes) != len(axes):
        raise ValueError(f"sliding_window_view: needs {len(axes)} sizes, but got {sizes}")
    for size, one in zip(sizes, axes, strict=True):
        if size == 0:
            shape = [n + (i == one) for i, n in enumerate(windows.shape)]
            windows = zeros((*shape, 0), windows.dtype, device=windows.device)
        else:
            windows = _core.sliding_windows(windows, size, one)
    return _core.as_read_only(windows if axes else windows[...])
