"""Tensor lists, which hold a ``TensorArray``, and the values that a loop keeps for its gradient.

In a program a list is a tensor with a row for each element. If the elements are all equal, as a
loop's weights are, or count up or down, as its index does, only the first one is stored.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import tensorflow as tf

from .._base import dtypes
from .._plugins.writer import Integer, Operand
from ._sizes import Sizes, integers


@dataclass(frozen=True)
class Column:
    """One tensor for each element of a list."""

    data: Operand  # The rows, or if there is a step, the first tensor.
    step: Any = None  # What each tensor adds to the one before: 0, or for Sizes any integers.

    @property
    def repeats(self) -> bool:
        return self.step is not None and not np.any(self.step)

    def rows(self, length: Integer) -> Operand:
        x, g = self.data, self.data.writer
        if self.step is None:
            return x
        if self.repeats:
            rows = g.broadcast_to(x, [length, *x.shape])
        else:
            numbers = g.astype(g.iota(length), x.dtype)[(..., *[None] * x.ndim)]
            rows = x + numbers * Sizes(g, self.step, x.dtype)
        return Operand(rows, x.dtype, [length if isinstance(length, int) else object(), *x.dims])

    def at(self, position: Integer) -> Sizes:
        """One tensor of a column of Sizes that has a step."""
        g, first = self.data.writer, np.array(integers(self.data), object)
        return Sizes(g, first + np.array(self.step, object) * position, self.data.dtype)

    def reversed(self, length: Integer) -> Column:
        x = self.data
        if self.step is None:
            return Column(Operand(x.writer.flip(x, [0]), x.dtype, x.dims))
        return self if self.repeats else Column(self.at(length - 1), -self.step)


@dataclass(frozen=True)
class TensorList:
    """A list of tensors has one column, or none until the shape of its elements is known.

    An outer loop keeps a list of its inner loop's lists. That has a column for each of their
    leaves, and ``like`` is one of them. Between programs, the leaves are arrays.
    """

    dtype: tf.DType  # Of the elements.
    size: Operand  # The length, as Sizes.
    columns: Sequence[Column] = ()
    like: TensorList | None = None
    declared: Sequence[bool] | None = None  # For each axis of an element, if it has a stated size.
    is_zeros: bool = False

    @classmethod
    def of(cls, dtype: tf.DType, column: Column, length: Integer) -> TensorList:
        return cls(dtype, Sizes(column.data.writer, length, dtypes.int64), [column])

    @property
    def length(self) -> Integer:
        length: Integer = integers(self.size)
        return length

    @property
    def leaves(self) -> list[Operand]:
        return [self.size, *(x.data for x in self.columns)]

    def with_leaves(self, leaves: Iterable[Any]) -> TensorList:
        size, *data = leaves
        columns = [Column(x, old.step) for x, old in zip(data, self.columns, strict=True)]
        return replace(self, size=size, columns=columns)

    def with_rows(self, rows: Operand) -> TensorList:
        size = Sizes(rows.writer, rows.size(0), dtypes.int64)
        return replace(self, size=size, columns=[Column(rows)], is_zeros=False)

    def element(self, parts: Sequence[Operand]) -> Computed:
        """The element that has those tensors in the columns."""
        return self.like.with_leaves(parts) if self.like else parts[0]

    def reversed(self) -> TensorList:
        return replace(self, columns=[x.reversed(self.length) for x in self.columns])


Computed = Operand | TensorList


def leaves_of(x: Computed) -> list[Operand]:
    return x.leaves if isinstance(x, TensorList) else [x]


def as_variant(x: TensorList) -> tf.Tensor:
    """TensorFlow's form of a list whose leaves are its tensors."""
    length = int(x.size)
    if not x.columns:
        return tf.raw_ops.TensorListReserve(
            element_shape=-1, num_elements=length, element_dtype=x.dtype
        )
    rows, *others = (_tensorflow_rows(column.data, column.step, length) for column in x.columns)
    if x.like:
        items = [x.like.with_leaves(y[i] for y in (rows, *others)) for i in range(length)]
        rows = tf.stack([*map(as_variant, items)]) if items else tf.zeros([0], tf.variant)
    shape: Any = rows.shape[1:].as_list()
    if length:  # TensorFlow must accept the same elements as for the original list.
        stated = x.declared
        shape = (
            -1 if stated is None else [n if k else -1 for n, k in zip(shape, stated, strict=True)]
        )
    return tf.raw_ops.TensorListFromTensor(tensor=rows, element_shape=tf.constant(shape, tf.int32))


def _tensorflow_rows(data: tf.Tensor, step: Any, length: int) -> tf.Tensor:
    if step is None:
        return data
    if np.any(step):
        return data + np.multiply.outer(np.arange(length), step).astype(data.dtype.name)
    return tf.broadcast_to(data, [length, *data.shape])
