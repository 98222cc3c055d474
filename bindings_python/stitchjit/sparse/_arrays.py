"""Matrices in compressed sparse row form, and their transposes."""

from __future__ import annotations

import operator
from typing import Any, ClassVar, TypeVar

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_index, as_uncommitted, asarray, to_numpy, unless_scalar
from .._base.dtypes import DType, DTypeLike
from .._dispatch.fallback import needs_gradient
from .._ops.creation import arange
from .._ops.generated import top as ops
from .._ops.manipulation import broadcast_arrays
from .._typing import Array, ArrayLike
from . import _conversion
from ._conversion import Shape
from ._pattern import Pattern, keys_of, merge_entries, offsets_of, sum_each

__all__ = ["csc_array", "csr_array", "issparse"]

_Self = TypeVar("_Self", bound="_Compressed")
_SUM, _MAX = 0, 2  # Of the native embedding_bag.


def _is_scipy(x: object) -> bool:
    return type(x).__module__.startswith("scipy.sparse")


def issparse(x: object) -> bool:
    """Whether ``x`` is a sparse matrix of ours or of SciPy's."""
    return isinstance(x, _Compressed) or _is_scipy(x)


class _Compressed:
    """``data`` has a value for each entry of a pattern, which CSC reads with its axes swapped."""

    format: ClassVar[str]
    ndim = 2
    __array_ufunc__ = None  # So that NumPy's operators leave the call to us.
    data: Array
    _pattern: Pattern

    def __init__(
        self,
        arg: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
    ) -> None:
        name = type(self).__name__
        given = None if shape is None else _conversion.as_shape(name, shape)
        data, self._pattern = self._parts_of(name, arg, given and self._swapped(*given))
        self.data = asarray(data, dtype, copy=copy or None)
        if given is not None and not _core.tracer() and given != self.shape:
            raise ValueError(f"{name}: shape is {given}, but the matrix has shape {self.shape}")

    def _parts_of(self, name: str, arg: Any, shape: Shape | None) -> tuple[Array, Pattern]:
        if isinstance(arg, _Compressed):
            same = arg._converted(type(self))
            return same.data, same._pattern
        if _is_scipy(arg):
            theirs = arg.asformat(self.format)
            shape = self._swapped(*_conversion.as_shape(name, theirs.shape))
            arg = (theirs.data[: theirs.nnz], theirs.indices[: theirs.nnz], theirs.indptr)
        if isinstance(arg, tuple) and len(arg) == 3:
            return _conversion.from_compressed(name, asarray(arg[0]), arg[1], arg[2], shape)
        if isinstance(arg, tuple) and len(arg) == 2:
            if np.ndim(arg[0]) == 0:
                return _conversion.empty(self._swapped(*_conversion.as_shape(name, arg)))
            rows, columns = self._swapped(*arg[1])
            return _conversion.from_coordinates(name, asarray(arg[0]), rows, columns, shape)
        dense = asarray(arg)
        if dense.ndim != 2:
            raise ValueError(f"{name}: needs a matrix, but got an array of shape {dense.shape}")
        return _conversion.from_dense(dense if self.format == "csr" else dense.T)

    @classmethod
    def _of(cls: type[_Self], data: Array, pattern: Pattern) -> _Self:
        matrix = cls.__new__(cls)
        matrix.data, matrix._pattern = data, pattern
        return matrix

    def _with(self: _Self, data: Array) -> _Self:
        return self._of(data, self._pattern)

    def _swapped(self, first: Any, second: Any) -> tuple[Any, Any]:
        """From a row and a column to the axes of the pattern, or back."""
        return (first, second) if self.format == "csr" else (second, first)

    def _converted(self, cls: type[_Self]) -> _Self:
        if isinstance(self, cls):
            return self
        pattern, order = self._pattern.transposed()
        return cls._of(_core.take(self.data, order, 0), pattern)

    @property
    def indices(self) -> Array:
        """The column of each entry, or for CSC its row. It is read-only."""
        return self._pattern.indices

    @property
    def indptr(self) -> Array:
        """Where each row's entries begin, or for CSC each column's. It is read-only."""
        return self._pattern.indptr

    @property
    def shape(self) -> Shape:
        return self._swapped(self._pattern.height, self._pattern.width)

    @property
    def dtype(self) -> DType:
        return self.data.dtype

    @property
    def nnz(self) -> int:
        """The number of entries, including any that are zero."""
        return self.data.shape[0]

    size = nnz

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.dtype}, shape {self.shape}, {self.nnz} entries>"

    def transpose(self) -> _Compressed:
        """The transpose, in the other format. It shares ``data``."""
        return (csc_array if self.format == "csr" else csr_array)._of(self.data, self._pattern)

    T = property(transpose)

    def tocsr(self) -> csr_array:
        """The matrix in CSR form."""
        return self._converted(csr_array)

    def tocsc(self) -> csc_array:
        """The matrix in CSC form."""
        return self._converted(csc_array)

    def toarray(self) -> Array:
        """The dense matrix."""
        height, width = self._pattern.height, self._pattern.width
        dense = _core.sum_bins(self._pattern.keys(), height * width, self.data)
        return (
            dense.reshape(height, width) if self.format == "csr" else dense.reshape(height, width).T
        )

    todense = toarray

    def to_scipy(self) -> Any:
        """A copy as SciPy's array of the same format."""
        import scipy.sparse

        parts = tuple(map(to_numpy, (self.data, self.indices, self.indptr)))
        return getattr(scipy.sparse, f"{self.format}_array")(parts, self.shape)

    def copy(self: _Self) -> _Self:
        """A matrix with its own ``data``."""
        return self._with(self.data.copy())

    def astype(self: _Self, dtype: DTypeLike) -> _Self:
        """A copy with another dtype."""
        return self._with(self.data.astype(dtype))

    def conj(self: _Self) -> _Self:
        """The complex conjugate."""
        return self._with(self.data.conj())

    def _merged(self: _Self) -> _Self:
        pattern = self._pattern
        if pattern.is_canonical():
            return self
        return self._of(*merge_entries(self.data, pattern.keys(), pattern.height, pattern.width))

    def _kept(self: _Self, wanted: Array) -> _Self:
        old = self._pattern
        indptr = _core.take(offsets_of(wanted), old.indptr, 0)
        return self._of(self.data[wanted], Pattern.compact(old.indices[wanted], indptr, old.width))

    def _pruned(self: _Self) -> _Self:
        """Without the entries that are zero, unless those have gradients."""
        return self if needs_gradient(self.data) or self.data.all() else self._kept(self.data != 0)

    def sum_duplicates(self) -> None:
        """Sort each row's entries, and add up those that are in one place."""
        vars(self).update(vars(self._merged()))

    def eliminate_zeros(self) -> None:
        """Drop the entries that are zero."""
        vars(self).update(vars(self._kept(self.data != 0)))

    def _coordinates(self) -> tuple[Array, Array]:
        return self._swapped(self._pattern.rows(), self._pattern.columns())

    def nonzero(self) -> tuple[Array, Array]:
        """The rows and the columns of the entries that are not zero, row by row."""
        matrix = self.tocsr()
        kept = matrix._kept(matrix.data != 0)._pattern
        return kept.rows().astype(kept.indices.dtype), kept.indices.copy()

    def __matmul__(self, other: Any) -> Any:
        if issparse(other):
            return self.tocsr()._times_sparse(csr_array(other))
        x, matrix = as_uncommitted(other), self.tocsr()
        pattern = matrix._pattern
        if x.ndim not in (1, 2) or x.shape[0] != pattern.width:
            raise ValueError(f"matmul: dimension mismatch: {self.shape} by {x.shape}")
        op = _MAX if x.dtype is dtypes.bool is matrix.data.dtype else _SUM
        return _core.embedding_bag(x, pattern.indices, pattern.indptr, matrix.data, op)

    dot = __matmul__

    def __rmatmul__(self, other: Any) -> Any:
        if issparse(other):
            return csr_array(other) @ self
        x = as_uncommitted(other)
        if x.ndim not in (1, 2) or x.shape[-1] != self.shape[0]:
            raise ValueError(f"matmul: dimension mismatch: {x.shape} by {self.shape}")
        return (self.T @ x.T).T

    def _same_shape(self: _Self, name: str, other: Any) -> _Self:
        matrix = type(self)(other)
        if matrix.shape != self.shape:
            raise ValueError(f"{name}: inconsistent shapes {self.shape} and {matrix.shape}")
        return matrix

    def _at_pattern(self, pattern: Pattern) -> Array:
        """The elements in the places of another pattern's entries."""
        merged = self._merged()
        if merged._pattern is pattern:
            return merged.data
        keys, known = pattern.keys(), ops.concat([merged._pattern.keys(), [2**63 - 1]])
        places = _core.searchsorted(known, keys, False)
        values = ops.concat([merged.data, as_uncommitted([0], self.dtype)])
        return _core.take(values, _core.where(_core.take(known, places, 0) == keys, places, -1), 0)

    def _where(self, wanted: Array) -> Array:
        """The sum of the wanted entries of each of the pattern's rows."""
        return sum_each(_core.where(wanted, self.data, as_uncommitted(0, self.dtype)), self.indptr)

    def _at_entries(self, other: ArrayLike) -> Any:
        """The element of a dense operand, which broadcasts, that meets each entry."""
        x = unless_scalar(other)
        return _core.broadcast_to(x, self.shape)[self._coordinates()] if np.ndim(x) else x

    def __mul__(self: _Self, other: Any) -> _Self:
        if not issparse(other):
            return self._with(self.data * self._at_entries(other))
        factors = self._same_shape("multiply", other)._at_pattern(self._pattern)
        return self._with(self.data * factors)._pruned()

    __rmul__ = multiply = __mul__

    def __truediv__(self: _Self, other: ArrayLike) -> _Self:
        return self._with(self.data / self._at_entries(other))

    def __neg__(self: _Self) -> _Self:
        return self._with(-self.data)

    def __abs__(self: _Self) -> _Self:
        merged = self._merged()
        return merged._with(abs(merged.data))

    def __pow__(self: _Self, exponent: float) -> _Self:
        if np.ndim(exponent) or not exponent > 0:
            raise ValueError(f"power: a sparse result needs a positive exponent, not {exponent}")
        merged = self._merged()
        return merged._with(merged.data**exponent)

    power = __pow__

    def __add__(self, other: Any) -> Any:
        if issparse(other):
            parts = (self, self._same_shape("add", other))
            if parts[1]._pattern is self._pattern:
                return self._with(self.data + parts[1].data)._pruned()
            data = ops.concat([x.data for x in parts])
            keys = ops.concat([x._pattern.keys() for x in parts])
            return self._of(*merge_entries(data, keys, *self._swapped(*self.shape)))._pruned()
        if np.ndim(other):
            return self.toarray() + other
        if other != 0:
            raise ValueError("add: a scalar other than 0 would fill the matrix; use toarray()")
        return self.copy()

    __radd__ = __add__

    def __sub__(self, other: Any) -> Any:
        return self + -(other if issparse(other) else unless_scalar(other))

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def sum(self, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
        """The sum of all the elements, or a dense vector of the sums along one axis."""
        data = self.data if dtype is None else self.data.astype(dtype)
        if axis is None:
            return data.sum(dtype=dtype)
        if operator.index(axis) not in (-2, -1, 0, 1):
            raise np.exceptions.AxisError(axis, 2)
        if self._swapped(0, 1)[axis] == 1:
            sums = ops.segment_reduce(data, self.indptr)
        else:
            wide = data.astype(data[:0].sum().dtype, copy=False)
            sums = _core.sum_bins(self.indices, self._pattern.width, wide)
        return sums if dtype is None else sums.astype(dtype, copy=False)

    def mean(self, axis: int | None = None) -> Array:
        """The mean of all the elements, or a dense vector of the means along one axis."""
        return self.sum(axis) / (
            self.shape[0] * self.shape[1] if axis is None else self.shape[axis]
        )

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

    def _chosen(self: _Self, rows: Array) -> _Self:
        pattern, positions = self._pattern.of_chosen_rows(rows)
        return self._of(_core.take(self.data, positions, 0), pattern)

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
            return part.T._converted(type(self))._along_pattern(minor).T._converted(type(self))
        given = [as_uncommitted(as_index(x)) for x in (major, minor)]
        rows, columns = broadcast_arrays(
            *(x.nonzero()[0] if x.dtype.kind == "b" else x for x in given)
        )
        width = self._pattern.width
        if ((columns < -width) | (columns >= width)).any():
            raise IndexError(f"an index is out of range for an axis of size {width}")
        part = self._chosen(rows.ravel())
        wanted = _core.take(columns.ravel() % width, part._pattern.rows(), 0)
        elements = part._where(part.indices == wanted).reshape(rows.shape)
        return elements if elements.ndim else elements[()]


class csr_array(_Compressed):  # noqa: N801
    """A matrix in compressed sparse row form.

    Make it from ``(data, indices, indptr)``, from ``(data, (rows, columns))``, from a dense matrix,
    from another sparse matrix of ours or SciPy's, or from a shape. Entries in one place add up.
    """

    format = "csr"

    def _times_sparse(self, other: csr_array) -> csr_array:
        """Each entry scales a row of the other matrix, and the products are merged."""
        (height, depth), width = self.shape, other.shape[1]
        if depth != other.shape[0]:
            raise ValueError(f"matmul: dimension mismatch: {self.shape} by {other.shape}")
        products, positions = other._pattern.of_chosen_rows(self._pattern.columns())
        entries = products.rows()
        data = _core.take(self.data, entries, 0) * _core.take(other.data, positions, 0)
        rows = _core.take(self._pattern.rows(), entries, 0)
        keys = keys_of(rows, products.columns(), height, width)
        return self._of(*merge_entries(data, keys, height, width))._pruned()


class csc_array(_Compressed):  # noqa: N801
    """A matrix in compressed sparse column form: the transpose of a :class:`csr_array`."""

    format = "csc"
