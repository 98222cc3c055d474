"""Where a compressed matrix has its entries. This module speaks of rows, as for CSR."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar

from .. import _core
from .._base import dtypes
from .._ops.creation import arange, full
from .._ops.generated import top as ops
from .._typing import Array

_Result = TypeVar("_Result")


def _remembered(compute: Callable[[Pattern], _Result]) -> Callable[[Pattern], _Result]:
    """Compute a method's result once. A trace's arrays must not outlive it, and are not kept."""

    @functools.wraps(compute)
    def method(self: Pattern) -> _Result:
        result: _Result
        if compute.__name__ in self._known:
            result = self._known[compute.__name__]
        else:
            result = compute(self)
            if not _core.tracer():
                self._known[compute.__name__] = result
        return result

    return method


def offsets_of(lengths: Array) -> Array:
    return ops.cumulative_sum(lengths, include_initial=True)


def segment_ids(offsets: Array, count: int) -> Array:
    """For each of ``count`` positions, the number of the segment that holds it."""
    return ops.cumulative_sum(_core.sum_bins(offsets[1:], count + 1, None))[:-1]


class Pattern:
    """Row i has entries in the columns ``indices[indptr[i] : indptr[i + 1]]``.

    A pattern never changes, so matrices share it, and share what has been worked out from it.
    """

    def __init__(self, indices: Array, indptr: Array, width: int) -> None:
        self.indices, self.indptr = (_core.as_read_only(_core.copy(x)) for x in (indices, indptr))
        self.height, self.width = indptr.shape[0] - 1, width
        self._known: dict[str, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Pattern, (self.indices, self.indptr, self.width)

    @classmethod
    def of_rows(cls, rows: Array, columns: Array, height: int, width: int) -> Pattern:
        """The pattern of entries that are in order of their rows."""
        return cls.compact(columns, offsets_of(_core.sum_bins(rows, height, None)), width)

    @classmethod
    def compact(cls, indices: Array, indptr: Array, width: int) -> Pattern:
        """With indices of 32 bits if they fit, since a product is bound by reading them."""
        fits = _core.tracer() is None and max(indices.size, width) < 2**31
        dtype = dtypes.int32 if fits else dtypes.int64
        return cls(indices.astype(dtype, copy=False), indptr.astype(dtype, copy=False), width)

    @_remembered
    def rows(self) -> Array:
        """The row of each entry. It fails if ``indptr`` is bad."""
        count = self.indices.shape[0]
        ones = full(count, 1, dtypes.int64, device=self.indices.device)
        ids = segment_ids(offsets_of(ops.segment_reduce(ones, self.indptr)), count)
        return ids.astype(dtypes.int32) if _core.tracer() is None and self.height < 2**31 else ids

    def columns(self) -> Array:
        """The column of each entry. It fails if one is out of range."""
        places = arange(self.width, device=self.indices.device)
        return _core.embedding(self.indices, places[:, None])[:, 0]

    def keys(self) -> Array:
        """The position of each entry in the flattened matrix."""
        return keys_of(self.rows(), self.columns(), self.height, self.width)

    @_remembered
    def is_canonical(self) -> bool:
        """Whether each row's columns are known to rise, so that no two entries are in one place."""
        return not _core.tracer() and bool(((keys := self.keys())[1:] > keys[:-1]).all())

    @_remembered
    def is_diagonal(self) -> bool:
        """Whether the entries are known to be just the whole diagonal of a square."""
        if _core.tracer() or not self.height == self.width == self.indices.size:
            return False
        steps = arange(self.height + 1, device=self.indices.device)
        return bool((self.indptr == steps).all() & (self.indices == steps[:-1]).all())

    @_remembered
    def longest_row(self) -> int:
        return int((self.indptr[1:] - self.indptr[:-1]).max(initial=0))

    @_remembered
    def transposed(self) -> tuple[Pattern, Array]:
        """The pattern of the transpose, and the position here of each of its entries."""
        order = ops.argsort(self.indices)
        indptr = offsets_of(_core.sum_bins(self.indices, self.width, None))
        pattern = Pattern.compact(_core.take(self.rows(), order, 0), indptr, self.height)
        return pattern, order.astype(pattern.indptr.dtype, copy=False)

    def of_chosen_rows(self, rows: Array) -> tuple[Pattern, Array]:
        """The pattern of some rows, and the position here of each of its entries. It waits."""
        starts = _core.take(self.indptr[:-1], rows, 0)
        indptr = offsets_of(_core.take(self.indptr[1:], rows, 0) - starts)
        count = int(indptr[-1])
        shifts = _core.take(starts - indptr[:-1], segment_ids(indptr, count), 0)
        positions = arange(count, device=indptr.device) + shifts
        return Pattern.compact(
            _core.take(self.indices, positions, 0), indptr, self.width
        ), positions

    def _search(self, other: Pattern) -> tuple[Array, Array]:
        """Where each entry of another pattern belongs among these, and whether it is missing."""
        rows, columns = other.rows(), other.indices
        place, end = (
            _core.take(x, rows, 0).astype(dtypes.int64) for x in (self.indptr[:-1], self.indptr[1:])
        )
        indices = ops.concat([self.indices, self.indptr[:1]])  # The last place is readable too.
        for bit in reversed(range(self.longest_row().bit_length())):
            probe = place + (2**bit - 1)
            is_inside = probe < end
            is_less = _core.take(indices, _core.where(is_inside, probe, end), 0) < columns
            place = _core.where(is_inside & is_less, probe + 1, place)
        return place, (place == end) | (_core.take(indices, place, 0) != columns)

    def union(self, other: Pattern) -> tuple[Pattern, Array, Array]:
        """The union of two canonical patterns, and the positions in it of each one's entries."""
        if self.longest_row() > other.longest_row():
            pattern, second, first = other.union(self)
            return pattern, first, second
        places, is_new = self._search(other)
        new_before, size = offsets_of(is_new), self.indices.size
        shifts = ops.cumulative_sum(_core.sum_bins(places, size + 1, is_new.astype(dtypes.int64)))
        first, second = arange(size, device=places.device) + shifts[:-1], places + new_before[:-1]
        count = size + int(new_before[-1])
        indices = placed(self.indices, first, count) | placed(other.indices, second, count)
        indptr = self.indptr + _core.take(new_before, other.indptr, 0)
        return Pattern.compact(indices, indptr, self.width), first, second


def placed(values: Array, positions: Array, count: int) -> Array:
    """A vector of ``count`` zeros, but for the values at their positions."""
    return _core.sum_bins(positions, count, values)


def keys_of(rows: Array, columns: Array, height: int, width: int) -> Array:
    if _core.tracer() is None and height * width >= 2**63:
        raise ValueError(f"a matrix of shape {(height, width)} has too many elements to number")
    return rows.astype(dtypes.int64, copy=False) * width + columns.astype(dtypes.int64, copy=False)


def sum_each(data: Array, offsets: Array) -> Array:
    """The sum of each segment, in the dtype of the data."""
    return ops.segment_reduce(data, offsets).astype(data.dtype, copy=False)


def merge_entries(data: Array, keys: Array, height: int, width: int) -> tuple[Array, Pattern]:
    """Sort entries by their keys, and add up those that are in one place. It waits for the keys."""
    order = ops.argsort(keys)
    keys = _core.take(keys, order, 0)
    edge = full(1, True, device=keys.device)
    bounds = [edge, keys[1:] != keys[:-1], edge] if keys.size else [edge]
    (offsets,) = ops.nonzero(ops.concat(bounds))
    keys = _core.take(keys, offsets[:-1], 0)
    rows = keys // max(width, 1)
    pattern = Pattern.of_rows(rows, keys - rows * width, height, width)
    return sum_each(_core.take(data, order, 0), offsets), pattern
