"""Embedding bags, and their gradients."""

from __future__ import annotations

import math
from typing import Any

from ..._base import dtypes
from ..._base.dtypes import widened
from ..._plugins.formulas import part, wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from .table import lowers

_SUM, _MEAN, _MAX = range(3)  # PyTorch's modes.
_SEGMENT_SUM, _SEGMENT_MAX, _SEGMENT_MIN = 0, 2, 3


def _bag_of_each(g: Writer, indices: Operand, offsets: Term) -> Term:
    count = indices.size(0)
    begins = g.sum_bins(part(g, offsets, 0, 1), count + 1, None)
    return g.cumulative_sum(part(g, begins, 0, 0, count), 0, dtypes.int64, False)


def _spread(g: Writer, by_bag: Term, grad: Operand, indices: Operand, offsets: Operand) -> Term:
    """The row of each index's bag. Any offset beyond the bags of ``grad`` is ignored."""
    return g.take(by_bag, _bag_of_each(g, indices, part(g, offsets, 0, 0, grad.size(0))), 0)


def _greatest(
    g: Writer, table: Operand, indices: Operand, offsets: Term, is_kept: Term
) -> tuple[Term, Term]:
    """Each bag's maximum, and the first index to reach it. Only a bag's first row can give NaN."""
    count = indices.size(0)

    def first_index(chosen: Term, positions: Term) -> Term:
        first = g.segment_reduce(g.where(chosen, positions, count), offsets, _SEGMENT_MIN, 0)
        return g.take(indices, g.minimum(first, count - 1), 0)

    rows = g.embedding(indices, table)
    numbers = g.where(is_kept[:, None] & g.equal(rows, rows), rows, -math.inf)
    most = g.segment_reduce(numbers, offsets, _SEGMENT_MAX, 0)
    wins = is_kept[:, None] & g.equal(rows, g.take(most, _bag_of_each(g, indices, offsets), 0))
    firsts = first_index(is_kept, g.iota(count))
    is_nan = g.isnan(g.embedding(firsts, table))
    winners = first_index(wins, g.iota(count)[:, None])
    return g.where(is_nan, math.nan, most), g.where(is_nan, firsts[:, None], winners)


@lowers("_embedding_bag", "_embedding_bag_forward_only")
def _embedding_bag(
    g: Writer,
    weight: Operand,
    indices: Operand,
    starts: Operand,
    _by_frequency: bool,
    mode: int,
    _sparse: bool,
    scales: Operand | None,
    has_end: bool,
    padding: int,
) -> list[Term]:
    """The bags, and what a backward pass may need: each index's bag, their sizes, the winners."""
    if indices.ndim != 1 or 0 in (*indices.dims, *starts.dims):
        raise Unsupported("it has no vector of indices, or no bags")
    table, end = wide(weight), g.filled([1], indices.size(0), starts.dtype)
    offsets = g.concat([part(g, starts, 0, 0, -1) if has_end else starts, end], 0)
    is_kept, is_on_cpu = g.not_equal(indices, padding), (g.device or "").startswith("cpu")
    if padding < 0:
        sizes = part(g, offsets, 0, 1) - part(g, offsets, 0, 0, -1)
    else:
        sizes = g.segment_reduce(is_kept, offsets, _SEGMENT_SUM, 0)
    _, bag_dims, size_dims, winner_dims = g.result_dims
    all_sizes = sizes
    if has_end and size_dims == starts.dims:
        all_sizes = g.concat([sizes, g.filled([1], 0, dtypes.int64)], 0)
    winners = g.filled([0], 0, dtypes.int64) if winner_dims == (0,) else g.zeros_like(sizes)
    if mode == _MAX:
        found = _greatest(g, table, indices, offsets, is_kept)
        bags, winners = (g.where((sizes > 0)[:, None], x, 0) for x in found)
    elif padding < 0 and has_end and weight.dtype is not dtypes.float64 and is_on_cpu:
        # Only here does PyTorch leave the indices after the last offset out of the last bag.
        spare = g.embedding_bag(table, indices, g.concat([starts, end], 0), scales, _SEGMENT_SUM)
        bags = part(g, spare, 0, 0, -1)
    elif padding < 0:
        bags = g.embedding_bag(table, indices, offsets, scales, _SEGMENT_SUM)
    else:
        rows = g.embedding(indices, table)
        rows = rows if scales is None else scales[:, None] * rows
        bags = g.segment_reduce(g.where(is_kept[:, None], rows, 0), offsets, _SEGMENT_SUM, 0)
    if mode == _MEAN:
        bags = bags / g.cast(g.maximum(sizes, 1), table.dtype)[:, None]
    owners = g.iota(0) if bag_dims == (0,) else _bag_of_each(g, indices, offsets)
    return [bags, owners, all_sizes, winners]


@lowers("_embedding_bag_backward")
def _embedding_bag_backward(
    g: Writer,
    grad: Operand,
    indices: Operand,
    offsets: Operand,
    _owners: Operand,
    sizes: Operand,
    winners: Operand,
    rows: Integer,
    by_frequency: bool,
    mode: int,
    sparse: bool,
    scales: Operand | None,
    padding: int,
) -> Term:
    if by_frequency or sparse:
        raise Unsupported("it scales by frequency, or gives a sparse gradient")
    dtype = widened(grad.dtype)
    zeros = g.filled([rows, grad.size(1)], 0, dtype)
    terms: Term = wide(grad)
    counts = part(g, sizes, 0, 0, grad.size(0))[:, None]
    if mode == _MAX:
        return g.add_along_axis(zeros, winners, g.where(counts > 0, terms, 0), 0)
    if mode == _MEAN:
        terms = terms / g.cast(g.maximum(counts, 1), dtype)
    terms = _spread(g, terms, grad, indices, offsets)
    terms = terms if scales is None else scales[:, None] * terms
    if padding >= 0:
        terms = g.where(g.equal(indices, padding)[:, None], 0, terms)
    return g.add_at(zeros, indices, terms, 0)


@lowers("_embedding_bag_per_sample_weights_backward")
def _scales_backward(
    g: Writer, grad: Operand, weight: Operand, indices: Operand, offsets: Operand, *others: Any
) -> Term:
    spread = _spread(g, wide(grad), grad, indices, offsets)
    products = g.total(spread * g.embedding(indices, wide(weight)), [1])
    return g.where(g.equal(indices, others[-1]), 0, products)
