"""Partial and indirect sorts."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axis, to_tuple
from .._base.conversion import (
    as_uncommitted,
    asarray,
)
from .._base.sizes import Size
from .._ops.arguments import (
    flatten,
)
from .._ops.slow_paths import by_fields
from .._typing import Array, ArrayLike, Integers

__all__ = ["argpartition", "lexsort", "partition", "sort_complex"]


def _partitioned(
    name: str, a: ArrayLike, kth: Integers, axis: int | None, kind: str, order: None
) -> Array:
    x, axis = (flatten(a), 0) if axis is None else (asarray(a), axis)
    if kind != "introselect":
        raise ValueError(f"{name}: kind is {kind!r}, but must be 'introselect'")
    if order is not None:
        by_fields(name, x, order)
    if type(kth) is not int and not isinstance(kth, Size) and np.asarray(kth).dtype.kind == "b":
        raise ValueError(f"{name}: kth must be of integers, not of bools")
    ranks, is_indirect = to_tuple(kth), name == "argpartition"
    if len(ranks) == 1:
        return (_core.argpartition if is_indirect else _core.partition)(x, ranks[0], axis)
    size = x.shape[resolve_axis(axis, x.ndim)]
    if size and not all(-size <= k < size for k in ranks):
        raise ValueError(f"{name}: kth is {kth}, but the axis has size {size}")
    return (_core.argsort if is_indirect else _core.sort)(x, axis, False)


def partition(
    a: ArrayLike,
    kth: Integers,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """Put the elements at ``kth`` in their sorted places, with none greater before them."""
    return _partitioned("partition", a, kth, axis, kind, order)


def argpartition(
    a: ArrayLike,
    kth: Integers,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """The positions that would :func:`partition` an axis."""
    return _partitioned("argpartition", a, kth, axis, kind, order)


def lexsort(keys: Iterable[ArrayLike], axis: int = -1) -> Array:
    """The positions that would sort by the last key, with ties broken by the keys before it."""
    columns = [asarray(key) for key in keys]
    if not columns:
        raise TypeError("lexsort: needs at least one key")
    if any(key.shape != columns[0].shape for key in columns):
        raise ValueError("lexsort: all the keys must have one shape")
    if not columns[0].ndim:
        return as_uncommitted(0)[()]
    order = _core.argsort(columns[0], axis, False)
    for key in columns[1:]:
        ranked = _core.argsort(_core.take_along_axis(key, order, axis), axis, False)
        order = _core.take_along_axis(order, ranked, axis)
    return order


def sort_complex(a: ArrayLike) -> Array:
    """Sort along the last axis, and give complex numbers."""
    x = _core.sort(asarray(a), -1, False)
    is_narrow = x.dtype.kind in "iu" and x.dtype.itemsize < 4
    wanted = dtypes.complex64 if is_narrow else dtypes.complex128
    return x if x.dtype.kind == "c" else x.astype(wanted)
