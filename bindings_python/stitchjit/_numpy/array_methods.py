"""The methods that NumPy users expect of an array. Most call the function of that name."""

# Each ``self`` is an Array, which mypy objects to in a base class of Array.
# mypy: disable-error-code="misc"

from __future__ import annotations

import operator
from typing import Any, Literal, cast

import numpy as np

from .. import _core, _elementwise
from .._base.conversion import astype, in_order, resolve_order, with_layout_of
from .._base.dtypes import DTypeLike, to_dtype
from .._base.publishing import with_shortcut
from .._dispatch.delegation import delegating
from .._dispatch.outputs import check_cast
from .._ops import manipulation, products, searching
from .._ops.generated import top as ops
from .._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from . import find, functions, views, writing


class ArrayMethods(_core.ArrayBase):
    __slots__ = ()

    @with_shortcut
    def astype(
        self: Array,
        dtype: DTypeLike,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
    ) -> Array:
        """Convert to a dtype."""
        if order != "K":
            letter = resolve_order(order, self, "K")
            return in_order(self.astype(dtype, casting=casting, copy=copy), letter)
        if casting != "unsafe":
            check_cast("astype", self.dtype, to_dtype(dtype), casting)
        if (target := to_dtype(dtype)) is not self.dtype and self.ndim and copy:
            return _core.astype(self, target._code)
        return astype(self, target, copy=copy)

    @with_shortcut
    def copy(self: Array, order: Order = "C") -> Array:
        """An array with the same values, which later writes to this array do not change."""
        copy = _core.copy(self)
        if order != "C":
            letter = resolve_order(order, self)
            copy = with_layout_of(self, copy) if letter == "K" else in_order(copy, letter)
        return copy if _core.is_scalar_value(self) else _core.as_container(copy)

    @with_shortcut
    def reshape(self: Array, *shape: Any, order: Order = "C", copy: bool | None = None) -> Array:
        """The same elements in another shape: ``x.reshape(2, -1)`` or ``x.reshape((2, -1))``."""
        sizes = shape[0] if len(shape) == 1 else shape
        if copy is None and order == "C":
            return _core.reshape(self, sizes)
        return ops.reshape(self, sizes, order, copy=copy)

    @with_shortcut
    def ravel(self: Array, order: Order = "C") -> Array:
        """The elements as one vector. It is a view if they are adjacent in that order."""
        return views.ravel(self, order)

    def flatten(self: Array, order: Order = "C") -> Array:
        """A copy of the elements, as one vector."""
        return self.copy().ravel() if order == "C" else views.ravel(self, order).copy()

    @with_shortcut
    def transpose(self: Array, *axes: Any) -> Array:
        """Reorder the axes, by default in reverse."""
        return views.transpose(self, axes[0] if len(axes) == 1 else axes or None)

    def swapaxes(self: Array, axis1: int, axis2: int) -> Array:
        """Swap two axes."""
        return views.swapaxes(self, axis1, axis2)

    def squeeze(self: Array, axis: Integers | None = None) -> Array:
        """Remove some axes of size 1, by default all of them."""
        return manipulation.squeeze(self, axis)

    def repeat(self: Array, repeats: ArrayLike, axis: int | None = None) -> Array:
        """Repeat each element."""
        return manipulation.repeat(self, repeats, axis)

    def take(
        self: Array,
        indices: ArrayLike,
        axis: int | None = None,
        out: Output = None,
        mode: IndexMode = "raise",
    ) -> Array:
        """The elements at ``indices`` along an axis."""
        return ops.take(self, indices, axis, out, mode)

    def put(self: Array, indices: ArrayLike, values: ArrayLike, mode: IndexMode = "raise") -> None:
        """Assign to some row-major positions."""
        writing.put(self, indices, values, mode)

    def diagonal(self: Array, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
        """A diagonal."""
        return views.diagonal(self, offset, axis1, axis2)

    def trace(
        self: Array,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: DTypeLike | None = None,
        out: Output = None,
    ) -> Array:
        """The sum of a diagonal."""
        return functions.trace(self, offset, axis1, axis2, dtype, out)

    def fill(self: Array, value: ArrayLike) -> None:
        """Assign one value to every element."""
        if type(value) is not float and np.ndim(value):
            raise ValueError("fill: needs one value, but got a sequence")
        self[...] = value

    def conj(self: Array) -> Array:
        """The complex conjugate."""
        return _elementwise.conj._plain(self)  # The function would cast bools to int8.

    conjugate = conj

    def clip(
        self: Array,
        min: ArrayLike | None = None,
        max: ArrayLike | None = None,
        out: Output = None,
        **options: Any,
    ) -> Array:
        """Limit each element to the bounds that are given."""
        return searching.clip(self, min, max, out, **options)

    def round(self: Array, decimals: int = 0, out: Output = None) -> Array:
        """Round to some decimal places."""
        return functions.round(self, decimals, out)

    @with_shortcut
    def dot(self: Array, other: ArrayLike, out: Output = None) -> Array:
        """NumPy's dot product."""
        return products.dot(self, other, out)

    sum = ops.sum
    prod = ops.prod
    mean = ops.mean
    var = delegating(ops.var)
    std = delegating(ops.std)
    max = ops.max
    min = ops.min
    argmax = ops.argmax
    argmin = ops.argmin
    all = ops.all
    any = ops.any

    def cumsum(
        self: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Running sums."""
        return functions.cumsum(self, axis, dtype, out)

    def cumprod(
        self: Array, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Running products."""
        return functions.cumprod(self, axis, dtype, out)

    def sort(
        self: Array,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sort in place along an axis."""
        self[...] = ops.sort(self, operator.index(axis), kind, order)

    def argsort(
        self: Array,
        axis: int | None = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> Array:
        """The positions that would sort the array."""
        return ops.argsort(self, axis, kind, order)

    def partition(
        self: Array, kth: Integers, axis: int = -1, kind: str = "introselect", order: None = None
    ) -> None:
        """Put the elements at ``kth`` in their sorted places, in place."""
        self[...] = find("partition")(self, kth, operator.index(axis), kind, order)

    def argpartition(
        self: Array,
        kth: Integers,
        axis: int | None = -1,
        kind: str = "introselect",
        order: None = None,
    ) -> Array:
        """The positions that would partition the array."""
        return cast("Array", find("argpartition")(self, kth, axis, kind, order))

    def choose(self: Array, *choices: Any, out: Output = None, mode: IndexMode = "raise") -> Array:
        """For each index in this array, the element of that choice."""
        listed = choices[0] if len(choices) == 1 else choices
        return cast("Array", find("choose")(self, listed, out, mode))

    def compress(
        self: Array, condition: ArrayLike, axis: int | None = None, out: Output = None
    ) -> Array:
        """The slices along an axis for which the condition holds."""
        return cast("Array", find("compress")(condition, self, axis, out))

    def searchsorted(
        self: Array,
        v: ArrayLike,
        side: Literal["left", "right"] = "left",
        sorter: ArrayLike | None = None,
    ) -> Array:
        """Where each of ``v`` would go in this sorted vector."""
        return searching.searchsorted(self, v, side, sorter)

    def nonzero(self: Array) -> tuple[Array, ...]:
        """The positions of the nonzero elements."""
        return ops.nonzero(self)
