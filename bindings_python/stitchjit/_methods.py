"""The methods that NumPy users expect of an array. Each is the function of the same name."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np

from . import (
    _core,
    _elementwise,
    _manipulation,
    _numpy_names,
    _products,
    _searching,
    _statistics,
    _views,
    _writing,
)
from ._conversion import astype
from ._dtypes import to_dtype
from ._outputs import check_cast
from ._typing import ArrayLike, Casting, DTypeLike, IndexMode, Integers, Output

if TYPE_CHECKING:
    from ._array import Array


class Methods(_core.ArrayBase):
    __slots__ = ()

    def _without(self, order: str = "C") -> Array:
        """This array, typed as one, once the options of NumPy's that we lack have been refused."""
        if order != "C":
            raise ValueError(f"order is {order!r}, but arrays have only row-major order, 'C'")
        return cast("Array", self)

    def astype(self, dtype: DTypeLike, *, casting: Casting = "unsafe", copy: bool = True) -> Array:
        """Convert to a dtype."""
        if casting != "unsafe":
            check_cast("astype", self._without().dtype, to_dtype(dtype), casting)
        return astype(self._without(), dtype, copy=copy)

    def copy(self, order: str = "C") -> Array:
        """An array with the same values, which assignments to this one leave alone."""
        copy = _core.copy(self._without(order=order))
        return copy if _core.is_scalar_value(self) else _core.as_container(copy)

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """The same elements in another shape: ``x.reshape(2, -1)`` or ``x.reshape((2, -1))``."""
        sizes = shape[0] if len(shape) == 1 else shape
        if copy is None and order == "C":
            return _core.reshape(self, sizes)
        return _manipulation.reshape(self._without(order), sizes, copy=copy)

    def ravel(self, order: str = "C") -> Array:
        """The elements as one vector. It is a view if they are adjacent in row-major order."""
        return _views.ravel(self._without(order=order))

    def flatten(self, order: str = "C") -> Array:
        """A copy of the elements, as one vector."""
        return _manipulation.flatten(self.copy(order))

    def transpose(self, *axes: Any) -> Array:
        """Reorder the axes, by default in reverse."""
        return _views.transpose(self._without(), axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """Swap two axes."""
        return _views.swapaxes(self._without(), axis1, axis2)

    def squeeze(self, axis: Integers | None = None) -> Array:
        """Remove some axes of size 1, by default all of them."""
        return _manipulation.squeeze(self._without(), axis)

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> Array:
        """Repeat each element."""
        return _manipulation.repeat(self._without(), repeats, axis)

    def take(
        self,
        indices: ArrayLike,
        axis: int | None = None,
        out: Output = None,
        mode: IndexMode = "raise",
    ) -> Array:
        """The elements at ``indices`` along an axis."""
        return _manipulation.take(self._without(), indices, axis, out, mode)

    def put(self, indices: ArrayLike, values: ArrayLike, mode: IndexMode = "raise") -> None:
        """Assign to some row-major positions."""
        _writing.put(self._without(), indices, values, mode)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """A diagonal."""
        return _views.diagonal(self._without(), offset, axis1, axis2)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: DTypeLike | None = None,
        out: Output = None,
    ) -> Array:
        """The sum of a diagonal."""
        return _numpy_names.trace(self._without(), offset, axis1, axis2, dtype, out)

    def fill(self, value: ArrayLike) -> None:
        """Assign one value to every element."""
        if type(value) is not float and np.ndim(value):
            raise ValueError("fill: needs one value, but got a sequence")
        self[...] = value

    def conj(self) -> Array:
        """The complex conjugate."""
        return _elementwise.conj._plain(self._without())  # Unlike the function, it keeps bools.

    conjugate = conj

    def clip(
        self,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        out: Output = None,
        **options: Any,
    ) -> Array:
        """Limit each element to the bounds that are given."""
        return _searching.clip(self._without(), min, max, out, **options)

    def round(self, decimals: int = 0, out: Output = None) -> Array:
        """Round to some decimal places."""
        return _numpy_names.round(self._without(), decimals, out)

    def dot(self, other: ArrayLike, out: Output = None) -> Array:
        """NumPy's dot product."""
        return _products.dot(self._without(), other, out)

    sum = _statistics.sum
    prod = _statistics.prod
    mean = _statistics.mean
    var = _statistics.var
    std = _statistics.std
    max = _statistics.max
    min = _statistics.min
    argmax = _statistics.argmax
    argmin = _statistics.argmin
    all = _statistics.all
    any = _statistics.any

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Running sums."""
        return _numpy_names.cumsum(self._without(), axis, dtype, out)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Running products."""
        return _numpy_names.cumprod(self._without(), axis, dtype, out)

    def sort(self, axis: int = -1, kind: str | None = None, *, stable: bool | None = None) -> None:
        """Sort in place along an axis."""
        self[...] = _core.sort(self, axis, False)

    def partition(self, kth: Integers, axis: int = -1, kind: str = "introselect") -> None:
        """Put the elements at ``kth`` in their sorted places, in place. It sorts all of them."""
        size = self.shape[_manipulation.resolve_axes(axis, self.ndim)[0]]
        if size and not all(-size <= k < size for k in _manipulation.to_tuple(kth)):
            raise ValueError(f"partition: kth is {kth}, but the axis has size {size}")
        self.sort(axis)

    def argsort(self, axis: int | None = -1, kind: str | None = None) -> Array:
        """The positions that would sort the array."""
        return _searching.argsort(self._without(), axis)

    def searchsorted(
        self, v: ArrayLike, side: Literal["left", "right"] = "left", sorter: ArrayLike | None = None
    ) -> Array:
        """Where each of ``v`` would go in this sorted vector."""
        return _searching.searchsorted(self._without(), v, side, sorter)

    def nonzero(self) -> tuple[Array, ...]:
        """The positions of the nonzero elements."""
        return _searching.nonzero(self._without())
