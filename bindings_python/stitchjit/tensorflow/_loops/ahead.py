"""Computes, before a loop, the values of all turns that do not depend on what a turn computes.

These are counters, popped values, rows that a counter picks, and those rows' products with weights.
So a recurrent layer multiplies all of its input at once.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping

import numpy as np

from ..._base import dtypes
from ..._plugins.formulas import checked
from ..._plugins.writer import Integer, Operand, Term
from .._checks import require, require_equal
from .._graph import Edge, Node
from .._lists import Column, Computed, TensorList
from .._ops.lists import rows_of, shaped, sizes_in
from .._ops.subscripts import WHOLE, first_pick
from .._sizes import SIZE_OPS, Sizes, fixed, integers, strided_key
from .body import Body

_LINEAR_OPS = {"AddV2", "Cast", "Pack", "Sub"}
# The body reads these ops' results from their histories. It computes the others again, for free.
_SCANNED_OPS = {"MatMul", "Pack", "TensorListGetItem"}
# How much more memory the products of all turns may take than their rows. A loop that pushes keeps
# such values anyway.
_MAX_GROWTH = 8


class Ahead:
    """A *history* is a list of the values that an edge has, one for each turn.

    A loop that pops lists runs ``backwards``: in all of its histories, the first turn comes last.
    """

    def __init__(self, body: Body, counters: dict[Edge, Column], turns: Integer) -> None:
        self.body, self.turns = body, turns
        self.histories: dict[Edge, TensorList] = {}
        self.scanned: list[Edge] = []  # The body reads these from their histories.
        # The values after the loop, of the counters and of the lists that it pops.
        self.counted = {edge: counter.at(turns) for edge, counter in counters.items()}
        self.emptied: dict[Edge, TensorList] = {}
        pops = [x for x in body.nodes if x.op == "TensorListPopBack" and self._pops_one(x)]
        self.backwards = bool(pops)
        for edge, counter in counters.items():
            self.counted[edge].require_fit()
            self.add(edge, counter.reversed(turns) if pops else counter, scan=edge not in body.next)
        body.add_invariants(dict(filter(None, map(self._pop, pops))))
        self._apply(dict.fromkeys(_LINEAR_OPS, _linear))

    def add(self, edge: Edge, column: Column, *, scan: bool = False) -> None:
        self.histories[edge] = TensorList.of(edge.dtype, column, self.turns)
        if scan:
            self.scanned.append(edge)

    def add_rows(self) -> None:
        """Add the rows that counters pick, and their products."""
        self._apply(_ROW_RULES)

    def history(self, edge: Edge) -> TensorList | None:
        value = self.body.invariant(edge)
        if isinstance(value, Operand):
            return TensorList.of(edge.dtype, Column(value, 0), self.turns)
        return self.histories.get(edge)

    def column(self, edge: Edge) -> Column | None:
        found = self.history(edge)
        return found.columns[0] if found and not found.like else None

    def index(self, edge: Edge) -> Column | None:
        """The column of an integer that counts up or down."""
        found = self.column(edge)
        is_index = found and found.step is not None and not found.repeats and found.data.ndim == 0
        return found if is_index else None

    def span(self, index: Column, length: Integer) -> tuple[Integer, Integer, int]:
        """The slice of a list that an index visits, from its lowest position. It must fit."""
        step = abs(int(index.step))
        low = integers(index.data if index.step > 0 else index.at(self.turns - 1))
        stop = low + self.turns * step
        require(self.body.writer, (low > -1) * (stop - step < length), "an index is out of range")
        return low, stop, step

    def items(self, node: Node, source: TensorList, index: Column) -> Column:
        """What a TensorListGetItem reads in each turn, given its list and its index."""
        g, shape = self.body.writer, node.operands[2]
        rows = rows_of(shaped(g, source, sizes_in(self.body.invariant(shape))))
        column = Column(_stacked(rows[slice(*self.span(index, source.length))], rows, 0))
        return column if index.step > 0 else column.reversed(self.turns)

    def _pops_one(self, node: Node) -> bool:
        parameter, rest = node.operands[0], node.results[0]
        users = self.body.users
        is_private = users[parameter] == [node] and users[rest] == [None]
        return is_private and self.body.next.get(parameter) is rest

    def _pop(self, node: Node) -> tuple[Edge, Computed] | None:
        """Returns the popped edge and its value, if that is an invariant."""
        g, parameter, edge = self.body.writer, node.operands[0], node.results[1]
        source = self.body.initial[parameter]
        assert isinstance(source, TensorList)
        require(g, bool(source.columns), "it pops a list that has no element")
        require_equal(g, [source.length], [self.turns])
        self.emptied[parameter] = TensorList(source.dtype, Sizes(g, 0, dtypes.int64))
        if all(x.repeats for x in source.columns):
            return edge, source.element([x.data for x in source.columns])
        self.histories[edge] = source
        self.scanned.append(edge)
        return None

    def _apply(self, rules: Mapping[str, Callable[[Ahead, Node], Column | None]]) -> None:
        for node in self.body.nodes:
            edge = node.results[0]
            if node.op in rules and edge not in self.histories and edge not in self.body.invariants:
                if column := rules[node.op](self, node):
                    self.add(edge, column, scan=node.op in _SCANNED_OPS)


def _stacked(rows: Term, source: Operand, axis: int) -> Operand:
    """Rows that were picked along an axis of the source, which is now their first."""
    return Operand(rows, source.dtype, [object(), *source.dims[:axis], *source.dims[axis + 1 :]])


def _linear(ahead: Ahead, node: Node) -> Column | None:
    """A linear op maps the first values to the first value, and the steps to the step."""
    columns = [x for x in map(ahead.column, node.operands) if x and isinstance(x.data, Sizes)]
    if len(columns) < len(node.operands):
        return None
    firsts = {edge: x.data for edge, x in zip(node.operands, columns, strict=True)}
    (first,) = ahead.body.evaluate(node.results, firsts)
    if not isinstance(first, Sizes):
        return None
    g = ahead.body.writer
    steps = [
        Sizes(g, np.broadcast_to(x.step, np.shape(integers(x.data))), first.dtype) for x in columns
    ]
    column = Column(first, np.array(SIZE_OPS[node.op](node.attributes, *steps), np.int64))
    column.at(ahead.turns - 1).require_fit()
    return column


def _list_items(ahead: Ahead, node: Node) -> Column | None:
    source, index = ahead.body.invariant(node.operands[0]), ahead.index(node.operands[1])
    return ahead.items(node, source, index) if index and isinstance(source, TensorList) else None


def _taken(ahead: Ahead, x: Operand, positions: Term, axis: int) -> Column:
    g = ahead.body.writer
    return Column(_stacked(g.moveaxis(g.take(x, positions, axis), [axis], [0]), x, axis))


def _gathered(ahead: Ahead, node: Node) -> Column | None:
    x, _, axis = map(ahead.body.invariant, node.operands)
    index = ahead.index(node.operands[1])
    if not isinstance(x, Operand) or not isinstance(axis, Sizes) or index is None:
        return None
    if node.attributes["batch_dims"] or fixed(axis) not in range(x.ndim):
        return None
    along = fixed(axis)
    return _taken(ahead, x, checked(x.writer, index.rows(ahead.turns), x.size(along)), along)


def _subscripted(ahead: Ahead, node: Node) -> Column | None:
    """Such as x[:, i]."""
    x, _, _, steps = map(ahead.body.invariant, node.operands)
    begin = ahead.column(node.operands[1])
    if not isinstance(x, Operand) or not isinstance(steps, Sizes) or begin is None:
        return None
    if begin.step is None or begin.data.dims != steps.dims or steps.ndim != 1:
        return None
    rows = begin.rows(ahead.turns)
    starts = [rows[:, i] for i in range(len(steps.items))]
    key = strided_key(starts, starts, fixed(steps), node.attributes)
    pick = first_pick(x.writer, key, x.shape)
    if pick is None or any(item not in (WHOLE, ...) for item in pick.rest):
        return None
    return _taken(ahead, x, pick.indices, pick.axis)


def _masked(ahead: Ahead, node: Node) -> Column | None:
    """A row times an invariant, as in dropout."""
    a, b = map(ahead.column, node.operands)
    for rows, mask in (a, b), (b, a):
        if rows and mask and rows.step is None and mask.repeats and mask.data.ndim < rows.data.ndim:
            x = rows.data
            return Column(Operand(x * mask.data, x.dtype, [object() for _ in x.dims]))
    return None


def _multiplied(ahead: Ahead, node: Node) -> Column | None:
    rows, weights = map(ahead.column, node.operands)
    if rows is None or rows.step is not None or node.attributes["transpose_a"]:
        return None
    if weights is None or not weights.repeats or (rows.data.ndim, weights.data.ndim) != (3, 2):
        return None
    x, w, is_transposed = rows.data, weights.data, node.attributes["transpose_b"]
    depth, width = w.dims[::-1] if is_transposed else w.dims
    is_small = isinstance(depth, int) and isinstance(width, int) and width <= _MAX_GROWTH * depth
    if not is_small and not ahead.body.pushes:
        return None
    return Column(Operand(x @ (w.mT if is_transposed else w), x.dtype, [*x.dims[:2], width]))


_ROW_RULES = {
    "GatherV2": _gathered,
    "MatMul": _multiplied,
    "Mul": _masked,
    "StridedSlice": _subscripted,
    "TensorListGetItem": _list_items,
}
