"""Writes a While node as a loop of a program."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import tensorflow as tf

from ..._base import dtypes
from ..._plugins.writer import Count, Integer, Operand, Term, Unsupported
from .._checks import CheckedWriter
from .._graph import LOOPS, Edge, Node
from .._lists import Column, Computed, TensorList, leaves_of
from .._ops.lists import rows_of, zeros_like
from .._ops.table import lowers
from .._sizes import Moving, Sizes
from .._translation import dims_of
from .ahead import Ahead
from .body import Body
from .collecting import find_collectors
from .counting import count_turns, find_counters, grows
from .nodes import Loop


@lowers(*LOOPS)
def _loop(g: CheckedWriter, *state: Computed, loop: Loop) -> list[Computed]:
    body = Body(g, loop.body, state)
    if body.pushes and _lengthens_a_tensor(body):
        raise Unsupported("its gradient needs a tensor whose shape changes from turn to turn")
    if _shares_a_list(body):
        raise Unsupported("an inner loop fills its list, which each turn would have to copy")
    counters = find_counters(body)
    turns = count_turns(body, counters)
    if turns is None and any(map(_changes_a_length, body.nodes)):
        # A first loop computes only what the condition needs, to learn how long the lists get.
        turns = g.count("item", _repeat(body, body.parameters_for(body.condition))[0])
    last = _repeat(body, [*body.next])[1] if turns is None else _scan(Ahead(body, counters, turns))
    return [last.get(parameter, x) for parameter, x in body.initial.items()]


def _lengthens_a_tensor(body: Body) -> bool:
    """The usual way in which a shape changes. A run finds any other, and falls back."""
    pairs = ((parameter, x.node) for parameter, x in body.next.items() if x.node)
    return any(node.op == "ConcatV2" and parameter in node.operands for parameter, node in pairs)


def _shares_a_list(body: Body) -> bool:
    return any(x.dtype == tf.variant and x.node and x.node.body for x in body.next.values())


def _changes_a_length(node: Node) -> bool:
    return grows(node) or node.op in ("TensorListPopBack", "TensorListPushBack")


def _repeat(body: Body, parameters: Sequence[Edge]) -> tuple[Term, dict[Edge, Computed]]:
    """Runs while the condition holds. Returns the number of turns, and the last values."""
    g, carries = body.writer, _Carries(body, parameters)

    def holds(values: Mapping[Edge, Computed]) -> Term:
        (x,) = body.evaluate([body.condition], values)
        if not isinstance(x, Operand) or x.ndim or x.dtype.kind != "b":
            raise Unsupported("its condition is not one bool")
        return x

    def turn(terms: list[Term]) -> list[Term]:
        after = body.evaluate(carries.following, carries.values(terms[2:]))
        goes_on = holds(dict(zip(parameters, after, strict=True)))
        return [goes_on, terms[1] + 1, *carries.terms(after)]

    first = [holds(carries.initial), g.cast(0, dtypes.int64), *carries.first]
    _, turns, *last = g.loop(turn, first)
    return turns, carries.values(last)


def _scan(ahead: Ahead) -> dict[Edge, Computed]:
    """Runs a known number of turns, and returns the last values."""
    body, collectors = ahead.body, find_collectors(ahead)
    ahead.add_rows()
    carries = _Carries(body, [x for x in body.next if x not in collectors | ahead.emptied])
    wanted = [x for collector in collectors.values() for x in collector.edges]
    stacks = _Stacks(ahead, [x for x in dict.fromkeys(wanted) if not ahead.history(x)])
    scanned = {x: ahead.histories[x] for x in ahead.scanned}
    count = len(carries.first)

    def turn(terms: list[Term]) -> list[Term]:
        values, rows = carries.values(terms[:count]), iter(terms[count:])
        for edge, history in scanned.items():
            values[edge] = history.element([_row_of(x, rows) for x in history.columns])
        after = body.evaluate([*carries.following, *stacks.edges], values)
        return [*carries.terms(after[:count]), *stacks.rows(after[count:])]

    columns = [x for history in scanned.values() for x in history.columns if not x.repeats]
    rows = [x.rows(ahead.turns) for x in columns]
    results = body.writer.loop(turn, carries.first, rows, ahead.turns, ahead.backwards)
    last = carries.values(results[:count]) | ahead.emptied | ahead.counted
    ahead.histories.update(stacks.histories(iter(results[count:])))
    for parameter, (edges, finish) in collectors.items():
        last[parameter] = finish(body.initial[parameter], *map(ahead.history, edges))
    return last


def _row_of(column: Column, rows: Iterator[Term]) -> Operand:
    x = column.data
    if column.step is None:
        return Operand(next(rows), x.dtype, x.dims[1:])
    return x if column.repeats else Moving(next(rows), x, column.step)


def _as_tensor(x: Computed) -> Operand:
    return rows_of(x) if isinstance(x, TensorList) else x


class _Carries:
    """The parameters that each turn hands to the next. A list goes as its rows."""

    def __init__(self, body: Body, parameters: Sequence[Edge]) -> None:
        self.following = [body.next[x] for x in parameters]
        self.initial = {x: _with_shape(body, x) for x in parameters}
        self.first = [*map(_as_tensor, self.initial.values())]

    def values(self, terms: Sequence[Term]) -> dict[Edge, Computed]:
        found: dict[Edge, Computed] = {}
        for (edge, x), first, term in zip(self.initial.items(), self.first, terms, strict=True):
            if isinstance(x, TensorList):
                rows = Operand(term, first.dtype, [object(), *first.dims[1:]])
                found[edge] = x.with_rows(rows)
            else:
                dims = [object() for _ in x.dims] if edge.shape.rank is None else dims_of(edge)
                found[edge] = Operand(term, first.dtype, dims)
        return found

    def terms(self, values: Sequence[Computed]) -> list[Term]:
        """What the body gives, where the parameters are to have those values next."""
        tensors = [*map(_as_tensor, values)]
        if [x.ndim for x in tensors] != [x.ndim for x in self.first]:
            raise Unsupported("a loop variable changes its rank")
        return [*tensors]


def _with_shape(body: Body, parameter: Edge) -> Computed:
    """For a list with no element yet, one turn shows their shape. Only its sizes are used."""
    x = body.initial[parameter]
    if not isinstance(x, TensorList) or x.columns:
        return x
    (after,) = body.evaluate([body.next[parameter]], body.initial)
    return zeros_like(x, _as_tensor(after).shape[1:])


class _Stacks:
    """The edges whose histories the loop makes.

    An invariant needs no stack. Nor can a size leave the body, so it goes as the shape of an empty
    row. A run in which that changes from turn to turn fails, as it must.
    """

    def __init__(self, ahead: Ahead, edges: list[Edge]) -> None:
        self.edges = edges
        self._g, self._turns = ahead.body.writer, ahead.turns
        self._outside = {id(x) for y in ahead.body.invariants.values() for x in leaves_of(y)}
        self._values: Sequence[Computed] = []

    def rows(self, values: Sequence[Computed]) -> Iterator[Term]:
        """What the body gives, where the edges have those values."""
        self._values = values
        for x in (x for value in values for x in leaves_of(value) if id(x) not in self._outside):
            if isinstance(x, Sizes):
                counts = [n for n in x.items.ravel().tolist() if isinstance(n, Count)]
                yield from (self._g.filled([0, n], False, dtypes.bool) for n in counts)
            else:
                yield x

    def histories(self, stacks: Iterator[Term]) -> Iterator[tuple[Edge, TensorList]]:
        length = Sizes(self._g, self._turns, dtypes.int64)
        for edge, value in zip(self.edges, self._values, strict=True):
            columns = [self._column(x, stacks) for x in leaves_of(value)]
            like = value if isinstance(value, TensorList) else None
            yield edge, TensorList(edge.dtype, length, columns, like)

    def _column(self, x: Operand, stacks: Iterator[Term]) -> Column:
        def size(n: Integer) -> Integer:
            return self._g.count("size", next(stacks), 2) if isinstance(n, Count) else n

        if id(x) in self._outside:
            return Column(x, 0)
        if isinstance(x, Sizes):
            return Column(Sizes(self._g, np.frompyfunc(size, 1, 1)(x.items), x.dtype), 0)
        return Column(Operand(next(stacks), x.dtype, [object(), *x.dims]))
