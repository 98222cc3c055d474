"""Turns phases into steps: runs of programs, and the ops between them that TensorFlow runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import tensorflow as tf

from .._base import dtypes
from .._plugins.stages import Schedule
from .._plugins.writer import Unsupported
from ._graph import Edge, Node, Phase
from ._lists import TensorList, leaves_of
from ._ops.lists import MAKERS
from ._running import Fallback, Form, Runner, Step, eager_step, mark_last_uses
from ._sizes import Sizes
from ._translation import Translation

# These compute no tensor, so they are not reported.
_BOOKKEEPING = {
    "Assert", "AssignVariableOp", "Identity", "PrintV2", "ReadVariableOp", "Shape", "StringFormat",
    "VariableShape",
}  # fmt: skip


def plan(phases: Sequence[Phase], fallbacks: dict[str, str]) -> list[list[Step]]:
    """The steps of each phase. The ops left to TensorFlow are added to ``fallbacks``."""
    planner = _Planner(phases, fallbacks)
    ends = [0]
    for nodes, phase in zip(_needed(phases), phases, strict=True):
        for node in nodes:
            planner.place(node)
        planner.schedule.finish(_computed(phase.outputs))
        ends.append(len(planner.schedule.stages))
    if planner.must_repeat:
        return plan(phases, fallbacks)
    steps = [planner.steps(slice(ends[i], ends[i + 1]), x) for i, x in enumerate(phases)]
    outputs = [x for phase in phases for x in phase.outputs]
    mark_last_uses([step for of_phase in steps for step in of_phase], outputs)
    return steps


def _computed(edges: Iterable[Edge]) -> list[Edge]:
    return [x for x in edges if x.node]


def _needed(phases: Sequence[Phase]) -> list[list[Node]]:
    """The nodes of each phase that have an effect, or lead to an output.

    A shape is taken in its tensor's phase, so that no tensor is saved only for its shape.
    """
    used = {x for phase in phases for x in phase.outputs}
    kept: list[list[Node]] = [[] for _ in phases]
    first = set(phases[0].nodes)
    for number, phase in reversed(list(enumerate(phases))):
        for node in reversed(phase.nodes):
            if node.has_effect or not used.isdisjoint(node.results):
                used.update(node.operands)
                is_early = node.op == "Shape" and node.operands[0].node in first
                kept[0 if is_early else number].append(node)
    return [nodes[::-1] for nodes in kept]


class _Planner:
    def __init__(self, phases: Sequence[Phase], fallbacks: dict[str, str]) -> None:
        self.schedule: Schedule[Node | Edge] = Schedule()
        self.must_repeat = False  # A node that it has placed in a program was refused since.
        self._fallbacks = fallbacks
        self._trial = Translation(None)
        self._available: set[Edge] = set()  # What TensorFlow holds after the steps so far.
        # Where variables change from call to call, nothing is gained by keeping them packed.
        self._keeps_weights = len(phases) == 1
        self._assigned = {x.operands[0] for x in phases[0].nodes if x.has_effect and x.operands}

    def place(self, node: Node) -> None:
        device: str | None = "cpu"
        try:
            self._trial.compute(node)
        except Unsupported as reason:
            device = None
            if node.op not in _BOOKKEEPING:
                self._fallbacks.setdefault(node.op, str(reason))
            node.refusal = str(reason)
            self._refuse_producers(node)
        is_free = device and (node.op in MAKERS or self._is_size_arithmetic(node))
        operands: list[Node | Edge] = [*_computed(node.operands)]
        items: list[Node | Edge] = [node, *node.results]
        for item in items:
            if is_free:
                self.schedule.add_rematerialized(item, operands)
            else:
                self.schedule.add(item, operands, device, ordered=node.has_effect)
            operands = [node]

    def steps(self, stages: slice, phase: Phase) -> list[Step]:
        steps: list[Step] = []
        for stage in self.schedule.stages[stages]:
            for item in stage.fallbacks:
                if isinstance(item, Node):
                    self._leave(item, steps)
            for items in stage.programs.values():
                if results := [x for x in items if x in self.schedule.exported]:
                    steps.append(self._program([x for x in items if isinstance(x, Node)], results))
        self._provide(phase.outputs, steps)
        return steps

    def _refuse_producers(self, node: Node) -> None:
        """The ops that fill a list stay with the op that takes it, so that unset elements do too.

        A loop does so only for its gradient, which would get a copy of the weights for each turn.
        """
        waiting = [node]
        while waiting:
            for edge in waiting.pop().operands:
                maker = edge.node if edge.dtype == tf.variant else None
                if (
                    not maker
                    or maker.refusal
                    or maker.op in MAKERS
                    or (maker.body and not node.body)
                ):
                    continue
                maker.refusal = f"its list goes to a {node.op}, where {node.refusal}"
                self.must_repeat = True
                waiting.append(maker)

    def _is_size_arithmetic(self, node: Node) -> bool:
        is_sizes = isinstance(self._trial.values[node.results[0]], Sizes)
        return is_sizes and node.op != "Shape" and not node.body

    def _provide(self, edges: Iterable[Edge], steps: list[Step]) -> None:
        """Add steps in which TensorFlow recomputes those of the edges that it lacks: sizes."""
        for edge in edges:
            if edge.node and edge not in self._available:
                self._leave(edge.node, steps)

    def _leave(self, node: Node, steps: list[Step]) -> None:
        self._provide(node.operands, steps)
        steps.append(eager_step(node))
        self._available.update(node.results)

    def _program(self, nodes: list[Node], exported: list[Node | Edge]) -> Step:
        members, results = set(nodes), [x for x in exported if isinstance(x, Edge)]
        translation = Translation(
            "cpu",
            lambda node: node in members or self.schedule.is_rematerialized(node),
            self._trial.values,
        )
        g = translation.writer
        for node in nodes:
            translation.compute(node)
        forms: list[Form] = []
        for edge in results:
            value = translation.value_of(edge)
            if isinstance(value, Sizes) and edge.node and edge.node.op == "Shape":
                # A view with that shape needs no kernel.
                g.output(g.broadcast_to(g.cast(False, dtypes.bool), value.items.tolist()))
                forms.append(edge.dtype)
            else:
                for leaf in leaves_of(value):
                    g.output(g.dense_copy(leaf))
                forms.append(value if isinstance(value, TensorList) else None)
        self._available.update(results)
        handles = {i: x for i, x in enumerate(map(self._variable_of, translation.inputs)) if x}
        operands = [*translation.inputs, *handles.values()]
        fallback = Fallback(translation.inputs, translation.nodes, results, self._fallbacks)
        runner = Runner(g.finish(), list(handles), g.reasons, forms, fallback)
        return Step(runner, operands, results)

    def _variable_of(self, edge: Edge) -> Edge | None:
        """The handle of the edge's variable, if that is a weight worth keeping packed."""
        node = edge.node
        if not self._keeps_weights or node is None or node.op != "ReadVariableOp":
            return None
        handle = node.operands[0]
        return None if handle in self._assigned or edge.shape.rank in (0, 1) else handle
