"""Reductions of a compressed matrix. NumPy's functions of the same names call these methods."""

from __future__ import annotations

import operator
from typing import Literal

from .. import _core
from .._base.axes import resolve_axis
from .._base.conversion import as_uncommitted
from .._base.dtypes import DTypeLike
from .._dispatch.outputs import store
from .._ops.generated import top as ops
from .._typing import Array, Output
from ._storage import Stored


def _format_along(axis: int) -> str:
    """The format in which the entries along this axis lie together."""
    return ("csc", "csr")[resolve_axis(operator.index(axis), 2)]


class Reductions(Stored):
    def sum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """The sum of all the elements, or a dense vector of the sums along one axis."""
        data = self.data if dtype is None else self.data.astype(dtype)
        if axis is None:
            sums = data.sum()
        elif self.format == _format_along(axis):
            sums = ops.segment_reduce(data, self.indptr)
        else:
            wide = data.astype(data[:0].sum().dtype, copy=False)
            sums = _core.sum_bins(self.indices, self._pattern.width, wide)
        return store("sum", sums if dtype is None else sums.astype(dtype, copy=False), out)

    def mean(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """The mean of all the elements, or a dense vector of the means along one axis."""
        means = self.sum(axis) / (
            self.shape[0] * self.shape[1] if axis is None else self.shape[axis]
        )
        return store("mean", means if dtype is None else means.astype(dtype), out)

    def _extreme(self, name: Literal["max", "min"], axis: int | None) -> Array:
        matrix = self.asformat(None if axis is None else _format_along(axis))._merged()
        indptr, width = matrix.indptr, matrix._pattern.width
        if not width:
            raise ValueError(f"{name}: an axis of size 0 has no {name}imum")
        found, zero = ops.segment_reduce(matrix.data, indptr, name), as_uncommitted(0, self.dtype)
        has_gaps = indptr[1:] - indptr[:-1] < as_uncommitted(width)
        found = _core.where(
            has_gaps & (found < zero if name == "max" else found > zero), zero, found
        )
        return getattr(found, name)() if axis is None else found

    def max(self, axis: int | None = None, out: Output = None) -> Array:
        """The greatest element, or a dense vector of the greatest along one axis. Zeros count."""
        return store("max", self._extreme("max", axis), out)

    def min(self, axis: int | None = None, out: Output = None) -> Array:
        """The least element, or a dense vector of the least along one axis. Zeros count."""
        return store("min", self._extreme("min", axis), out)
