"""StridedSlice and its gradient. An index that is a tensor stays one, so a run need not wait."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..._plugins.formulas import checked
from ..._plugins.writer import Integer, Operand, Term, Value, Writer
from .._checks import require, require_rank
from .._sizes import Moving, Sizes, fixed, strided_key, vector
from .formulas import Sparse, adjoint
from .table import lowers, ranked

WHOLE = slice(None, None, 1)


class _Window(NamedTuple):
    """A slice that moves from turn to turn, and keeps its length, as i : i + 3 does."""

    start: Term
    length: Integer


class Pick(NamedTuple):
    """Subscripts that take ``indices`` along one axis, and then apply the ``rest``."""

    axis: int
    indices: Term
    shape: list[Integer]  # Of what is taken.
    rest: tuple[Any, ...]


def first_pick(g: Writer, key: Sequence[Any], shape: Sequence[Integer]) -> Pick | None:
    """Splits off the first subscript that is a tensor or a window."""
    uses_axis = [x is not None and x is not ... for x in key]
    require(g, sum(uses_axis) <= len(shape), "it indexes too many axes")
    for i, item in enumerate(key):
        if not isinstance(item, Term | _Window):
            continue
        is_from_end = any(x is ... for x in key[:i])
        axis = len(shape) - sum(uses_axis[i:]) if is_from_end else sum(uses_axis[:i])
        before, after = shape[:axis], shape[axis + 1 :]
        if isinstance(item, Term):
            return Pick(axis, item, [*before, *after], (*key[:i], *key[i + 1 :]))
        indices = checked(g, item.start + g.iota(item.length), shape[axis])
        return Pick(axis, indices, [*before, item.length, *after], (*key[:i], WHOLE, *key[i + 1 :]))
    return None


def _key_of(
    g: Writer, begin: Operand, end: Operand, steps: Operand, masks: Mapping[str, Any]
) -> Any:
    def settled(i: int, item: Any) -> Any:
        if not isinstance(item, slice):
            return item
        bounds = item.start, item.stop
        if isinstance(begin, Moving) and isinstance(end, Moving) and item.step == 1:
            if all(isinstance(x, Term) for x in bounds) and begin.step[i] == end.step[i]:
                length = vector(end.first)[i] - vector(begin.first)[i]
                require(g, length > 0, "a slice that moves is empty")
                return _Window(item.start, length)
        start, stop = (g.count("item", x) if isinstance(x, Term) else x for x in bounds)
        return slice(start, stop, item.step)

    require_rank(g, 1, begin, end, steps)
    key = strided_key(_items_of(begin), _items_of(end), fixed(steps), masks)
    return tuple(settled(i, item) for i, item in enumerate(key))


def _items_of(x: Operand) -> Sequence[Integer | Term]:
    if isinstance(x, Moving):
        return [x[i] if x.step[i] else n for i, n in enumerate(vector(x.first))]
    if not isinstance(x, Sizes) and isinstance(count := x.dims[0], int):
        return [x[i] for i in range(count)]
    return vector(x)


def _apply(g: Writer, x: Term, key: Sequence[Any], shape: Sequence[Integer]) -> Term:
    while pick := first_pick(g, key, shape):
        x, key, shape = g.take(x, pick.indices, pick.axis), pick.rest, pick.shape
    return x[tuple(key)]


@lowers("StridedSlice")
def _slice(
    g: Writer, x: Operand, begin: Operand, end: Operand, steps: Operand, **masks: Any
) -> Term:
    return _apply(g, x, _key_of(g, begin, end, steps, masks), x.shape)


@lowers("StridedSliceGrad")
def _slice_grad(g: Writer, shape: Operand, *rest: Operand, **masks: Any) -> Term:
    begin, end, steps, grad = rest
    sizes, key = vector(shape), _key_of(g, begin, end, steps, masks)
    require_rank(g, len(sizes) + sum((x is None) - isinstance(x, Value | int) for x in key), grad)
    if (pick := first_pick(g, key, sizes)) is None:
        return ranked(g, adjoint(g, lambda x: x[key], sizes, grad), len(sizes))
    rows = adjoint(g, lambda x: _apply(g, x, pick.rest, pick.shape), pick.shape, grad)

    def add_to(total: Term) -> Term:
        return g.add_at(total, pick.indices, rows, pick.axis)

    return Sparse(ranked(g, add_to(g.filled(sizes, 0, grad.dtype)), len(sizes)), add_to)
