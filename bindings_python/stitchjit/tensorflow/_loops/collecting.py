"""Finds the parameters that only collect what the turns compute.

The loop need not carry one. It stacks the turns' values, and one op after it does the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple, cast

from ..._plugins.writer import Operand, greatest, product
from .._checks import require, require_equal
from .._graph import Edge, Node
from .._lists import Computed, TensorList
from .._ops.lists import resized, rows_of, shaped
from .._sizes import Sizes, fixed, integers
from .ahead import Ahead
from .counting import grows


class Collector(NamedTuple):
    edges: list[Edge]
    finish: Callable[..., Computed]  # From the initial value and the edges' histories.


def find_collectors(ahead: Ahead) -> dict[Edge, Collector]:
    found = {}
    for parameter, following in ahead.body.next.items():
        node = following.node
        if node and node.op in _MATCHERS and ahead.body.users[following] == [None]:
            if collector := _MATCHERS[node.op](ahead, parameter, node):
                found[parameter] = collector
    return found


def _in_turn_order(ahead: Ahead, history: TensorList) -> TensorList:
    return history.reversed() if ahead.backwards else history


def _pushed(ahead: Ahead, parameter: Edge, node: Node) -> Collector | None:
    def finish(initial: TensorList, history: TensorList) -> Computed:
        require_equal(ahead.body.writer, [initial.length], [0])
        return _in_turn_order(ahead, history)

    is_private = node.operands[0] is parameter and ahead.body.users[parameter] == [node]
    return Collector([node.operands[1]], finish) if is_private else None


def _written(ahead: Ahead, parameter: Edge, node: Node) -> Collector | None:
    """A list of which each turn sets another element. It may first read that one, or the length.

    On a match, those reads are added to ``ahead``, since the loop will not have the list.
    """
    body, g = ahead.body, ahead.body.writer
    target, position, item = node.operands
    index, initial = ahead.index(position), body.initial[parameter]
    if target is not parameter or index is None or not isinstance(initial, TensorList):
        return None
    others = [x for x in body.users[parameter] if x is not node]
    reads = [x for x in others if x and x.op == "TensorListGetItem" and x.operands[1] is position]
    lengths = [x for x in others if x and x.op == "TensorListLength"]
    if len(reads) + len(lengths) < len(others) or (reads and not initial.columns):
        return None
    if lengths and (not grows(node) or index.step != 1 or ahead.backwards):
        return None

    for read in reads:
        ahead.add(read.results[0], ahead.items(read, initial, index), scan=True)
    for length in lengths:  # If each turn appends, the length is the index.
        require_equal(g, [initial.length], [integers(index.data)])
        ahead.add(length.results[0], index, scan=True)

    def finish(initial: TensorList, history: TensorList) -> Computed:
        items = rows_of(history if index.step > 0 else history.reversed())
        old = shaped(g, initial, items.shape[1:])
        if grows(node):
            highest = integers(index.at(ahead.turns - 1) if index.step > 0 else index.data)
            old = resized(g, old, greatest(old.length, (highest + 1) * (ahead.turns > 0)))
        rows, (low, stop, step) = rows_of(old), ahead.span(index, old.length)
        new = g.slice_update(rows, [0], [low], [stop], [step], items)
        return old.with_rows(Operand(new, rows.dtype, rows.dims))

    return Collector([item], finish)


def _shortened(ahead: Ahead, parameter: Edge, node: Node) -> Collector | None:
    """The gradient of a list that grew. Each turn sets its last element, and then drops that."""
    write, length = node.operands[0].node, ahead.index(node.operands[1])
    if not write or write.op != "TensorListSetItem" or ahead.body.users[write.results[0]] != [node]:
        return None
    if length is None or length.step < 0 or not ahead.backwards:
        return None
    if (inner := _written(ahead, parameter, write)) is None:
        return None

    def finish(*given: TensorList) -> Computed:
        written = cast(TensorList, inner.finish(*given))
        return resized(ahead.body.writer, written, integers(length.data))

    return Collector(inner.edges, finish)


def _joined(ahead: Ahead, parameter: Edge, node: Node) -> Collector | None:
    """A tensor to which each turn appends another, as the gradient of an embedding does."""
    g, axis = ahead.body.writer, ahead.body.invariant(node.operands[-1])
    is_private = node.operands[:-2] == [parameter] and ahead.body.users[parameter] == [node]
    if not is_private or not isinstance(axis, Sizes):
        return None

    def finish(initial: Operand, history: TensorList) -> Computed:
        rows = rows_of(_in_turn_order(ahead, history))
        require(g, rows.ndim - 1 == initial.ndim > 0, "its ranks do not match")
        along, sizes = initial.axis(fixed(axis)), rows.shape[1:]
        sizes[along] *= ahead.turns
        whole = g.concat([initial, g.reshape(g.moveaxis(rows, [0], [along]), sizes)], along)
        return Operand(whole, initial.dtype, [object() for _ in sizes])

    return Collector([node.operands[1]], finish)


def _summed_products(ahead: Ahead, parameter: Edge, node: Node) -> Collector | None:
    """The gradient of a matrix of weights. All turns together make one large product."""
    g, products = ahead.body.writer, [x.node for x in node.operands if x is not parameter]
    if not ahead.backwards or ahead.body.users[parameter] != [node]:
        return None
    factors = [x for p in products if p and _is_outer_product(p) for x in p.operands]
    if not factors or len(factors) < 2 * len(products):
        return None

    def finish(initial: Operand, *histories: TensorList) -> Computed:
        rows = [rows_of(x) for x in histories]
        matrices = [g.reshape(x, [product(x.shape[:2]), x.size(2)]) for x in rows]
        total = sum((a.mT @ b for a, b in zip(matrices[::2], matrices[1::2], strict=True)), initial)
        return Operand(total, initial.dtype, initial.dims)

    return Collector(factors, finish)


def _is_outer_product(node: Node) -> bool:
    options = node.attributes
    return node.op == "MatMul" and options["transpose_a"] and not options["transpose_b"]


_MATCHERS = {
    "AddN": _summed_products,
    "ConcatV2": _joined,
    "TensorListPushBack": _pushed,
    "TensorListResize": _shortened,
    "TensorListSetItem": _written,
}
