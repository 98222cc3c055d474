"""The methods that NumPy users expect of an array. Each is the function of the same name.

NumPy's functions call these with ``out=None``, so they take it, and nothing else there.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, cast

from . import _core, _elementwise, _manipulation, _numpy_names, _products, _searching, _statistics
from ._conversion import astype
from ._typing import ArrayLike, DTypeLike, Integers

if TYPE_CHECKING:
    from ._array import Array


class Methods(_core.ArrayBase):
    __slots__ = ()

    def _without(self, out: None = None, order: str = "C") -> Array:
        """This array, typed as one, once the options of NumPy's that we lack have been refused."""
        if out is not None:
            raise TypeError("out= is not supported; assign the result instead: out[...] = result")
        if order != "C":
            raise ValueError(f"order is {order!r}, but arrays have only row-major order, 'C'")
        return cast("Array", self)

    def astype(self, dtype: DTypeLike, *, copy: bool = True) -> Array:
        """Convert to a dtype."""
        return astype(self._without(), dtype, copy=copy)

    def copy(self, order: str = "C") -> Array:
        """An array with the same values, which assignments to this one leave alone."""
        return _core.copy(self._without(order=order))

    def reshape(self, *shape: Any, order: str = "C", copy: bool | None = None) -> Array:
        """The same elements in another shape: ``x.reshape(2, -1)`` or ``x.reshape((2, -1))``."""
        x = self.copy(order) if copy or order != "C" else self
        return _core.reshape(x, shape[0] if len(shape) == 1 else shape)

    def ravel(self, order: str = "C") -> Array:
        """The elements as one vector."""
        return _manipulation.flatten(self._without(order=order))

    def flatten(self, order: str = "C") -> Array:
        """The elements as one vector."""
        return self.copy(order).ravel()

    def transpose(self, *axes: Any) -> Array:
        """Reorder the axes, by default in reverse."""
        return _numpy_names.transpose(self._without(), axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self, axis1: int, axis2: int) -> Array:
        """Swap two axes."""
        return _numpy_names.swapaxes(self._without(), axis1, axis2)

    def squeeze(self, axis: Integers | None = None) -> Array:
        """Remove some axes of size 1, by default all of them."""
        return _manipulation.squeeze(self._without(), axis)

    def repeat(self, repeats: ArrayLike, axis: int | None = None) -> Array:
        """Repeat each element."""
        return _manipulation.repeat(self._without(), repeats, axis)

    def take(self, indices: ArrayLike, axis: int | None = None, out: None = None) -> Array:
        """The elements at ``indices`` along an axis."""
        return _manipulation.take(self._without(out), indices, axis)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """A diagonal."""
        return _numpy_names.diagonal(self._without(), offset, axis1, axis2)

    def trace(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """The sum of a diagonal."""
        return _numpy_names.trace(self._without(), offset, axis1, axis2)

    def fill(self, value: ArrayLike) -> None:
        """Assign one value to every element."""
        self[...] = value

    def conj(self) -> Array:
        """The complex conjugate."""
        return _elementwise.conj(self._without())

    conjugate = conj

    def clip(
        self, min: ArrayLike | None = None, max: ArrayLike | None = None, out: None = None
    ) -> Array:
        """Limit each element to the bounds that are given."""
        return _searching.clip(self._without(out), min, max)

    def round(self, decimals: int = 0, out: None = None) -> Array:
        """Round to some decimal places."""
        return _numpy_names.round(self._without(out), decimals)

    def dot(self, other: ArrayLike) -> Array:
        """NumPy's dot product."""
        return _products.dot(self._without(), other)

    def sum(
        self,
        axis: Integers | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Array:
        """The sum over some axes."""
        if dtype is None and out is None:  # Each Python call costs as much as recording.
            return _core.sum(self, axis, 0, keepdims)
        return _statistics.sum(self._without(out), axis, dtype, keepdims=keepdims)

    def prod(
        self,
        axis: Integers | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Array:
        """The product over some axes."""
        return _statistics.prod(self._without(out), axis, dtype, keepdims=keepdims)

    def mean(
        self,
        axis: Integers | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        keepdims: bool = False,
    ) -> Array:
        """The mean over some axes."""
        return _statistics.mean(self._without(out), axis, dtype, keepdims=keepdims)

    def var(
        self,
        axis: Integers | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Array:
        """The variance over some axes."""
        return _statistics.var(self._without(out), axis, dtype, ddof=ddof, keepdims=keepdims)

    def std(
        self,
        axis: Integers | None = None,
        dtype: DTypeLike | None = None,
        out: None = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> Array:
        """The standard deviation over some axes."""
        return _statistics.std(self._without(out), axis, dtype, ddof=ddof, keepdims=keepdims)

    def max(self, axis: Integers | None = None, out: None = None, keepdims: bool = False) -> Array:
        """The greatest element over some axes."""
        return _core.max(self._without(out), axis, keepdims)

    def min(self, axis: Integers | None = None, out: None = None, keepdims: bool = False) -> Array:
        """The least element over some axes."""
        return _core.min(self._without(out), axis, keepdims)

    def argmax(self, axis: int | None = None, out: None = None, keepdims: bool = False) -> Array:
        """The first position of the greatest element."""
        return _core.argmax(self._without(out), axis, keepdims)

    def argmin(self, axis: int | None = None, out: None = None, keepdims: bool = False) -> Array:
        """The first position of the least element."""
        return _core.argmin(self._without(out), axis, keepdims)

    def all(self, axis: Integers | None = None, out: None = None, keepdims: bool = False) -> Array:
        """Whether every element over some axes is nonzero."""
        return _core.all(self._without(out), axis, keepdims)

    def any(self, axis: Integers | None = None, out: None = None, keepdims: bool = False) -> Array:
        """Whether some element over some axes is nonzero."""
        return _core.any(self._without(out), axis, keepdims)

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Array:
        """Running sums."""
        return _numpy_names.cumsum(self._without(out), axis, dtype)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: None = None
    ) -> Array:
        """Running products."""
        return _numpy_names.cumprod(self._without(out), axis, dtype)

    def sort(self, axis: int = -1, kind: str | None = None) -> None:
        """Sort in place along an axis."""
        _core.assign(self, _core.sort(self, axis, False))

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
