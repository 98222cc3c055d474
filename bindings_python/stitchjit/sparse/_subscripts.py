"""Parts of a compressed matrix: elements, rows, columns and diagonals."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._base.conversion import as_index, as_uncommitted
from .._ops.creation import arange
from .._ops.manipulation import broadcast_arrays
from .._typing import Array
from ._pattern import sum_each
from ._storage import Stored

_Self = TypeVar("_Self", bound="Subscripts")
_INTEGERS = (int, np.integer)


def _check_range(is_outside: object, size: int) -> None:
    if is_outside:
        raise IndexError(f"an index is out of range for an axis of size {size}")


class Subscripts(Stored):
    def nonzero(self) -> tuple[Array, Array]:
        """The rows and the columns of the entries that are not zero, row by row."""
        matrix = self.asformat("csr")
        kept = matrix._kept(matrix.data != 0)._pattern
        return kept.rows().astype(kept.indices.dtype), kept.indices.copy()

    def _where(self, wanted: Array) -> Array:
        """The sum of the wanted entries of each of the pattern's rows."""
        return sum_each(_core.where(wanted, self.data, as_uncommitted(0, self.dtype)), self.indptr)

    def diagonal(self, k: int = 0) -> Array:
        """The elements at ``[i, i + k]``."""
        (rows, columns), (height, width) = self._coordinates(), self.shape
        first = max(self._swapped(-k, k)[0], 0)
        count = max(min(height + min(k, 0), width - max(k, 0)), 0)
        return self._where(columns - k == rows)[first : first + count]

    def _along_pattern(self: _Self, subscript: Any) -> _Self:
        """Some rows, or for CSC some columns."""
        if isinstance(subscript, slice) and subscript == slice(None):
            return self.copy()
        chosen = arange(self._pattern.height, device=self.data.device)[subscript]
        if chosen.ndim != 1:
            raise IndexError("a sparse result has two axes; for one row, use matrix[[i]]")
        return self._chosen(chosen)

    def _element(self, row: int, column: int) -> Array:
        height, width = self._pattern.height, self._pattern.width
        _check_range(not -height <= row < height, height)
        _check_range(not -width <= column < width, width)
        row %= height
        entries = slice(*self.indptr[row : row + 2].tolist())
        found = self.data[entries][self.indices[entries] == column % width]
        return found.sum().astype(self.dtype, copy=False)

    def __iter__(self: _Self) -> Iterator[_Self]:
        """Each row, as a matrix of one row."""
        matrix = self.asformat("csr")
        return (matrix[i : i + 1] for i in range(self.shape[0]))

    def __getitem__(self, key: Any) -> Any:
        """Dense elements for two integers or arrays of them, and otherwise a sparse part."""
        items = key if isinstance(key, tuple) else (key, slice(None))
        if len(items) != 2:
            raise IndexError(f"a matrix takes two subscripts, but got {len(items)}")
        major, minor = self._swapped(*items)
        if isinstance(major, slice) or isinstance(minor, slice):
            part = self._along_pattern(major)
            if isinstance(minor, slice) and minor == slice(None):
                return part
            return part.T.asformat(self.format)._along_pattern(minor).T.asformat(self.format)
        if isinstance(major, _INTEGERS) and isinstance(minor, _INTEGERS) and not _core.tracer():
            return self._element(int(major), int(minor))
        given = [as_uncommitted(as_index(x)) for x in (major, minor)]
        rows, columns = broadcast_arrays(
            *(x.nonzero()[0] if x.dtype.kind == "b" else x for x in given)
        )
        width = self._pattern.width
        _check_range(((columns < -width) | (columns >= width)).any(), width)
        part = self._chosen(rows.ravel())
        wanted = _core.take(columns.ravel() % width, part._pattern.rows(), 0)
        elements = part._where(part.indices == wanted).reshape(rows.shape)
        return elements if elements.ndim else elements[()]
