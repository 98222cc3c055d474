"""What a compressed matrix holds, and how it is made, converted and tidied."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np

from .. import _core
from .._base.conversion import asarray, to_numpy
from .._base.dtypes import DType, DTypeLike
from .._dispatch.fallback import needs_gradient
from .._typing import Array
from . import _conversion
from ._conversion import Shape
from ._pattern import Pattern, merge_entries, offsets_of

_Self = TypeVar("_Self", bound="Stored")
_CLASSES: dict[str, Any] = {}  # By format.


def _is_scipy(x: object) -> bool:
    return "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(x)


def issparse(x: object) -> bool:
    """Whether ``x`` is a sparse matrix of ours or of SciPy's."""
    return isinstance(x, Stored) or _is_scipy(x)


class Stored:
    """``data`` has a value for each entry of a pattern, which CSC reads with its axes swapped."""

    format: ClassVar[str]
    ndim = 2
    __array_ufunc__ = None  # So that NumPy's operators leave the call to us.
    data: Array
    _pattern: Pattern

    def __init_subclass__(cls) -> None:
        if "format" in vars(cls):
            _CLASSES.setdefault(cls.format, cls)

    def __init__(
        self,
        arg: Any,
        shape: Shape | None = None,
        dtype: DTypeLike | None = None,
        copy: bool = False,
    ) -> None:
        name = type(self).__name__
        given = None if shape is None else _conversion.as_shape(name, shape)
        data, self._pattern = self._parts_of(name, arg, given and self._swapped(*given), dtype)
        self.data = asarray(data, dtype, copy=copy or None)
        if given is not None and not _core.tracer() and given != self.shape:
            raise ValueError(f"{name}: shape is {given}, but the matrix has shape {self.shape}")

    def _parts_of(
        self, name: str, arg: Any, shape: Shape | None, dtype: DTypeLike | None
    ) -> tuple[Array, Pattern]:
        if isinstance(arg, Stored):
            same = arg.asformat(self.format)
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
            return _conversion.from_coordinates(name, asarray(arg[0], dtype), rows, columns, shape)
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

    def __array__(self, *args: Any, **options: Any) -> NoReturn:
        raise TypeError(
            f"a stitchjit {type(self).__name__} is not a dense array; call .toarray() for one, "
            "or .to_scipy() for a library that takes SciPy's sparse matrices"
        )

    def transpose(self: _Self, axes: Sequence[int] | None = None, copy: bool = False) -> _Self:
        """The transpose, in the other format. It shares ``data``, unless ``copy`` is true."""
        if axes is not None and tuple(axes) != (1, 0):
            raise ValueError(f"transpose: the axes of a sparse matrix must be (1, 0), not {axes}")
        cls: type[_Self] = _CLASSES[self._swapped("csc", "csr")[0]]
        return cls._of(self.data.copy() if copy else self.data, self._pattern)

    @property
    def T(self: _Self) -> _Self:  # noqa: N802
        return self.transpose()

    def asformat(self: _Self, format: str | None) -> _Self:
        """The matrix in the format "csr" or "csc", or for None as it is."""
        if format in (None, self.format):
            return self
        if format not in _CLASSES:
            raise ValueError(f"the formats are 'csr' and 'csc'; for {format!r}, use to_scipy()")
        pattern, order = self._pattern.transposed()
        return self._of(_core.take(self.data, order, 0), pattern).T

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

    def _chosen(self: _Self, rows: Array) -> _Self:
        """Some rows, or for CSC some columns."""
        pattern, positions = self._pattern.of_chosen_rows(rows)
        return self._of(_core.take(self.data, positions, 0), pattern)
