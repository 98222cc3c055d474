"""Gathers and scatters."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._base import dtypes
from ..._base.dtypes import widened
from ..._plugins import formulas
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer, product
from .casts import converted
from .table import lowers


def _subscript(index: Operand | None) -> Any:
    if index is None:
        return slice(None)
    return index.to(dtypes.bool) if index.dtype is dtypes.uint8 else index


@lowers("index.Tensor", "_unsafe_index.Tensor")
def _index(g: Writer, x: Operand, indices: Sequence[Operand | None]) -> Term:
    return x[tuple(map(_subscript, indices))]


@lowers("index_put", "_unsafe_index_put")
def _index_put(
    g: Writer, x: Operand, indices: Sequence[Operand | None], values: Operand, adds: bool
) -> Term:
    op, key = "add_at" if adds else "put", tuple(map(_subscript, indices))
    given = [(axis, index) for axis, index in enumerate(key) if isinstance(index, Operand)]
    # The values may have more axes than their target, if those have size 1.
    spare = next((axis for axis, size in enumerate(values.dims) if size != 1), values.ndim)
    update = g.reshape(values, values.shape[spare:])
    if len(given) == 1:
        axis, index = given[0]
        if index.dtype is not dtypes.bool:
            return g.call(op, x, index, update, axis)
        if spare == values.ndim:
            mask = g.reshape(index, [*index.shape, *[1] * (x.ndim - axis - index.ndim)])
            return g.where(mask, x + update if adds else update, x)
    count = product(x.shape)
    places = g.reshape(g.iota(count), x.shape)[key]
    return g.reshape(g.call(op, g.reshape(x, [count]), places, update, 0), x.shape)


def _checked(g: Writer, x: Operand, axis: int, index: Operand) -> Operand:
    return Operand(formulas.checked(g, index, x.size(x.axis(axis))), dtypes.int64, index.dims)


@lowers("index_select")
def _index_select(g: Writer, x: Operand, axis: int, index: Operand) -> Term:
    return g.take(x, g.reshape(_checked(g, x, axis, index), index.shape or [1]), x.axis(axis))


@lowers("embedding")
def _embedding(g: Writer, weight: Operand, indices: Operand, *_: Any) -> Term:
    return g.embedding(indices, weight)


@lowers("embedding_dense_backward")
def _embedding_backward(
    g: Writer, grad: Operand, indices: Operand, rows: Integer, padding: Integer, by_frequency: bool
) -> Term:
    terms: Term = wide(grad)
    dtype = widened(grad.dtype)
    if by_frequency:
        counts = g.add_at(g.filled([rows], 0, dtype), indices, g.tensor(1), 0)
        terms = terms / g.take(counts, indices, 0)[..., None]
    if padding != -1:
        terms = g.where(g.equal(indices, padding)[..., None], 0, terms)
    return g.add_at(g.filled([rows, grad.size(-1)], 0, dtype), indices, terms, 0)


def _corner(x: Operand, index: Operand, skipped: int | None) -> list[list[Any]] | None:
    """The ranges of x that have the index's sizes, or None if that is all of x."""
    if x.ndim != index.ndim:
        raise Unsupported("its index has another rank")
    axes = [a for a in range(x.ndim) if a != skipped and x.dims[a] != index.dims[a]]
    return [axes, [0] * len(axes), [index.size(a) for a in axes], [1] * len(axes)] if axes else None


def _cut(g: Writer, x: Operand, index: Operand, skipped: int | None = None) -> Term:
    ranges = _corner(x, index, skipped)
    return x if ranges is None else g.slice(x, *ranges)


def _changed(
    g: Writer, x: Operand, axis: int, index: Operand, change: Callable[[Term], Term]
) -> Term:
    """x, with the part that the index reaches changed."""
    ranges = _corner(x, index, x.axis(axis))
    return change(x) if ranges is None else g.slice_update(x, *ranges, change(g.slice(x, *ranges)))


@lowers("gather")
def _gather(g: Writer, x: Operand, axis: int, index: Operand, _sparse: bool) -> Term:
    return g.take_along_axis(_cut(g, x, index, x.axis(axis)), _checked(g, x, axis, index), axis)


@lowers("scatter.src", "scatter.value")
def _scatter(g: Writer, x: Operand, axis: int, index: Operand, source: Any) -> Term:
    index = _checked(g, x, axis, index)
    is_many = isinstance(source, Operand) and source.ndim > 0
    values = _cut(g, source, index) if is_many else converted(g, source, x.dtype)
    return _changed(g, x, axis, index, lambda y: g.put_along_axis(y, index, values, axis))


@lowers("scatter_add", "scatter_reduce.two")
def _scatter_reduce(
    g: Writer, x: Operand, axis: int, index: Operand, source: Operand, *how: Any
) -> Term:
    kind, with_own = how or ("sum", True)
    if kind == "prod" or x.dtype is dtypes.bool:
        raise Unsupported("it multiplies, or takes bools")
    x, source, index = wide(x), wide(source), _checked(g, x, axis, index)
    values = _cut(g, source, index)

    def added(y: Term) -> Term:
        start = y if with_own else g.put_along_axis(y, index, g.tensor(0), axis)
        sums = g.add_along_axis(start, index, values, axis)
        if kind == "sum":
            return sums
        zeros = g.astype(g.zeros_like(y), dtypes.int64)
        counts = g.add_along_axis(zeros, index, g.tensor(1), axis) + int(with_own)
        divisor = g.cast(g.maximum(counts, 1), x.dtype)
        return sums / divisor if x.dtype.kind == "f" else sums // divisor

    def extreme(y: Term) -> Term:
        # The last write wins, so the values go in rising order of merit. NaN sorts last.
        inverse = "negative" if x.dtype.kind == "f" else "bitwise_invert"
        order = g.argsort(values if kind == "amax" else g.call(inverse, values), axis, False)
        best = g.put_along_axis(
            y, *(g.take_along_axis(z, order, axis) for z in (index, values)), axis
        )
        return g.call("maximum" if kind == "amax" else "minimum", y, best) if with_own else best

    return _changed(g, x, axis, index, extreme if kind in ("amax", "amin") else added)


@lowers("masked_scatter")
def _masked_scatter(g: Writer, x: Operand, mask: Operand, source: Operand) -> Term:
    if x.ndim < mask.ndim or any(
        m not in (1, n) for m, n in zip(mask.dims[::-1], x.dims[::-1], strict=False)
    ):
        raise Unsupported("its mask is larger than its tensor")
    count = product(x.shape)
    chosen = g.reshape(g.broadcast_to(mask, x.shape), [count])
    # Unmasked positions take a spare first element, so that the source may be empty.
    places = g.where(chosen, g.cumulative_sum(chosen, 0, dtypes.int64, False), 0)
    flat = g.concat([g.filled([1], 0, x.dtype), g.reshape(source, [product(source.shape)])], 0)
    return g.reshape(g.where(chosen, g.take(flat, places, 0), g.reshape(x, [count])), x.shape)


@lowers("nonzero")
def _nonzero(g: Writer, x: Operand) -> Term:
    vector = x if x.ndim else g.reshape(x, [1])
    positions = g.stack(g.results(max(x.ndim, 1), "nonzero", vector), 1)
    return positions if x.ndim else formulas.part(g, positions, 1, 0, 0)
