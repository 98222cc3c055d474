"""Ops on tensor lists. Those that push and pop belong to loops, which handle them for all turns."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import tensorflow as tf

from ..._base import dtypes
from ..._plugins.formulas import checked
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer, greatest
from .._checks import require, require_equal, require_range, require_rank
from .._lists import Column, Computed, TensorList
from .._sizes import Sizes, integers, scalar
from .formulas import Sparse, add_all
from .table import dtype_for, lowers

# These cost nothing, so each program that needs one repeats it.
MAKERS = {"EmptyTensorList", "TensorListFromTensor", "TensorListReserve"}


def zeros_like(x: TensorList, sizes: Sequence[Integer]) -> TensorList:
    """The list, with zeros of those sizes for its elements."""
    g, dtype = x.size.writer, dtype_for(x.dtype)
    dims = [n if isinstance(n, int) else object() for n in sizes]
    element = Operand(g.filled(sizes, 0, dtype), dtype, dims)
    return replace(x, columns=[Column(element, 0)], is_zeros=True)


def rows_of(x: TensorList) -> Operand:
    if x.like or not x.columns:
        raise Unsupported("it reads a list of lists, or one whose elements have no shape yet")
    return x.columns[0].rows(x.length)


def shaped(g: Writer, x: TensorList, sizes: Sequence[Integer | None] | None) -> TensorList:
    """The list, whose elements must have the sizes that are given. Unset elements are zeros."""
    if sizes is None:
        return x
    if not x.columns:
        require(g, x.declared is None or len(x.declared) == len(sizes), "its ranks do not match")
        whole = [n for n in sizes if n is not None]
        return zeros_like(x, whole) if len(whole) == len(sizes) else x
    own = rows_of(x).shape[1:]
    require(g, len(own) == len(sizes), "its ranks do not match")
    require_equal(g, own, [m if n is None else n for m, n in zip(own, sizes, strict=True)])
    return x


def sizes_in(shape: Computed | None) -> list[Integer | None] | None:
    """What an op's ``element_shape`` says. It has -1 for a size or a rank that is left open."""
    if not isinstance(shape, Sizes) or shape.ndim == 0:
        return None
    return [None if isinstance(n, int) and n < 0 else n for n in integers(shape)]


def resized(g: Writer, x: TensorList, length: Integer) -> TensorList:
    if not x.columns or x.is_zeros:
        return replace(x, size=Sizes(g, length, dtypes.int64))
    rows = rows_of(x)
    rest = [0] * (rows.ndim - 1)
    padded = g.pad(rows, [0, *rest], [greatest(length - x.length, 0), *rest], 0, None)
    return x.with_rows(Operand(padded[:length], rows.dtype, [object(), *rows.dims[1:]]))


def _blank(g: Writer, dtype: tf.DType, length: Integer, shape: Operand) -> TensorList:
    sizes = sizes_in(shape)
    declared = None if sizes is None else [n is not None for n in sizes]
    return TensorList(dtype, Sizes(g, length, dtypes.int64), declared=declared)


@lowers("TensorListReserve")
def _reserve(g: Writer, shape: Operand, count: Operand, *, element_dtype: tf.DType) -> TensorList:
    require_range(g, length := scalar(count), 0)
    return shaped(g, _blank(g, element_dtype, length, shape), sizes_in(shape))


@lowers("EmptyTensorList")
def _empty(g: Writer, shape: Operand, _most: Operand, *, element_dtype: tf.DType) -> TensorList:
    return _blank(g, element_dtype, 0, shape)


@lowers("TensorListFromTensor")
def _unstack(g: Writer, x: Operand, shape: Operand, *, element_dtype: tf.DType) -> TensorList:
    require(g, x.ndim > 0, "its tensor has no axis")
    rows = Operand(x, x.dtype, x.dims)  # A tensor, even if x is Sizes.
    return shaped(g, _blank(g, element_dtype, 0, shape).with_rows(rows), sizes_in(shape))


@lowers("TensorListStack")
def _stack(g: Writer, x: TensorList, shape: Operand, *, num_elements: int) -> Term:
    if num_elements >= 0:
        require_equal(g, [x.length], [num_elements])
    return rows_of(shaped(g, x, sizes_in(shape)))


@lowers("TensorListGetItem")
def _get_item(g: Writer, x: TensorList, index: Operand, shape: Operand) -> Term:
    require_rank(g, 0, index)
    rows = rows_of(shaped(g, x, sizes_in(shape)))
    return Operand(g.take(rows, checked(g, index, x.length), 0), rows.dtype, rows.dims[1:])


@lowers("TensorListSetItem")
def _set_item(
    g: Writer, x: TensorList, index: Operand, item: Operand, *, resize_if_index_out_of_bounds: bool
) -> TensorList:
    require_rank(g, 0, index)
    x = shaped(g, x, item.shape)
    if resize_if_index_out_of_bounds:
        require(g, g.block is None, "its list may grow, and is not just appended to")
        x = resized(g, x, greatest(x.length, scalar(index) + 1))
    rows, place = rows_of(x), checked(g, index, x.length)
    written = Operand(g.put(rows, place, item, 0), rows.dtype, rows.dims)
    if x.is_zeros:
        written = Sparse(written, lambda total: g.add_at(total, place, item, 0))
    return x.with_rows(written)


@lowers("TensorListResize")
def _resize(g: Writer, x: TensorList, count: Operand) -> TensorList:
    require_range(g, length := scalar(count), 0)
    return resized(g, x, length)


lowers("TensorListLength")(lambda g, x: Sizes(g, x.length, g.result_dtype))
lowers("TensorListIdentity")(lambda g, x: x)


@lowers("TensorListElementShape")
def _element_shape(g: Writer, x: TensorList) -> Sizes:
    return Sizes(g, rows_of(x).shape[1:], g.result_dtype)


@lowers("TensorListZerosLike")
def _zeros_like(g: Writer, x: TensorList) -> TensorList:
    return zeros_like(x, rows_of(x).shape[1:]) if x.columns else x


@lowers("TensorListAddN")
def _add(g: Writer, first: TensorList, *others: TensorList) -> TensorList:
    require_equal(g, [x.length for x in others], [first.length] * len(others))
    terms = [rows_of(x) for x in (first, *others) if x.columns]
    return first.with_rows(add_all(g, *terms)) if terms else first
