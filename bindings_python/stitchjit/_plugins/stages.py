"""Cuts a framework's graph into programs, and the ops between them that stay with the framework."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

Node = TypeVar("Node", bound=Hashable)


@dataclass
class Stage(Generic[Node]):
    """The framework runs the fallbacks first, and then each device runs its program."""

    fallbacks: list[Node] = field(default_factory=list)
    programs: dict[str, list[Node]] = field(default_factory=dict)


class Schedule(Generic[Node]):
    """Takes nodes in order, and puts each in the earliest stage that has its operands.

    A node that costs nothing, such as a view, is in no stage: each user rematerializes it.
    """

    def __init__(self) -> None:
        self.stages: list[Stage[Node]] = []
        self.exported: set[Node] = set()  # Nodes that are used outside their own program.
        self._places: dict[Node, tuple[int, str | None]] = {}
        self._sources: dict[Node, set[Node]] = {}  # For rematerialized nodes.
        self._earliest = 0
        self._last_ordered = 0

    def add_rematerialized(self, node: Node, operands: Iterable[Node]) -> None:
        self._sources[node] = self._sources_of(operands)

    def add(
        self,
        node: Node,
        operands: Iterable[Node],
        device: str | None = None,
        *,
        ordered: bool = False,
    ) -> None:
        """A node with no device is a fallback. ``ordered`` nodes keep their order."""
        sources = self._sources_of(operands)
        number = max(self._earliest, self._last_ordered if ordered else 0)
        for source in sources:
            stage, place = self._places[source]
            number = max(number, stage + (place is not None and place != device))
        if ordered:
            self._last_ordered = number
        self._places[node] = number, device
        self._export(x for x in sources if self._places[x] != (number, device))
        self.stages += [Stage() for _ in range(number + 1 - len(self.stages))]
        chosen = self.stages[number]
        nodes = chosen.fallbacks if device is None else chosen.programs.setdefault(device, [])
        nodes.append(node)

    def finish(self, results: Iterable[Node]) -> None:
        """Mark the results that the framework needs. Nodes added later go in later stages."""
        self._export(self._sources_of(results))
        self._earliest = len(self.stages)

    def is_rematerialized(self, node: Node) -> bool:
        return node in self._sources

    def _sources_of(self, nodes: Iterable[Node]) -> set[Node]:
        return {source for node in nodes for source in self._sources.get(node, (node,))}

    def _export(self, nodes: Iterable[Node]) -> None:
        self.exported.update(node for node in nodes if self._places[node][1] is not None)
