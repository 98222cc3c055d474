"""From nodes of an ATen graph to the calls of one program."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._base import dtypes
from .._plugins.writer import Operand, Term, Unsupported, Writer
from . import _eager, _private
from ._facts import (
    DTYPES,
    device_of,
    dims_of,
    dtype_of,
    example_of,
    is_complex,
    is_view,
    items_of,
    stored_order,
    tensors_in,
)
from ._ops import COMPLEX_LOWERINGS, LOWERINGS
from ._ops.complex import as_pairs, from_pairs

# Lowerings do not get these arguments, whose effect already shows in the result's example.
_PLACEMENT = {"dtype", "layout", "device", "pin_memory", "memory_format", "non_blocking"}


def device_for(node: torch.fx.Node) -> str:
    """The device on which a program can run an op. Raises Unsupported if none can."""
    if node.target not in LOWERINGS and node.target not in COMPLEX_LOWERINGS:
        raise Unsupported("it has no translation")
    examples = {
        name: torch.fx.node.map_arg(x, example_of)
        for name, x in _private.all_arguments(node).items()
    }
    if reason := _eager.reason_to_leave(node.target, examples):
        raise Unsupported(reason)
    Translation(None, lambda x: x is node).value_of(node)
    results = tensors_in(example_of(node))
    for example in () if is_view(node) else results:
        stored_order(example)
    operands = tensors_in(*map(example_of, node.all_input_nodes))
    placed = [x for x in operands if x.ndim or x.device.type != "cpu"]
    devices = set(map(device_of, results + placed))
    if len(devices) != 1:
        raise Unsupported("it spans devices")
    return devices.pop()


def _lowering_of(node: torch.fx.Node) -> Callable[..., Any]:
    arguments = torch.fx.node.map_arg(list(_private.all_arguments(node).values()), example_of)
    if any(is_complex(x) for given in (*arguments, example_of(node)) for x in items_of(given)):
        table, reason = COMPLEX_LOWERINGS, "it has no translation for complex numbers"
    else:
        table, reason = LOWERINGS, "it has no translation"
    if node.target not in table:
        raise Unsupported(reason)
    return table[node.target]


class Translation:
    """Nodes that ``is_inside`` accepts are computed when first needed. Others are inputs.

    A complex input or output is given as pairs of real numbers, as by ``torch.view_as_real``.
    """

    def __init__(self, device: str | None, is_inside: Callable[[torch.fx.Node], bool]) -> None:
        self.writer = Writer(device)
        self.inputs: list[torch.fx.Node] = []
        self._is_inside = is_inside
        self._values: dict[torch.fx.Node, Any] = {}

    def value_of(self, node: torch.fx.Node) -> Any:
        if node not in self._values:
            self._values[node] = self._compute(node) if self._is_inside(node) else self._input(node)
        return self._values[node]

    def output(self, node: torch.fx.Node) -> Sequence[int]:
        """Add an output in PyTorch's memory layout, and return the order of its axes there."""
        g, order = self.writer, stored_order(example_of(node))
        stored = g.permute_dims(self.value_of(node), order)
        if is_complex(example_of(node)):
            stored, order = as_pairs(g, stored), [*order, len(order)]
        g.output(g.dense_copy(stored))
        return order

    def _input(self, node: torch.fx.Node) -> Any:
        example = example_of(node)
        self.inputs.append(node)
        if isinstance(example, torch.Tensor):
            dtype, dims = dtype_of(example), dims_of(example)
            if dtype.kind != "c":
                return self.writer.input(dtype, dims)
            pairs = self.writer.input(dtypes.part_of(dtype), [*dims, 2])
            return Operand(from_pairs(self.writer, pairs), dtype, dims)
        if isinstance(example, bool | torch.SymBool):
            return self.writer.input(dtypes.bool, ())
        if isinstance(example, int | torch.SymInt):
            return self.writer.input_count()
        if isinstance(example, float | torch.SymFloat):
            return self.writer.input(dtypes.float64, ())
        raise Unsupported(f"it takes a {type(example).__name__}")

    def _compute(self, node: torch.fx.Node) -> Any:
        if node.target is operator.getitem:
            return self.value_of(node.args[0])[node.args[1]]
        given = [x for name, x in _private.all_arguments(node).items() if name not in _PLACEMENT]
        arguments = torch.fx.node.map_arg(given, self.value_of)
        example = example_of(node)
        self.writer.label = str(node.target)
        self.writer.result_dtype = next(map(dtype_of, tensors_in(example)), DTYPES[torch.float32])
        self.writer.result_dims = [tuple(dims_of(x)) for x in tensors_in(example)]
        results = _lowering_of(node)(self.writer, *arguments)
        if isinstance(example, torch.Tensor):
            return self._described(results, example, is_view(node))
        pairs = zip(results, example, strict=True)
        return [x if x is None else self._described(term, x, is_view(node)) for term, x in pairs]

    def _described(self, result: Term, example: torch.Tensor, keeps_dtype: bool) -> Operand:
        """A lowering may compute in a wider dtype, and leave the rounding to this method."""
        dtype = dtype_of(example)
        term = result if keeps_dtype else self.writer.cast(result, dtype)
        return Operand(term, dtype, dims_of(example))
