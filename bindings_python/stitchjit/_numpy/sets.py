"""Sets, as sorted vectors. Each function waits, since the values decide the size of its result."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import Any, TypeAlias, cast

from .. import _core
from .._base.axes import resolve_axis
from .._base.conversion import (
    as_uncommitted,
    asarray,
)
from .._elementwise import (
    isnan,
)
from .._ops.arguments import (
    flatten,
)
from .._ops.creation import arange, ones, zeros_like
from .._ops.generated import top as ops
from .._ops.generated.top import concat, moveaxis
from .._ops.manipulation import diff
from .._ops.searching import isin
from .._typing import Array, ArrayLike
from . import find

__all__ = ["intersect1d", "setdiff1d", "setxor1d", "union1d", "unique"]

_Found: TypeAlias = "Sequence[Array]"  # The values, first positions, inverse and counts.


def _has_nan(ascending: Array) -> bool:
    kind = ascending.dtype.kind
    return kind in "fc" and bool(isnan(ascending[-1 if kind == "f" else 0 :]).any())


def _with_one_nan(values: Array, indices: Array, inverse: Array, counts: Array) -> _Found:
    """Keep only the first NaN, and put it last. Complex NaNs may have sorted anywhere."""
    is_nan = isnan(values)
    (nans,), (numbers,) = _core.nonzero(is_nan), _core.nonzero(~is_nan)
    kept = concat([numbers, nans[:1]])
    counts = counts[kept]
    counts[-1] = nans.size
    inverse = _core.where(is_nan, numbers.size, (~is_nan).cumsum() - 1)[inverse]
    return values[kept], indices[kept], inverse, counts


def _boundaries(ascending: Array) -> Array:
    """Whether a run of equal elements ends or begins before each element, and after the last."""
    is_boundary = ones(ascending.size + 1, bool, device=ascending.device)
    is_boundary[1:-1] = ascending[1:] != ascending[:-1]
    return is_boundary


def _counted(x: Array) -> tuple[Array, Array]:
    """Many integers' values and counts. Sorting them is quicker than finding their order."""
    ascending = ops.sort(flatten(x))
    (bounds,) = _core.nonzero(_boundaries(ascending))
    return ascending[bounds[:-1]], diff(bounds)


def _unique_slices(x: Array, axis: int) -> _Found:
    slices = moveaxis(x, axis, 0)
    count = slices.shape[0]
    rows = slices.reshape(count, math.prod(slices.shape[1:]))
    order = find("lexsort")(rows.T[::-1]) if rows.size else arange(count, device=x.device)
    ascending = rows[order]
    begins = ones(count, bool, device=x.device)
    begins[1:] = (ascending[1:] != ascending[:-1]).any(1)
    (starts,) = _core.nonzero(begins)
    inverse = zeros_like(order)
    inverse[order] = begins.cumsum() - 1
    indices = order[starts]
    return moveaxis(slices[indices], 0, axis), indices, inverse, diff(starts, append=count)


def unique(
    ar: ArrayLike,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    """The sorted distinct values, or slices along an axis, and any other results asked for."""
    x, wanted = asarray(ar), (return_index, return_inverse, return_counts)
    axis = None if axis is None else resolve_axis(axis, x.ndim)
    if axis is not None and x.ndim > 1:
        found = _unique_slices(x, axis)
    elif wanted == (False, False, True) and x.dtype.kind in "iu" and x.size > 100_000:
        return _counted(x)
    else:
        if not any(wanted):
            values = _core.unique_values(x)
            if not (equal_nan and _has_nan(values)):
                return values
        found = _core.unique(x)
        if equal_nan and _has_nan(found[0]):
            found = _with_one_nan(*found)
    return (found[0], *itertools.compress(found[1:], wanted)) if any(wanted) else found[0]


def _members(ar: ArrayLike, assume_unique: bool) -> Array:
    return flatten(ar) if assume_unique else cast("Array", unique(ar))


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The values that are in either array."""
    return _members(concat([ar1, ar2], None), False)


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The values that are in both arrays, and if asked, their first positions in each."""
    if not return_indices:
        both = ops.sort(concat([_members(ar1, assume_unique), _members(ar2, assume_unique)]))
        return both[:-1][both[1:] == both[:-1]]
    (first, in_first), (second, in_second) = unique(ar1, True), unique(ar2, True)
    both = concat([first, second])
    order = ops.argsort(both)
    both = both[order]
    (shared,) = _core.nonzero(both[1:] == both[:-1])
    return both[shared], in_first[order[shared]], in_second[order[shared + 1] - first.size]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of the first array that are not in the second."""
    values = _members(ar1, assume_unique)
    return values[isin(values, as_uncommitted(ar2), invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values that are in just one of the arrays."""
    both = ops.sort(concat([_members(ar1, assume_unique), _members(ar2, assume_unique)]))
    is_boundary = _boundaries(both)
    return both[is_boundary[1:] & is_boundary[:-1]]
