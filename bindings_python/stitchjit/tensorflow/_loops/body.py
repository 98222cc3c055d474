"""A loop's body, as it is being translated."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence

from ..._plugins.writer import Unsupported
from .._checks import CheckedWriter
from .._graph import Edge, Node, Phase, slice_for
from .._lists import Computed
from .._translation import Translation


class Body:
    """A *parameter* is an edge that has one value of the loop's state, at the start of a turn."""

    def __init__(self, g: CheckedWriter, phase: Phase, state: Sequence[Computed]) -> None:
        self.writer = g
        self.nodes = slice_for(phase.outputs, phase.nodes)
        self.pushes = any(x.op == "TensorListPushBack" for x in self.nodes)  # For a gradient.
        self.condition = phase.outputs[-1]
        self.initial = dict(zip(phase.inputs, state, strict=True))
        # For each parameter that changes, the edge with its value for the next turn.
        self.next = {x: y for x, y in zip(phase.inputs, phase.outputs, strict=False) if x is not y}
        self.users: dict[Edge, list[Node | None]] = defaultdict(list)  # None stands for an output.
        for node in (*self.nodes, None):
            for edge in node.operands if node else phase.outputs:
                self.users[edge].append(node)
        self.invariants: dict[Edge, Computed] = {}  # These are the same in every turn.
        self.add_invariants({x: y for x, y in self.initial.items() if x not in self.next})

    def add_invariants(self, values: Mapping[Edge, Computed]) -> None:
        """Also computes, before the loop, whatever depends only on invariants.

        An inner loop is not one, since it might never end, and this loop might never run.
        """
        self.invariants.update(values)
        part = _Part(self.writer, self.invariants)
        for node in self.nodes:
            is_new = any(x not in self.invariants for x in node.results)
            if is_new and not node.body and all(map(self.is_invariant, node.operands)):
                part.compute(node)

    def is_invariant(self, edge: Edge) -> bool:
        return edge.constant is not None or edge in self.invariants

    def invariant(self, edge: Edge) -> Computed | None:
        return (
            _Part(self.writer, self.invariants).value_of(edge) if self.is_invariant(edge) else None
        )

    def evaluate(self, edges: Sequence[Edge], given: Mapping[Edge, Computed]) -> list[Computed]:
        part = _Part(self.writer, {**self.invariants, **given})
        for node in slice_for(edges, self.nodes, part.values):
            part.compute(node)
        return [part.value_of(x) for x in edges]

    def parameters_for(self, edge: Edge) -> list[Edge]:
        """The changing parameters on which the edge depends, in any turn."""
        found: list[Edge] = []
        while True:
            goals = [edge, *(self.next[x] for x in found)]
            reads = {*goals, *(x for node in slice_for(goals, self.nodes) for x in node.operands)}
            more = [x for x in self.next if x in reads and x not in found]
            if not more:
                return found
            found += more


class _Part(Translation):
    """Some of a loop's nodes, which are written to the program that has the loop."""

    def __init__(self, writer: CheckedWriter, values: dict[Edge, Computed]) -> None:
        super().__init__(None)
        self.writer, self.values = writer, values

    def compute(self, node: Node) -> None:
        if node.op in ("Identity", "ReadVariableOp"):  # A variable's value stands for its handle.
            self.values[node.results[0]] = self.value_of(node.operands[0])
            return
        label = self.writer.label
        try:
            super().compute(node)
        except Unsupported as reason:
            raise Unsupported(f"it has a {node.op}, and {reason}") from None
        self.writer.label = label
