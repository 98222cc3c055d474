"""Turns ``tf.while_loop`` into a loop of a program.

A While node becomes one Loop node, together with the nodes that make its tensor lists and stack
them. Within that node a list is a tensor with a row for each element. Variables that the loop only
reads are read before it. If any part has no translation, the While node stays as it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

from .._plugins.formulas import checked
from .._plugins.writer import Integer, Operand, Term, Unsupported
from ._checks import CheckedWriter, require, require_equal, require_range, require_rank
from ._graph import OWN_OPS, Edge, Node, Phase, execute
from ._ops.table import lowers
from ._sizes import fixed, scalar
from ._translation import Translation, dims_of

_Users = Mapping[Edge, Sequence[Node | None]]  # None stands for an output of a phase.


@dataclass
class _Loop:
    inputs: list[Edge]
    before: list[Node]  # These make the lists.
    node: Node  # The While.
    after: list[Node]  # These stack the lists.
    outputs: list[Edge]
    reads: dict[Edge, Edge]  # For each read of a variable in the loop, the input with its value.

    def run(self, evaluate: Callable[..., Any], repeat: Callable[..., Any], given: Any) -> Any:
        """Compute the outputs, as tensors of TensorFlow or of a program.

        ``evaluate(nodes, values, edges)`` runs nodes, and returns the values of some edges.
        ``repeat(condition, body, state)`` runs a loop of two functions of the state.
        """
        values = dict(zip(self.inputs, given, strict=True))
        reads = {inner: values[outer] for inner, outer in self.reads.items()}
        values.update({x: None for x in self.node.operands if x.dtype == tf.resource})
        state = evaluate(self.before, values, self.node.operands)

        def function(phase: Phase) -> Callable[[Sequence[Any]], Any]:
            nodes = [x for x in phase.nodes if x.op != "ReadVariableOp"]
            return lambda state: evaluate(
                nodes, reads | dict(zip(phase.inputs, state, strict=True)), phase.outputs
            )

        last = repeat(*map(function, self.node.blocks), state)
        return evaluate(self.after, dict(zip(self.node.results, last, strict=True)), self.outputs)


def recognize_loops(phases: Sequence[Phase]) -> None:
    users: dict[Edge, list[Node | None]] = defaultdict(list)
    for phase in phases:
        for node in (*phase.nodes, None):
            for edge in node.operands if node else phase.outputs:
                users[edge].append(node)
    for phase in phases:
        for node in [x for x in phase.nodes if x.blocks]:
            try:
                _replace(node, phase, users)
            except Unsupported as reason:
                node.refusal = str(reason)


def _replace(node: Node, phase: Phase, users: _Users) -> None:
    for block in node.blocks:
        recognize_loops([block])
    reads = _reads_of(node, users)
    before, after = _lists_of(node, users)
    if any(x not in phase.nodes for x in (*before, *after)):
        raise Unsupported("its gradient uses one of its tensor lists")
    given = [x for part in (*before, node, *reads.values()) for x in part.operands]
    inputs = [*dict.fromkeys(filter(_is_tensor, given)), *(x.results[0] for x in reads.values())]
    outputs = [x for part in (node, *after) for x in part.results if _is_tensor(x)]
    loop = _Loop(inputs, before, node, after, outputs, {k: x.results[0] for k, x in reads.items()})
    whole = Node("Loop", {"loop": loop}, inputs, results=outputs)
    Translation(None).compute(whole)

    for edge in outputs:
        edge.node = whole
    position = phase.nodes.index(node)
    phase.nodes[position : position + 1] = [*reads.values(), whole]
    phase.nodes[:] = [x for x in phase.nodes if x not in before and x not in after]


def _is_tensor(edge: Edge) -> bool:
    return edge.dtype not in (tf.variant, tf.resource)


def _reads_of(node: Node, users: _Users) -> dict[Edge, Node]:
    """For each read of a variable in the loop, a node that reads it before the loop."""
    if any(x.dtype == tf.resource and users.get(x) for x in node.results):
        raise Unsupported("it gives a variable")
    body, reads = node.blocks[1], {}
    for block in node.blocks:
        for inner in (x for x in block.nodes if x.has_effect):
            handle = inner.operands[0] if inner.op == "ReadVariableOp" else None
            if handle not in block.inputs:
                raise Unsupported(f"its {inner.op} has an effect")
            position = block.inputs.index(handle)
            if body.outputs[position] is not body.inputs[position]:
                raise Unsupported("it changes which variable it reads")
            read = Node(inner.op, inner.attributes, [node.operands[position]], has_effect=True)
            read.result(inner.results[0].dtype, inner.results[0].shape)
            reads[inner.results[0]] = read
    return reads


def _lists_of(node: Node, users: _Users) -> tuple[list[Node], list[Node]]:
    """The nodes that make the loop's lists, and those that stack them. Nothing else may use one."""
    before, after = [], []
    for first, last in zip(node.operands, node.results, strict=True):
        if first.dtype != tf.variant:
            continue
        maker, takers = first.node, users.get(last, [])
        stacks = [x for x in takers if x and x.op == "TensorListStack"]
        is_made = maker and maker.op in ("TensorListFromTensor", "TensorListReserve")
        if not maker or not is_made or users[first] != [node] or len(stacks) < len(takers):
            raise Unsupported("it has a tensor list that other ops use, as a gradient's do")
        if any(x.operands[1].constant is None for x in stacks):
            raise Unsupported("the shape of its list's elements is not fixed")
        before.append(maker)
        after += stacks
    return before, after


def _run_in_tensorflow(*operands: tf.Tensor, loop: _Loop) -> Any:
    def evaluate(nodes: Sequence[Node], values: dict[Edge, Any], edges: Sequence[Edge]) -> Any:
        for node in nodes:
            results = execute(node, [values.get(x, x.constant) for x in node.operands])
            values.update(zip(node.results, results, strict=True))
        return [values.get(x, x.constant) for x in edges]

    def repeat(condition: Any, body: Any, state: Any) -> Any:
        while condition(state)[0]:
            state = body(state)
        return state

    return loop.run(evaluate, repeat, operands)


OWN_OPS["Loop"] = _run_in_tensorflow


@dataclass
class _Reserved:
    """A list that has no element yet, and so no shape."""

    length: Integer


class _Part(Translation):
    """Some of a loop's nodes, which are written to the program that has the loop."""

    def __init__(self, writer: CheckedWriter, values: dict[Edge, Any]) -> None:
        super().__init__(None)
        self.writer, self.values = writer, values

    def compute(self, node: Node) -> None:
        if node.op in _LIST_OPS:
            operands = map(self.value_of, node.operands)
            self.values[node.results[0]] = _LIST_OPS[node.op](self.writer, node, *operands)
            return
        try:
            if not all(map(_is_tensor, node.operands)):
                raise Unsupported(node.refusal)
            super().compute(node)
        except Unsupported as reason:
            raise Unsupported(f"it has a {node.op}, and {reason}") from None


def _reserve(g: CheckedWriter, _: Node, shape: Operand, length: Operand) -> Any:
    require_range(g, count := scalar(length), 0)
    return _Reserved(count)


def _get_item(g: CheckedWriter, node: Node, rows: Any, index: Operand, _: Operand) -> Operand:
    require(g, isinstance(rows, Operand), "it reads a list before it has an element")
    require_rank(g, 0, index)
    return Operand(g.take(rows, checked(g, index, rows.size(0)), 0), rows.dtype, rows.dims[1:])


def _set_item(g: CheckedWriter, node: Node, rows: Any, index: Operand, item: Operand) -> Operand:
    require(g, not node.attributes.get("resize_if_index_out_of_bounds"), "its list may grow")
    require_rank(g, 0, index)
    if isinstance(rows, _Reserved):
        zeros = g.filled([rows.length, *item.shape], 0, item.dtype)
        rows = Operand(zeros, item.dtype, [object(), *item.dims])
    require_equal(g, rows.shape[1:], item.shape)
    return _Written(g.put(rows, checked(g, index, rows.size(0)), item, 0), rows)


def _stack(g: CheckedWriter, node: Node, rows: Any, shape: Operand) -> Operand:
    require(g, isinstance(rows, Operand), "it stacks a list that has no element")
    if (count := node.attributes["num_elements"]) >= 0:
        require_equal(g, [rows.size(0)], [count])
    if isinstance(sizes := fixed(shape), list):
        known = [n if n >= 0 else own for n, own in zip(sizes, rows.shape[1:], strict=False)]
        require_equal(g, rows.shape[1:], known)
    return Operand(rows, rows.dtype, rows.dims)


class _Written(Operand):
    """A list, which remembers what it was before any element was set."""

    def __init__(self, term: Term, old: Operand) -> None:
        super().__init__(term, old.dtype, old.dims)
        self.unwritten: Operand = old.unwritten if isinstance(old, _Written) else old


_LIST_OPS: dict[str, Callable[..., Any]] = {
    "TensorListFromTensor": lambda g, node, x, shape: x,
    "TensorListGetItem": _get_item,
    "TensorListReserve": _reserve,
    "TensorListSetItem": _set_item,
    "TensorListStack": _stack,
}


@lowers("Loop")
def _translate(g: CheckedWriter, *operands: Operand, loop: _Loop) -> Any:
    body_block = loop.node.blocks[1]
    pairs = zip(body_block.inputs, body_block.outputs, strict=True)
    carried = [i for i, (first, last) in enumerate(pairs) if first is not last]

    def evaluate(nodes: Sequence[Node], values: dict[Edge, Any], edges: Sequence[Edge]) -> Any:
        part = _Part(g, values)
        for node in nodes:
            part.compute(node)
        return [part.value_of(x) for x in edges]

    def repeat(condition: Any, body: Any, state: list[Any]) -> Any:
        def holds(state: Sequence[Any]) -> Operand:
            (x,) = condition(state)
            require(g, x.ndim == 0 and x.dtype.kind == "b", "its condition is not one bool")
            return x  # type: ignore[no-any-return]

        def with_carries(terms: Sequence[Term]) -> list[Any]:
            new = list(state)
            for i, term in zip(carried, terms, strict=True):
                edge = body_block.inputs[i]
                dims = dims_of(edge) if _is_tensor(edge) else state[i].dims
                new[i] = Operand(term, state[i].dtype, dims)
            return new

        def turn(arguments: Sequence[Term]) -> list[Term]:
            after = body(with_carries(arguments[1:]))
            return [holds(after), *(after[i] for i in carried)]

        # A turn before the loop, of which only sizes are used, shows the shapes of new lists.
        if any(isinstance(state[i], _Reserved) for i in carried):
            for i, x in enumerate(body(state)):
                if isinstance(state[i], _Reserved) and isinstance(x, _Written):
                    state[i] = x.unwritten
        require(
            g, all(isinstance(state[i], Operand) for i in carried), "it swaps lists or variables"
        )
        return with_carries(g.loop([holds(state), *(state[i] for i in carried)], turn)[1:])

    # Sizes become a tensor when an op first uses them, which must not be in the body.
    _ = [x.number for x in operands]
    with g.in_loop():
        return loop.run(evaluate, repeat, operands)
