"""A TensorFlow graph as one list of nodes, with calls inlined and constants folded."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import tensorflow as tf

from . import _private

LOOPS = "StatelessWhile", "While"

_MAX_FOLDED = 1024  # Elements. A larger value is better fused than stored.
_CALLS = {"PartitionedCall", "StatefulPartitionedCall"}
_IDENTITIES = {"Identity", "IdentityN", "NoOp", "PreventGradient", "Snapshot", "StopGradient"}


@dataclass(eq=False)
class Edge:
    """A tensor. One that has no node is an input or a constant."""

    dtype: tf.DType
    shape: tf.TensorShape
    node: Node | None = None
    constant: tf.Tensor | None = None
    holds: tf.TensorSpec | None = (
        None  # Of a variable's handle. A called function's graph lacks it.
    )


@dataclass(eq=False)
class Node:
    op: str
    attributes: dict[str, Any]
    operands: list[Edge]
    has_effect: bool = False  # Nodes with effects always run, in their original order.
    results: list[Edge] = field(default_factory=list)
    body: Phase | None = None  # Of a loop. It gives the next state, and then the condition.
    refusal: str | None = None  # If set, TensorFlow runs it, for this reason.

    def result(self, dtype: tf.DType, shape: tf.TensorShape) -> Edge:
        """Add a result, and return it."""
        self.results.append(Edge(dtype, shape, self))
        return self.results[-1]


@dataclass
class Phase:
    """A function, or its gradient, whose nodes also use the function's edges."""

    inputs: list[Edge]
    nodes: list[Node]
    outputs: list[Edge]


def constant(value: Any, dtype: tf.DType | None = None) -> Edge:
    tensor = tf.convert_to_tensor(value, dtype)
    return Edge(tensor.dtype, tensor.shape, constant=tensor)


def slice_for(
    edges: Iterable[Edge], nodes: Sequence[Node], known: Container[Edge] = ()
) -> list[Node]:
    """Those of the nodes that lead to the edges, other than by way of a known edge."""
    wanted, kept = set(edges), []
    for node in reversed(nodes):
        if any(x in wanted and x not in known for x in node.results):
            wanted.update(node.operands)
            kept.append(node)
    return kept[::-1]


class Importer:
    def __init__(self) -> None:
        self._edges: dict[Any, Edge] = {}  # By a reference to the graph's tensor.
        self._nodes: list[Node] = []

    def phase(self, graph: tf.Graph) -> Phase:
        """What the graph captures from an earlier phase is not among the inputs."""
        for outer, inner in graph.captures:
            if outer.ref() in self._edges:
                self._edges[inner.ref()] = self._edges[outer.ref()]
            elif inner.ref() not in {x.ref() for x in graph.inputs}:
                self._edges[inner.ref()] = constant(outer)
        given = [x for x in graph.inputs if x.ref() not in self._edges]
        inputs = [Edge(x.dtype, x.shape) for x in given]
        self._nodes = []
        outputs = self._inline(graph, given, inputs)
        return Phase(inputs, self._nodes, outputs)

    def _inline(
        self, graph: tf.Graph, parameters: Sequence[tf.Tensor], arguments: Sequence[Edge]
    ) -> list[Edge]:
        self._bind(parameters, arguments)
        # The ops are in order, except for the operands that a gradient has added to a loop.
        waiting = graph.get_operations()[::-1]
        while waiting:
            op = waiting.pop()
            if missing := [x.op for x in op.inputs if x.ref() not in self._edges]:
                waiting += [op, *missing]
            elif not op.outputs or op.outputs[0].ref() not in self._edges:
                self._bind(op.outputs, self._import(op, [self._edges[x.ref()] for x in op.inputs]))
        return [self._edges[x.ref()] for x in graph.outputs]

    def _bind(self, tensors: Sequence[tf.Tensor], edges: Sequence[Edge]) -> None:
        for tensor, edge in zip(tensors, edges, strict=True):
            if edge.shape.is_compatible_with(tensor.shape):
                edge.shape = edge.shape.merge_with(tensor.shape)
            if edge.dtype == tf.resource and edge.holds is None:
                edge.holds = _private.variable_spec(tensor)
            self._edges[tensor.ref()] = edge

    def _import(self, op: tf.Operation, operands: list[Edge]) -> list[Edge]:
        if op.type in _IDENTITIES:
            return operands
        if op.type == "Const":
            return [constant(tf.make_ndarray(op.get_attr("value")), op.outputs[0].dtype)]
        if op.type in _CALLS:
            body = _private.called_graph(op, [x.shape for x in operands])
            return self._inline(body, body.inputs, operands)
        if op.type in ("Shape", "ShapeN"):
            return [self._shape(x, op.outputs[0].dtype) for x in operands]
        if op.type == "Rank" and operands[0].shape.rank is not None:
            return [constant(operands[0].shape.rank, op.outputs[0].dtype)]
        if op.type == "Size" and operands[0].shape.rank is not None:
            return [self._size(operands[0], op.outputs[0].dtype)]
        held = operands[0].holds if operands else None
        if op.type == "VariableShape" and held and held.shape.is_fully_defined():
            return [constant(held.shape.as_list(), op.outputs[0].dtype)]
        if op.type == "Reshape" and (summed := _unbroadcast_by(operands[0])):
            node = Node("SumToShape", {}, [summed, operands[1]])
        else:
            node = Node(op.type, _private.attributes(op), operands, op.op_def.is_stateful)
        for x in op.outputs:
            node.result(x.dtype, held.shape if held and op.type == "ReadVariableOp" else x.shape)
        return self._loop(node, op) if op.type in LOOPS else self._append(node)

    def _loop(self, node: Node, op: tf.Operation) -> list[Edge]:
        """Where the body passes a value on unchanged, the loop's operand stands for its result."""
        (condition, body), inner = _private.loop_graphs(op), Importer()
        inputs, count = [Edge(x.dtype, x.shape) for x in body.inputs], len(node.operands)
        for parameter, operand in zip(inputs, node.operands, strict=False):
            parameter.holds = operand.holds
        outputs = inner._inline(body, body.inputs, inputs)[:count]
        outputs += inner._inline(condition, condition.inputs, inputs)
        node.body = Phase(inputs[:count], inner._nodes, outputs)
        self._nodes.append(node)
        ends = zip(inputs, outputs, node.operands, node.results, strict=False)
        return [first if before is after else last for before, after, first, last in ends]

    def _shape(self, x: Edge, dtype: tf.DType) -> Edge:
        if x.shape.is_fully_defined():
            return constant(x.shape.as_list(), dtype)
        node = Node("Shape", {"T": x.dtype, "out_type": dtype}, [x])
        node.result(dtype, tf.TensorShape([x.shape.rank]))
        return self._append(node)[0]

    def _size(self, x: Edge, dtype: tf.DType) -> Edge:
        attributes = {"T": dtype, "Tidx": tf.int32, "keep_dims": False}
        node = Node("Prod", attributes, [self._shape(x, dtype), constant(0)])
        node.result(dtype, tf.TensorShape([]))
        return self._append(node)[0]

    def _append(self, node: Node) -> list[Edge]:
        if folded := _folded(node):
            return folded
        self._nodes.append(node)
        return node.results


def execute(node: Node, operands: Sequence[tf.Tensor]) -> Sequence[tf.Tensor]:
    """Have TensorFlow run a node."""
    if node.op not in OWN_OPS:
        return _private.execute(node.op, node.attributes, operands, len(node.results))
    with _private.off_tape():
        found = OWN_OPS[node.op](*operands, **node.attributes)
    return found if isinstance(found, list) else [found]


def _sum_to_shape(x: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    axes, _ = tf.raw_ops.BroadcastGradientArgs(s0=shape, s1=tf.shape(x, shape.dtype))
    return tf.reshape(tf.reduce_sum(x, axes), shape)


def _updated_value(old: tf.Tensor, given: tf.Tensor, *, sign: int) -> tf.Tensor:
    """What a variable holds after ``given`` is added, subtracted, or for a sign of 0 assigned."""
    if old.shape != given.shape:
        message = (
            f"cannot update a variable of shape {old.shape} with a value of shape {given.shape}"
        )
        raise tf.errors.InvalidArgumentError(None, None, message)
    return given if sign == 0 else old + given if sign > 0 else old - given


def _run_parts(*operands: tf.Tensor, inputs: list[Edge], parts: list[Node], **_: Any) -> tf.Tensor:
    """For a node that stands for ``parts``, which read ``inputs`` and have one result each."""
    values = dict(zip(inputs, operands, strict=True))
    for node in parts:
        (values[node.results[0]],) = execute(node, [values[x] for x in node.operands])
    return values[parts[-1].results[0]]


# The ops that only our graphs have, each as TensorFlow computes it. _loops adds its own.
OWN_OPS: dict[str, Callable[..., tf.Tensor | list[tf.Tensor]]] = {
    "Attention": _run_parts,
    "SumToShape": _sum_to_shape,
    "UpdatedValue": _updated_value,
}


def _unbroadcast_by(total: Edge) -> Edge | None:
    """The operand, if the op sums a gradient over the axes that were broadcast at run time."""
    if total.node is None or total.node.op != "Sum":
        return None
    x, axes = total.node.operands
    return x if axes.node and axes.node.op == "BroadcastGradientArgs" else None


def _folded(node: Node) -> list[Edge] | None:
    def are_small(edges: Sequence[Edge]) -> bool:
        return all((x.shape.num_elements() or 0) <= _MAX_FOLDED for x in edges)

    if node.has_effect or any(x.constant is None for x in node.operands):
        return None
    if not are_small(node.results) or any(x.dtype == tf.variant for x in node.results):
        return None
    try:
        results = [constant(x) for x in execute(node, [x.constant for x in node.operands])]
    except tf.errors.OpError:
        return None  # It is left to fail in each call, unless nothing needs it.
    return results if are_small(results) else None
