"""Views, and the ops that join, repeat and pad."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._base.dtypes import widened
from ..._plugins import formulas
from ..._plugins.writer import Integer, Operand, Term, Writer, greatest, least
from ..._runtime.programs import INT64_MAX
from .casts import converted
from .table import lowers

lowers("view", "_unsafe_view")(formulas.same_as("reshape"))
lowers("permute")(formulas.same_as("permute_dims"))
lowers("unsqueeze")(formulas.same_as("expand_dims"))
lowers("repeat")(formulas.same_as("tile"))
lowers("alias", "detach")(lambda g, x: x)


@lowers("transpose.int", "t")
def _transpose(g: Writer, x: Operand, a: int = 0, b: int = -1) -> Term:
    axes = list(range(x.ndim))
    if axes:
        axes[a], axes[b] = axes[b], axes[a]
    return g.permute_dims(x, axes)


@lowers("expand")
def _expand(g: Writer, x: Operand, shape: Sequence[Integer], _implicit: bool) -> Term:
    sizes = enumerate(shape, -len(shape))
    return g.broadcast_to(x, [x.size(axis) if n == -1 else n for axis, n in sizes])


@lowers("squeeze.dims")
def _squeeze(g: Writer, x: Operand, axes: Sequence[int]) -> Term:
    ones = [axis for axis in axes if x.ndim and x.dims[axis] == 1]
    return g.squeeze(x, ones) if ones else x


@lowers("select.int")
def _select(g: Writer, x: Operand, axis: int, index: Integer) -> Term:
    return x[(*[slice(None)] * x.axis(axis), index)]


def _range(axis: int, start: Any, stop: Any, step: Integer) -> list[list[Any]]:
    return [[axis], [0 if start is None else start], [INT64_MAX if stop is None else stop], [step]]


@lowers("slice.Tensor")
def _slice(g: Writer, x: Operand, axis: int, start: Any, stop: Any, step: Integer) -> Term:
    is_whole = start in (None, 0) and stop in (None, INT64_MAX, x.dims[axis]) and step == 1
    return x if is_whole else g.slice(x, *_range(axis, start, stop, step))


@lowers("slice_scatter")
def _slice_scatter(g: Writer, x: Operand, source: Operand, *window: Any) -> Term:
    return g.slice_update(x, *_range(*window), converted(g, source, x.dtype))


@lowers("select_scatter")
def _select_scatter(g: Writer, x: Operand, source: Operand, axis: int, index: Integer) -> Term:
    start, source = index % x.size(axis), converted(g, source, x.dtype)
    return g.slice_update(x, *_range(axis, start, start + 1, 1), g.expand_dims(source, axis))


@lowers("split_with_sizes")
def _split(g: Writer, x: Operand, sizes: Sequence[Integer], axis: int) -> list[Term]:
    return formulas.split(g, x, axis, sizes)


def _diagonal_places(g: Writer, x: Operand, offset: int, a: int, b: int) -> tuple[Term, Term]:
    """x with those two axes flattened into a last one, and the diagonal's positions along that."""
    a, b = x.axis(a), x.axis(b)
    row, column = max(-offset, 0), max(offset, 0)
    count = greatest(least(x.size(a) - row, x.size(b) - column), 0)
    others = [x.size(axis) for axis in range(x.ndim) if axis not in (a, b)]
    flat = g.reshape(g.moveaxis(x, [a, b], [-2, -1]), [*others, x.size(a) * x.size(b)])
    return flat, g.iota(count) * (x.size(b) + 1) + (row * x.size(b) + column)


@lowers("diagonal")
def _diagonal(g: Writer, x: Operand, offset: int, a: int, b: int) -> Term:
    return g.take(*_diagonal_places(g, x, offset, a, b), -1)


@lowers("diagonal_scatter")
def _diagonal_scatter(g: Writer, x: Operand, source: Operand, offset: int, a: int, b: int) -> Term:
    flat = g.put(*_diagonal_places(g, x, offset, a, b), converted(g, source, x.dtype), -1)
    others = [x.size(axis) for axis in range(x.ndim) if axis not in (x.axis(a), x.axis(b))]
    return g.moveaxis(g.reshape(flat, [*others, x.size(a), x.size(b)]), [-2, -1], [a, b])


@lowers("flip")
def _flip(g: Writer, x: Operand, axes: Sequence[int]) -> Term:
    return g.flip(x, axes) if x.ndim and axes else x


@lowers("cat")
def _cat(g: Writer, parts: Sequence[Operand], axis: int) -> Term:
    # An empty vector joins anything.
    kept = [converted(g, x, g.result_dtype) for x in parts if x.dims != (0,)]
    return g.concat(kept, axis) if kept else parts[0]


@lowers("constant_pad_nd")
def _pad(g: Writer, x: Operand, amounts: Sequence[Integer], value: Any) -> Term:
    """The amounts are pairs, from the last axis to the first. Negative ones cut."""
    backwards = [*amounts, *[0] * (2 * x.ndim - len(amounts))]
    before, after = backwards[-2::-2], backwards[::-2]
    cut: Term = x
    for axis, (low, high) in enumerate(zip(before, after, strict=True)):
        if not all(isinstance(n, int) and n >= 0 for n in (low, high)):
            cut = formulas.part(g, cut, axis, greatest(-low, 0), x.size(axis) - greatest(-high, 0))
    before, after = ([greatest(n, 0) for n in side] for side in (before, after))
    return g.pad(cut, before, after, 0, converted(g, value, x.dtype))


@lowers("replication_pad1d_backward", "replication_pad2d_backward", "replication_pad3d_backward")
def _replication_backward(g: Writer, grad: Operand, x: Operand, amounts: Sequence[Integer]) -> Term:
    total: Term = formulas.wide(grad)
    shape = grad.shape
    for number, before in enumerate(amounts[::2], 1):
        axis = x.ndim - number
        sources = g.clip(g.iota(shape[axis]) - before, 0, x.size(axis) - 1)
        shape[axis] = x.size(axis)
        total = g.add_at(g.filled(shape, 0, widened(x.dtype)), sources, total, axis)
    return total
