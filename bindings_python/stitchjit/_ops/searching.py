"""Selection, searching and sets.

The unique functions wait for their input, since the shapes of their results depend on it.
"""

from __future__ import annotations

from typing import Literal, NamedTuple, overload

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, is_array, unless_scalar
from .._base.dtypes import DType, DTypeLike
from .._dispatch.delegation import fast_path
from .._dispatch.outputs import cast_checked, store_elements
from .._typing import Array, ArrayLike, Casting, Output
from .arguments import position_in
from .generated.top import nonzero, take, unique_all

__all__ = [
    "UniqueCounts", "UniqueInverse", "clip", "isin", "searchsorted", "unique_counts",
    "unique_inverse", "where",
]  # fmt: skip

_INT_OR_NONE = (int, type(None))
_PLAIN_BOUNDS = (float, *_INT_OR_NONE)
_RANGES = {
    dtype.name: (np.iinfo(dtype.name).min, np.iinfo(dtype.name).max)
    for dtype in dtypes.BY_CODE.values()
    if dtype.kind in "iu"
}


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
@fast_path("condition", "x1", "x2")
def where(
    condition: ArrayLike, x1: ArrayLike | None = None, x2: ArrayLike | None = None, /
) -> Array | tuple[Array, ...]:
    """``x1`` where the condition holds, and ``x2`` elsewhere. With neither, :func:`nonzero`."""
    if x1 is None and x2 is None:
        return nonzero(condition)
    return _core.where(condition, x1, x2)


def _integer_bound(bound: ArrayLike | None, dtype: DType, is_upper: bool) -> ArrayLike | None:
    """A bound for clipping integers, limited to the dtype's range. None if it has no effect."""
    least, most = _RANGES[dtype.name]
    if type(bound) is int:
        if bound >= most if is_upper else bound <= least:
            return None
        if not least <= bound <= most:
            raise OverflowError(f"clip: the bound {bound} does not fit {dtype}")
    elif is_array(bound) and not dtypes.can_cast(bound, dtype):
        return _core.clip(bound, least, most)
    return bound


def _clipped(x: Array, low: ArrayLike | None, high: ArrayLike | None) -> Array:
    dtype = x.dtype
    if dtype.kind == "b" or type(low) not in _INT_OR_NONE or type(high) not in _INT_OR_NONE:
        low, high = (v if v is None else unless_scalar(v) for v in (low, high))
        bounds = [v for v in (low, high) if v is not None]
        kinds = {(v.dtype if is_array(v) else dtypes.result_type(x, v)).kind for v in bounds}
        if kinds - set("iu" if dtype.kind in "iu" else dtype.kind):
            dtype = dtypes.result_type(x, *bounds)
            x = _core.astype(x, dtype._code)
    if dtype.kind in "iu":
        low, high = _integer_bound(low, dtype, False), _integer_bound(high, dtype, True)
    return _core.clip(x, low, high)


@fast_path("x", "min", "max", first_dtype=dtypes.float16, min=_PLAIN_BOUNDS, max=_PLAIN_BOUNDS)
def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Output = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    where: ArrayLike = True,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Limit each element to the bounds that are given.

    The result has the dtype of ``x``, unless a bound is of another kind: bool, integer or float.
    ``a_min`` and ``a_max`` are NumPy's older names for the bounds.
    """
    if a_min is not None or a_max is not None:
        if (min is not None and a_min is not None) or (max is not None and a_max is not None):
            raise ValueError("clip: a bound is given twice")
        min, max = min if a_min is None else a_min, max if a_max is None else a_max
    if dtype is not None:
        target = dtypes.to_dtype(dtype)
        x = cast_checked("clip", x, target, casting)
        min, max = (
            v if v is None or dtypes.adopts(v, target) else cast_checked("clip", v, target, casting)
            for v in (min, max)
        )
    return store_elements("clip", _clipped(as_uncommitted(x), min, max), out, where, casting)


def searchsorted(
    a: ArrayLike,
    v: ArrayLike,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """Where each of ``v`` would go in the sorted vector ``a``, or in ``a[sorter]``."""
    if side != "left":
        position_in(("left", "right"), side, "searchsorted: side")
    return _core.searchsorted(a if sorter is None else take(a, sorter, 0), v, side == "right")


def isin(
    element: ArrayLike,
    test_elements: ArrayLike,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: Literal["sort", "table"] | None = None,
) -> Array:
    """Whether each element is among the test elements, or with ``invert`` is not.

    ``assume_unique`` and ``kind`` are hints for NumPy's algorithms, which ours does not need.
    """
    if kind is not None:
        position_in(("sort", "table"), kind, "isin: kind")
    x1, x2 = unless_scalar(element), unless_scalar(test_elements)
    kinds = "".join(x.dtype.kind for x in (x1, x2) if is_array(x))
    if kinds in ("iu", "ui") and dtypes.result_type(x1, x2).kind == "f":
        # As floats, neighbouring large integers would be equal.
        a, b = as_uncommitted(x1), as_uncommitted(x2)
        found = _core.isin(a.astype(dtypes.uint64), b[b >= 0].astype(dtypes.uint64)) & (a >= 0)
    else:
        found = _core.isin(x1, x2)
    return ~found if invert else found


def unique_counts(x: ArrayLike, /) -> UniqueCounts:
    """The sorted distinct values, and how often each occurs."""
    unique = unique_all(x)
    return UniqueCounts(unique.values, unique.counts)


def unique_inverse(x: ArrayLike, /) -> UniqueInverse:
    """The sorted distinct values, and the index among them of each element."""
    unique = unique_all(x)
    return UniqueInverse(unique.values, unique.inverse_indices)
