"""Making and converting positions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from .. import _core
from .._base import dtypes
from .._base.axes import to_tuple
from .._base.conversion import (
    as_uncommitted,
    asarray,
    is_array,
    resolve_order,
)
from .._dispatch.outputs import cast_checked
from .._ops.arguments import (
    apply_index_mode,
    clamped,
    flatten,
    is_violated,
)
from .._ops.creation import arange, ones
from .._ops.generated import top as ops
from .._typing import Array, ArrayLike, IndexMode, Integers, Order
from .creation import tri
from .views import with_rank

__all__ = [
    "argwhere", "diag_indices", "diag_indices_from", "flatnonzero", "mask_indices",
    "ravel_multi_index", "tril_indices", "tril_indices_from", "triu_indices", "triu_indices_from",
    "unravel_index",
]  # fmt: skip

_Positions: TypeAlias = "tuple[Array, ...]"


def argwhere(a: ArrayLike) -> Array:
    """The position of each nonzero element, as a row. It waits for ``a``."""
    x = asarray(a)
    return _core.stack(_core.nonzero(with_rank(x, 1)), 1)[:, : x.ndim]


def flatnonzero(a: ArrayLike) -> Array:
    """The positions of the nonzero elements in the flattened array. It waits for ``a``."""
    return _core.nonzero(a if is_array(a) and a.ndim == 1 else flatten(a))[0]


def diag_indices(n: int, ndim: int = 2) -> _Positions:
    """The positions of the main diagonal, in an array with ``ndim`` axes of size ``n``."""
    return (arange(n),) * ndim


def diag_indices_from(arr: ArrayLike) -> _Positions:
    """The positions of an array's main diagonal. All its axes have one size."""
    shape = asarray(arr).shape
    if len(shape) < 2 or any(n != shape[0] for n in shape):
        raise ValueError(f"diag_indices_from: needs at least 2 axes of one size, but got {shape}")
    return diag_indices(shape[0], len(shape))


def mask_indices(n: int, mask_func: Callable[..., Any], k: int = 0) -> _Positions:
    """The positions that a function such as :func:`triu` keeps, in a square matrix."""
    return ops.nonzero(mask_func(ones((n, n), int), k))


def tril_indices(n: int, k: int = 0, m: int | None = None) -> _Positions:
    """The positions on and below diagonal ``k``, among ``n`` rows and ``m`` columns."""
    return ops.nonzero(tri(n, m, k, bool))


def triu_indices(n: int, k: int = 0, m: int | None = None) -> _Positions:
    """The positions on and above diagonal ``k``, among ``n`` rows and ``m`` columns."""
    return ops.nonzero(~tri(n, m, clamped(k) - 1, bool))


def _matrix_shape(name: str, arr: ArrayLike) -> tuple[int, ...]:
    if len(shape := asarray(arr).shape) != 2:
        raise ValueError(f"{name}: needs a matrix, but got shape {shape}")
    return shape


def tril_indices_from(arr: ArrayLike, k: int = 0) -> _Positions:
    """:func:`tril_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("tril_indices_from", arr)
    return tril_indices(rows, k, columns)


def triu_indices_from(arr: ArrayLike, k: int = 0) -> _Positions:
    """:func:`triu_indices` for the shape of a matrix."""
    rows, columns = _matrix_shape("triu_indices_from", arr)
    return triu_indices(rows, k, columns)


def _element_count(name: str, shape: tuple[int, ...]) -> int:
    count = math.prod(shape)
    if any(n < 0 for n in shape) or count >= 2**63:
        raise ValueError(f"{name}: no array has the shape {shape}")
    return count


def unravel_index(indices: ArrayLike, shape: Integers, order: Order = "C") -> _Positions:
    """For each axis of a shape, the coordinates of some positions in the flattened array."""
    if order != "C" and resolve_order(order) == "F":
        return unravel_index(indices, to_tuple(shape)[::-1])[::-1]
    rest, sizes = cast_checked("unravel_index", indices, dtypes.int64, "same_kind"), to_tuple(shape)
    count = _element_count("unravel_index", sizes)
    if is_violated((rest < 0) | (rest >= count)) or (rest.ndim and not sizes):
        raise ValueError(f"unravel_index: an index is out of bounds for the shape {sizes}")
    coordinates = []
    for size in sizes[:0:-1]:
        outer = rest // size
        coordinates.append(rest - outer * size)
        rest = outer
    return (+rest, *coordinates[::-1]) if sizes else ()


def ravel_multi_index(
    multi_index: Iterable[ArrayLike],
    dims: Integers,
    mode: IndexMode | Sequence[IndexMode] = "raise",
    order: Order = "C",
) -> Array:
    """The positions in the flattened array of some coordinates: the inverse of unravel_index."""
    name, sizes, coordinates = "ravel_multi_index", to_tuple(dims), list(multi_index)
    modes = [mode] * len(sizes) if isinstance(mode, str) else mode
    if not len(coordinates) == len(sizes) == len(modes):
        raise ValueError(f"{name}: needs coordinates and a mode for each axis of {sizes}")
    count = _element_count(name, sizes)
    axes = list(zip(coordinates, sizes, modes, strict=True))
    position, is_outside = as_uncommitted(0), as_uncommitted(False)
    for given, size, rule in axes if resolve_order(order) == "C" else axes[::-1]:
        x = apply_index_mode(name, cast_checked(name, given, dtypes.int64, "same_kind"), size, rule)
        position, is_outside = position * size + x, is_outside | (x < 0) | (x >= size)
    if is_violated(is_outside) or (position.size and not count):
        raise ValueError(f"{name}: a coordinate is out of bounds for the shape {sizes}")
    return position[()] if not position.ndim else position
