"""Reads each variable at most once and assigns it at most once, so that its updates fuse."""

from __future__ import annotations

from dataclasses import replace

import tensorflow as tf

from ._graph import Edge, Node, Phase, constant

_SIGNS = {"AssignVariableOp": 0, "AssignAddVariableOp": 1, "AssignSubVariableOp": -1}
_UNDERSTOOD = {"ReadVariableOp", "ResourceGather", *_SIGNS}


def as_values(phase: Phase) -> Phase:
    """Skips a variable that an unknown op takes, and all variables if a callback may use them."""
    if any("PyFunc" in node.op for node in phase.nodes):
        return phase
    taken = {x for node in phase.nodes if node.op not in _UNDERSTOOD for x in node.operands}
    rewriter = _Rewriter()
    for node in phase.nodes:
        handle = node.operands[0] if node.op in _UNDERSTOOD else None
        if handle and handle.node is None and handle not in taken:
            rewriter.access(node, handle)
        else:
            rewriter.nodes.append(node)
    return replace(phase, nodes=rewriter.nodes + rewriter.assignments())


def _table_shape(result: Edge, indices: Edge, batch_axes: int) -> tf.TensorShape:
    """What a gather shows of its variable's shape: at most the rank."""
    if not result.shape.rank or indices.shape.rank is None:
        return tf.TensorShape(None)
    rank = result.shape.rank - indices.shape.rank + batch_axes + 1
    return tf.TensorShape([None] * rank if rank else None)


class _Rewriter:
    """An access with a result is rewritten in place, since other nodes use the result."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        self._values: dict[Edge, Edge] = {}  # By handle.
        self._assigned: dict[Edge, Edge] = {}

    def access(self, node: Node, handle: Edge) -> None:
        dtype = node.attributes["dtype"]
        if node.op == "ReadVariableOp":
            value = self._values.setdefault(handle, node.results[0])
            if value.node is not node:
                node.op, node.attributes, node.operands = "Identity", {"T": dtype}, [value]
        elif node.op == "ResourceGather":
            indices, batch = node.operands[1], node.attributes["batch_dims"]
            table = self._value(handle, dtype, _table_shape(node.results[0], indices, batch))
            node.op, node.operands = "GatherV2", [table, indices, constant(batch)]
            node.attributes = {
                "batch_dims": batch, "Tparams": dtype, "Tindices": indices.dtype, "Taxis": tf.int32,
            }  # fmt: skip
        else:
            value, sign = node.operands[1], _SIGNS[node.op]
            # Tracing has already compared a fixed shape with the variable's.
            if sign or (node.attributes["validate_shape"] and not value.shape.is_fully_defined()):
                operands = [self._value(handle, dtype, value.shape), value]
                self.nodes.append(Node("UpdatedValue", {"sign": sign}, operands))
                value = self.nodes[-1].result(dtype, value.shape)
            self._values[handle] = self._assigned[handle] = value
            return
        node.has_effect = False
        self.nodes.append(node)

    def assignments(self) -> list[Node]:
        return [
            Node("AssignVariableOp", {"dtype": value.dtype}, [handle, value], has_effect=True)
            for handle, value in self._assigned.items()
        ]

    def _value(self, handle: Edge, dtype: tf.DType, shape: tf.TensorShape) -> Edge:
        if handle not in self._values:
            self.nodes.append(Node("ReadVariableOp", {"dtype": dtype}, [handle]))
            self._values[handle] = self.nodes[-1].result(dtype, shape)
        return self._values[handle]
