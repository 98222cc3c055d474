"""While nodes in the graph, and how TensorFlow runs one."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import tensorflow as tf

from .. import _private
from .._graph import LOOPS, OWN_OPS, Edge, Node, Phase
from .._variables import as_values


@dataclass
class Loop:
    """The one attribute of a While node."""

    op: str
    attributes: dict[str, Any]  # TensorFlow's.
    body: Phase
    variables: list[int] = field(default_factory=list)  # These operands are values, not handles.


def prepare_loops(phase: Phase) -> Phase:
    """Reads a loop's variables before it, so that it has no effect. Or else, refuses the loop."""
    nodes = []
    for node in phase.nodes:
        if node.body:
            loop = Loop(node.op, node.attributes, as_values(prepare_loops(node.body)))
            node.attributes, node.refusal = {"loop": loop}, _effect_of(loop.body)
            if not node.refusal:
                nodes += _read_before(node, loop)
        nodes.append(node)
    return replace(phase, nodes=nodes)


def _effect_of(body: Phase) -> str | None:
    for node in body.nodes:
        if node.has_effect and node.op != "ReadVariableOp":
            return node.refusal or f"its {node.op} has an effect"
    pairs = zip(body.inputs, body.outputs, strict=False)
    if any(x.dtype == tf.resource and (x is not y or x.holds is None) for x, y in pairs):
        return "it takes a resource that is not one known variable"
    return None


def _read_before(node: Node, loop: Loop) -> list[Node]:
    loop.variables = [i for i, x in enumerate(node.operands) if x.dtype == tf.resource]
    node.has_effect, reads = False, []
    for position in loop.variables:
        handle = node.operands[position]
        assert handle.holds
        dtype, shape = handle.holds.dtype, handle.holds.shape
        reads.append(Node("ReadVariableOp", {"dtype": dtype}, [handle], has_effect=True))
        node.operands[position] = reads[-1].result(dtype, shape)
        node.results[position] = Edge(dtype, shape, node)
    return reads


def _run_in_tensorflow(*operands: tf.Tensor, loop: Loop) -> list[tf.Tensor]:
    state = [
        _private.variable_with(x) if i in loop.variables else x for i, x in enumerate(operands)
    ]
    return [*_private.execute(loop.op, loop.attributes, state, len(state))]


OWN_OPS.update(dict.fromkeys(LOOPS, _run_in_tensorflow))
