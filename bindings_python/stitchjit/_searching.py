"""Choosing, sorting, searching and sets.

NaN sorts last. :func:`nonzero` and the unique functions wait for their input, since the shapes of
their results depend on it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple, overload

from . import _core
from ._manipulation import flatten, take
from ._typing import ArrayLike

if TYPE_CHECKING:
    from ._array import Array

__all__ = [
    "TopK", "UniqueAll", "UniqueCounts", "UniqueInverse", "argsort", "clip", "isin", "nonzero",
    "searchsorted", "sort", "topk", "unique_all", "unique_counts", "unique_inverse",
    "unique_values", "where",
]  # fmt: skip


class TopK(NamedTuple):
    """What :func:`topk` returns."""

    values: Array
    indices: Array


class UniqueAll(NamedTuple):
    """What :func:`unique_all` returns."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCounts(NamedTuple):
    """What :func:`unique_counts` returns."""

    values: Array
    counts: Array


class UniqueInverse(NamedTuple):
    """What :func:`unique_inverse` returns."""

    values: Array
    inverse_indices: Array


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike, x1: ArrayLike | None = None, x2: ArrayLike | None = None, /
) -> Array | tuple[Array, ...]:
    """``x1`` where the condition holds, and ``x2`` elsewhere. Without them, :func:`nonzero`."""
    if x1 is None and x2 is None:
        return nonzero(condition)
    return _core.where(condition, x1, x2)


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """Limit each element to the bounds that are given."""
    return _core.clip(x, min, max)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """The positions of the nonzero elements: an array for each axis."""
    return tuple(_core.nonzero(x))


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """Sort along an axis, or with ``axis=None`` flattened. Every kind of sort here is stable."""
    return _core.sort(flatten(x) if axis is None else x, axis or 0, descending)


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """The positions that would :func:`sort` the array."""
    return _core.argsort(flatten(x) if axis is None else x, axis or 0, descending)


def topk(x: ArrayLike, /, k: int, axis: int = -1, *, largest: bool = True) -> TopK:
    """The ``k`` largest or smallest along an axis, in order, and their positions."""
    return TopK(*_core.topk(x, k, axis, largest))


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of ``x2`` would go in the sorted vector ``x1``, or in ``x1[sorter]``."""
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side is {side!r}, but must be 'left' or 'right'")
    return _core.searchsorted(x1 if sorter is None else take(x1, sorter, 0), x2, side == "right")


def isin(x1: ArrayLike, x2: ArrayLike, /, *, invert: bool = False) -> Array:
    """Whether each element of ``x1`` is among those of ``x2``, or with ``invert`` is not."""
    found = _core.isin(x1, x2)
    return ~found if invert else found


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The sorted distinct values, their first places, which each element is, and their counts.

    No NaN equals another.
    """
    return UniqueAll(*_core.unique(x))


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The sorted distinct values, and how often each occurs."""
    unique = unique_all(x)
    return UniqueCounts(unique.values, unique.counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The sorted distinct values, and which of them each element is."""
    unique = unique_all(x)
    return UniqueInverse(unique.values, unique.inverse_indices)


def unique_values(x: ArrayLike, /) -> Array:
    """The sorted distinct values."""
    return unique_all(x).values
