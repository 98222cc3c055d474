"""Rewrites an ATen graph into calls of programs, with what is left to PyTorch between them.

A view is made by each program or op that uses it. So an output that is a view is PyTorch's own view
of a result or an input, with the aliasing and the strides of eager code, and is never a copy.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Container, Hashable
from typing import Any

import torch
from torch.fx import Graph, GraphModule, Node

from .._plugins.stages import Schedule
from .._plugins.writer import Unsupported
from . import _private
from ._facts import dims_of, example_of, is_complex, is_view, tensors_in
from ._running import runner, through_pairs
from ._translation import Translation, device_for

aten = torch.ops.aten
_SCATTERS = aten.slice_scatter.default, aten.select_scatter.default
_SIZE_QUERIES = (
    aten.sym_size.int,
    aten.sym_stride.int,
    aten.sym_numel.default,
    aten.sym_storage_offset.default,
)


def rewrite(
    module: GraphModule, frozen: Container[int], fallbacks: dict[str, str]
) -> Callable[..., Any]:
    """``frozen`` has positions of inputs. The ops left to PyTorch are added to ``fallbacks``."""
    _ask_inputs_for_sizes(module.graph)
    _scatter_without_copies(module.graph)
    schedule = _schedule(module.graph, fallbacks)
    inputs = module.graph.find_nodes(op="placeholder")
    weights = {node for position, node in enumerate(inputs) if position in frozen}
    graph = Graph()
    values = {node: graph.node_copy(node) for node in inputs}

    def value_of(node: Node) -> Node:
        if node not in values:
            values[node] = graph.node_copy(node, value_of)
        return values[node]

    for stage in schedule.stages:
        for node in stage.fallbacks:
            value_of(node)
        for device, nodes in stage.programs.items():
            if results := [node for node in nodes if node in schedule.exported]:
                run, operands = _program(device, nodes, results, schedule, weights)
                call = graph.call_function(run, tuple(map(value_of, operands)))
                for number, node in enumerate(results):
                    values[node] = graph.call_function(operator.getitem, (call, number))
    value_of(module.graph.output_node())
    forward: Callable[..., Any] = GraphModule(module, graph).forward
    return forward


def _ask_inputs_for_sizes(graph: Graph) -> None:
    """Compute sizes from the inputs' sizes. Asking a result would split its program in two."""
    known: dict[Hashable, Node] = {}
    for node in list(graph.nodes):
        size = node.meta.get("val")
        if not isinstance(size, torch.SymInt | int):
            continue
        if node.target in _SIZE_QUERIES and node.args[0].op != "placeholder":
            with graph.inserting_before(node):
                same = _private.compute_size(size, known)
                if same is not None:
                    node.target, node.args = operator.pos, (same,)
        known.setdefault(_private.size_key(size), node)


def _scatter_without_copies(graph: Graph) -> None:
    """A write to a slice is a copy with the slice's strides, which is then scattered into its base.

    Only PyTorch could make such a copy, and the scatter may as well read the copy's source.
    """
    for copy in graph.find_nodes(op="call_function", target=aten.copy.default):
        source = copy.args[1]
        if not isinstance(source, Node):
            continue
        a, b = copy.meta.get("val"), source.meta.get("val")
        if not (torch.is_tensor(a) and torch.is_tensor(b)):
            continue
        is_same = (a.dtype, a.device, dims_of(a)) == (b.dtype, b.device, dims_of(b))
        if is_same and all(x.target in _SCATTERS and x.args[0] is not copy for x in copy.users):
            copy.replace_all_uses_with(source)
            graph.erase_node(copy)


def _schedule(graph: Graph, fallbacks: dict[str, str]) -> Schedule[Node]:
    schedule: Schedule[Node] = Schedule()
    devices: dict[Node, str | None] = {}
    for node in graph.nodes:
        if node.op == "output":
            schedule.finish(node.all_input_nodes)
            break
        picks = node.target is operator.getitem
        device = devices[node] = devices[node.args[0]] if picks else _device_of(node, fallbacks)
        if device and is_view(node):
            schedule.add_rematerialized(node, node.all_input_nodes)
        else:
            ordered = not device and node.op == "call_function" and node.is_impure()
            schedule.add(node, node.all_input_nodes, device, ordered=ordered)
    return schedule


def _device_of(node: Node, fallbacks: dict[str, str]) -> str | None:
    if node.op != "call_function":
        return None
    try:
        return device_for(node)
    except Unsupported as reason:
        # A size or a check is no tensor, and a view that is only returned is PyTorch's to make.
        op, results = _private.without_token(node)
        is_returned = is_view(node) and all(user.op == "output" for user in node.users)
        if tensors_in(results) and not is_returned:
            fallbacks[str(op)] = str(reason)
        return None


def _program(
    device: str,
    nodes: list[Node],
    results: list[Node],
    schedule: Schedule[Node],
    weights: Container[Node],
) -> tuple[Callable[..., Any], list[Node]]:
    """The function that runs these nodes as a program, and the nodes that are its operands."""
    members = set(nodes)
    translation = Translation(
        device, lambda node: node in members or schedule.is_rematerialized(node)
    )
    g = translation.writer
    draws = any(map(_private.is_random, nodes))
    if draws:
        g.results(0, "seed", g.input_count())
    for node in nodes:
        translation.value_of(node)
    orders = [translation.output(node) for node in results]
    operands = translation.inputs
    takes, gives = ([is_complex(example_of(x)) for x in side] for side in (operands, results))
    frozen = [x in weights and not paired for x, paired in zip(operands, takes, strict=True)]
    run = runner(g.finish(), frozen, orders, draws)
    return through_pairs(run, takes, gives) if any(takes + gives) else run, operands
