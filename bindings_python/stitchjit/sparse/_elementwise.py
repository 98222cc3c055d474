"""Elementwise arithmetic and comparisons of compressed matrices."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_operand, is_array, unless_scalar
from .._base.dtypes import DTypeLike
from .._ops.creation import zeros
from .._typing import ArrayLike
from ._pattern import placed
from ._storage import Stored, issparse

_Self = TypeVar("_Self", bound="Elementwise")
_Operator = Callable[[Any, Any], Any]


def _difference(a: Any, b: Any) -> Any:
    return a ^ b if a.dtype is dtypes.bool is b.dtype else a - b


def _comparison(op: _Operator) -> _Operator:
    def compare(self: Elementwise, other: Any) -> Any:
        if issparse(other):
            if op(0, 0):  # The result has an entry wherever neither operand has.
                return type(self)(op(self.toarray(), self._same_shape(op, other).toarray()))
            return self._combined(op, other)
        if not is_array(other) and as_operand(other) is None:
            return NotImplemented
        x = unless_scalar(other)
        if np.ndim(x):
            return op(self.toarray(), x)
        if op(zeros((), self.dtype), x):
            return type(self)(op(self.toarray(), x))
        return self._mapped(lambda data: op(data, x))._pruned()

    return compare


def _in_place(op: _Operator) -> _Operator:
    """With a scalar this writes ``data``. Otherwise Python makes a new matrix."""

    def update(self: Elementwise, other: Any) -> Any:
        if np.ndim(other):
            return NotImplemented
        self.data = op(self.data, other)
        return self

    return update


class Elementwise(Stored):
    def _mapped(self: _Self, function: Callable[[Any], Any]) -> _Self:
        merged = self._merged()
        return merged._with(function(merged.data))

    def _same_shape(self: _Self, op: _Operator, other: Any) -> _Self:
        matrix = type(self)(other)
        if matrix.shape != self.shape:
            name = op.__name__.lstrip("_")
            raise ValueError(f"{name}: inconsistent shapes {self.shape} and {matrix.shape}")
        return matrix

    def _combined(self: _Self, op: _Operator, other: Any) -> _Self:
        """An op that gives 0 for two zeros, wherever either matrix has an entry."""
        a, b = self, self._same_shape(op, other)
        if a._pattern is not b._pattern or op not in (operator.add, _difference):
            a, b = a._merged(), b._merged()
        if a._pattern is b._pattern:
            return a._with(op(a.data, b.data))._pruned()
        pattern, first, second = a._pattern.union(b._pattern)
        count = pattern.indices.size
        data = op(placed(a.data, first, count), placed(b.data, second, count))
        return self._of(data, pattern)._pruned()

    def _stretched(self: _Self, other: tuple[int, ...]) -> _Self:
        """Broadcast against an operand of this shape."""
        matrix = self
        sizes = (1, 1, *other)[-2:]
        for format, own, size in zip(("csr", "csc"), self.shape, sizes, strict=True):
            if not _core.tracer() and own == 1 != size:
                copies = zeros(size, dtypes.int64, device=self.data.device)
                matrix = matrix.asformat(format)._chosen(copies)
        return matrix.asformat(self.format)

    def _scaled(self: _Self, op: _Operator, other: ArrayLike) -> _Self:
        """An op of each entry and the element of a dense operand that meets it."""
        x = unless_scalar(other)
        if not np.ndim(x):
            return self._with(op(self.data, x))
        a = self._stretched(x.shape)
        return a._with(op(a.data, _core.broadcast_to(x, a.shape)[a._coordinates()]))

    def __mul__(self: _Self, other: Any) -> _Self:
        if not issparse(other):
            return self._scaled(operator.mul, other)
        factors = type(self)(other)._stretched(self.shape)
        return self._stretched(other.shape)._combined(operator.mul, factors)

    __rmul__ = multiply = __mul__

    def __truediv__(self: _Self, other: ArrayLike) -> _Self:
        return self._scaled(operator.truediv, other)

    __imul__, __itruediv__ = _in_place(operator.imul), _in_place(operator.itruediv)

    def __neg__(self: _Self) -> _Self:
        return self._with(-self.data)

    def __abs__(self: _Self) -> _Self:
        return self._mapped(abs)

    def power(self: _Self, n: float, dtype: DTypeLike | None = None) -> _Self:
        """Each element to a positive power, after any conversion to ``dtype``."""
        if np.ndim(n) or not n > 0:
            raise ValueError(f"power: a sparse result needs a positive exponent, not {n}")
        return self._mapped(lambda data: (data if dtype is None else data.astype(dtype)) ** n)

    __pow__ = power

    def _summed(self, op: _Operator, other: Any) -> Any:
        if issparse(other):
            return self._combined(op, other)
        if np.ndim(other):
            return op(self.toarray(), unless_scalar(other))
        if other != 0:
            raise ValueError("adding a scalar other than 0 would fill the matrix; use toarray()")
        return self.copy()

    def __add__(self, other: Any) -> Any:
        return self._summed(operator.add, other)

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self._summed(_difference, other)

    def __rsub__(self, other: Any) -> Any:
        if issparse(other):
            return type(self)(other) - self
        return other - self.toarray() if np.ndim(other) else -self + other

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __bool__(self) -> bool:
        if self.shape != (1, 1):
            raise ValueError("the truth value of a sparse matrix is ambiguous; use its nnz")
        return bool(self.toarray())
