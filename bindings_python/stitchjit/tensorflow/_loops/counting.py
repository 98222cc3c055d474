"""Finds a loop's counters, and from those its number of turns."""

from __future__ import annotations

import functools
from collections.abc import Iterator

import tensorflow as tf

from ..._plugins.writer import Integer, Operand, greatest, least
from .._graph import Edge, Node
from .._lists import Column, Computed
from .._sizes import Sizes, integers
from .body import Body

# For each: 1 if it holds while its left side is below its right side, and 1 if also when equal.
_COMPARISONS = {"Greater": (-1, 0), "GreaterEqual": (-1, 1), "Less": (1, 0), "LessEqual": (1, 1)}
_SIGNS = {"AddV2": 1, "Sub": -1}


def find_counters(body: Body) -> dict[Edge, Column]:
    """The integer parameters, and the lengths of lists, that change by a fixed step."""
    found: dict[Edge, Column] = {}
    for parameter, following in body.next.items():
        if following.node:
            found.update(_stepped(body, parameter, following.node))
            found.update(_appended(body, parameter, following.node))
    return found


def _stepped(body: Body, parameter: Edge, node: Node) -> Iterator[tuple[Edge, Column]]:
    sign = _SIGNS.get(node.op, 0)
    if not sign or parameter not in node.operands[: 2 if sign > 0 else 1]:
        return
    step = body.invariant(node.operands[node.operands[0] is parameter])
    if isinstance(step, Sizes) and isinstance(amount := integers(step), int):
        if (first := _on_host(parameter, body.initial[parameter])) is not None:
            yield parameter, Column(first, amount * sign)


def _appended(body: Body, parameter: Edge, node: Node) -> Iterator[tuple[Edge, Column]]:
    """As in rows.write(rows.size(), x)."""
    lengths = [x.results[0] for x in body.users[parameter] if x and x.op == "TensorListLength"]
    if grows(node) and node.operands[0] is parameter and node.operands[1] in lengths:
        (first,) = body.evaluate([node.operands[1]], body.initial)
        assert isinstance(first, Sizes)
        yield from ((x, Column(first, 1)) for x in lengths)


def grows(node: Node) -> bool:
    """Whether it sets an element of a list that may grow."""
    return bool(node.attributes.get("resize_if_index_out_of_bounds"))


def count_turns(body: Body, counters: dict[Edge, Column]) -> Integer | None:
    """The number of turns, if the condition only compares counters with bounds."""

    def column(edge: Edge) -> Column | None:
        bound = _on_host(edge, body.invariant(edge))
        return counters.get(edge) if bound is None else Column(bound, 0)

    limits, waiting = [], [body.condition]
    while waiting:
        edge = waiting.pop()
        if edge.node and edge.node.op == "LogicalAnd":
            waiting += edge.node.operands
        elif edge.node and edge.node.op in _COMPARISONS:
            sign, extra = _COMPARISONS[edge.node.op]
            a, b = map(column, edge.node.operands)
            if a is None or b is None or (speed := sign * (a.step - b.step)) <= 0:
                return None
            gap = (integers(b.data) - integers(a.data)) * sign + extra
            limits.append(greatest((gap + speed - 1) // speed, 0))
        elif edge.constant is None or edge.shape.rank != 0 or not edge.constant:
            return None
    return functools.reduce(least, limits) if limits else None


def _on_host(edge: Edge, x: Computed | None) -> Sizes | None:
    """An integer as Sizes, unless an outer loop changes it."""
    if not isinstance(x, Operand) or x.ndim or x.varies or edge.dtype not in (tf.int32, tf.int64):
        return None
    return Sizes(x.writer, integers(x), x.dtype)
