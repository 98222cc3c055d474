"""Joining arrays, and splitting them into views."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._base.axes import resolve_axis, to_tuple
from .._base.conversion import (
    as_uncommitted,
    asarray,
)
from .._base.dtypes import DTypeLike
from .._base.sizes import Size, to_integer
from .._ops.arguments import (
    along,
    needing_rank,
)
from .._ops.generated.top import concat
from .._typing import Array, ArrayLike, Casting, Integers
from .views import atleast_3d, with_rank

__all__ = [
    "array_split", "block", "column_stack", "dsplit", "dstack", "hsplit", "hstack", "split",
    "vsplit", "vstack",
]  # fmt: skip


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """Join along the first axis, with vectors as rows."""
    return concat([with_rank(x, 2) for x in tup], dtype=dtype, casting=casting)


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """Join along the second axis, or vectors end to end."""
    parts = [with_rank(x, 1) for x in tup]
    return concat(parts, 1 if parts and parts[0].ndim > 1 else 0, dtype=dtype, casting=casting)


def dstack(tup: Iterable[ArrayLike]) -> Array:
    """Join along the third axis, after :func:`atleast_3d`."""
    return concat([atleast_3d(x) for x in tup], 2)


def column_stack(tup: Iterable[ArrayLike]) -> Array:
    """Join along the second axis, with vectors as columns."""
    return concat([x if x.ndim > 1 else x.reshape(x.size, 1) for x in map(asarray, tup)], 1)


def _depth_and_rank(blocks: Any) -> tuple[int, int]:
    """How deeply the lists nest, and the most axes that a block has."""
    if isinstance(blocks, tuple):
        raise TypeError("block: only lists arrange blocks, and a tuple is not taken for an array")
    if not isinstance(blocks, list):
        return 0, as_uncommitted(blocks).ndim
    if not blocks:
        raise ValueError("block: a list of blocks cannot be empty")
    depths, ranks = zip(*map(_depth_and_rank, blocks), strict=True)
    if len(set(depths)) > 1:
        raise ValueError(f"block: the depths of the lists are mismatched: {depths}")
    return depths[0] + 1, max(ranks)


def block(arrays: Any) -> Array:
    """Assemble nested lists of blocks. The innermost lists are joined along the last axis."""
    depth, rank = _depth_and_rank(arrays)

    def joined(blocks: Any, levels: int) -> Array:
        if not levels:
            return with_rank(blocks, max(depth, rank))
        return concat([joined(x, levels - 1) for x in blocks], -levels)

    return joined(arrays, depth) if depth else asarray(arrays, copy=True)


def _is_count(indices_or_sections: Any) -> bool:
    return not isinstance(indices_or_sections, list | tuple) and not np.ndim(indices_or_sections)


def _integer(given: Any) -> Any:
    """NumPy takes a count that is a whole float, as in ``split(x, len(x) / 2)``."""
    return int(given) if isinstance(given, float) else to_integer(given)


def array_split(ary: ArrayLike, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Cut along an axis at given positions, or into a number of parts, the longer ones first."""
    x = asarray(ary)
    axis = resolve_axis(axis, x.ndim)
    size = x.shape[axis]
    if _is_count(indices_or_sections):
        if (count := _integer(indices_or_sections)) < 1:
            raise ValueError(f"array_split: needs at least one part, but got {count}")
        length, longer = divmod(size, count)
        least: Any = np.minimum if isinstance(longer, Size) else min
        cuts = tuple(i * length + least(i, longer) for i in range(1, count))
    else:
        cuts = to_tuple(indices_or_sections)
    return [x[along(axis, *ends)] for ends in itertools.pairwise((0, *cuts, size))]


def split(ary: ArrayLike, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Cut along an axis at given positions, or into a number of equal parts."""
    x = asarray(ary)
    if _is_count(indices_or_sections):
        count, size = _integer(indices_or_sections), x.shape[resolve_axis(axis, x.ndim)]
        if count < 1 or size % count:
            raise ValueError(f"split: an axis of size {size} has no {count} equal parts")
    return array_split(x, indices_or_sections, axis)


def vsplit(ary: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the first axis."""
    return split(needing_rank("vsplit", ary, 2), indices_or_sections)


def hsplit(ary: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the second axis, or a vector."""
    x = needing_rank("hsplit", ary, 1)
    return split(x, indices_or_sections, 1 if x.ndim > 1 else 0)


def dsplit(ary: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the third axis."""
    return split(needing_rank("dsplit", ary, 3), indices_or_sections, 2)
