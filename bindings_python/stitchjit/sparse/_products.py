"""Matrix products of a compressed matrix with dense and sparse operands."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted
from .._typing import ArrayLike
from ._elementwise import Elementwise
from ._pattern import Pattern
from ._storage import issparse

_Self = TypeVar("_Self", bound="Products")
_SUM, _MAX = 0, 2  # Of the native embedding_bag.


def _check_sizes(fit: bool, left: Any, right: Any) -> None:
    if not fit:
        raise ValueError(f"matmul: dimension mismatch: {left.shape} by {right.shape}")


class Products(Elementwise):
    def _times_sparse(self: _Self, other: _Self) -> _Self:
        """Of two CSR matrices. Each entry scales a row of the other, and those rows are merged."""
        _check_sizes(self.shape[1] == other.shape[0], self, other)
        left, right = self._pattern, other._pattern
        if left.is_diagonal():
            return other._with(_core.take(self.data, right.rows(), 0) * other.data)
        if right.is_diagonal():
            return self._with(self.data * _core.take(other.data, left.columns(), 0))
        scaled, positions = right.of_chosen_rows(left.columns())
        data = _core.take(self.data, scaled.rows(), 0) * _core.take(other.data, positions, 0)
        indptr = _core.take(scaled.indptr, left.indptr, 0)
        return self._of(data, Pattern(scaled.indices, indptr, right.width))

    def __matmul__(self, other: Any) -> Any:
        if issparse(other):
            left = self.asformat("csr")
            return left._times_sparse(type(left)(other))._merged()._pruned()
        x = as_uncommitted(other)
        _check_sizes(x.ndim in (1, 2) and x.shape[0] == self.shape[1], self, x)
        if (
            self.format == "csc"
            and x.ndim == 1
            and self.dtype.itemsize >= 4
            and self.data.device.startswith("cpu")
        ):
            # Adding each term to its row costs less than putting the data in order of rows.
            terms = self.data * _core.take(x, self._pattern.rows(), 0)
            return _core.sum_bins(self.indices, self._pattern.width, terms)
        matrix = self.asformat("csr")
        op = _MAX if x.dtype is dtypes.bool is self.dtype else _SUM
        return _core.embedding_bag(x, matrix.indices, matrix.indptr, matrix.data, op)

    def __rmatmul__(self, other: Any) -> Any:
        if issparse(other):
            return type(self)(other) @ self
        x = as_uncommitted(other)
        _check_sizes(x.ndim in (1, 2) and x.shape[-1] == self.shape[0], x, self)
        return (self.T @ x.T).T

    def dot(self, other: Any) -> Any:
        """The matrix product, or the product with a scalar."""
        return self @ other if np.ndim(other) else self * other

    def matvec(self, x: ArrayLike) -> Any:
        """``self @ x``. With this and :meth:`rmatvec`, SciPy takes the matrix as an operator."""
        return self @ x

    def rmatvec(self, x: ArrayLike) -> Any:
        """The product of the conjugate transpose and ``x``."""
        return (self.conj() if self.dtype.kind == "c" else self).T @ x
