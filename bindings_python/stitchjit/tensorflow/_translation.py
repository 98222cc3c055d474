"""From nodes of a TensorFlow graph to the calls of one program."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from .._plugins.writer import Count, Operand, Term, Unsupported
from . import _private
from ._checks import CheckedWriter
from ._graph import OWN_OPS, Edge, Node
from ._lists import Computed, TensorList
from ._ops import LOWERINGS
from ._ops.formulas import Number, Sparse
from ._ops.table import dtype_for
from ._sizes import MAX_ELEMENTS, MAY_OVERFLOW, SIZE_OPS, Sizes, integers

_INDICES = tf.int32, tf.int64


def dims_of(edge: Edge) -> list[object]:
    if edge.shape.rank is None:
        raise Unsupported("it uses a tensor whose rank is unknown")
    return [object() if size is None else size for size in edge.shape]


def _name_of(node: Node) -> str:
    """Its name among the lowerings. An op such as AddN has another one for tensor lists."""
    return f"TensorList{node.op}" if node.attributes.get("T") == tf.variant else node.op


class Translation:
    """Nodes that ``is_inside`` accepts are computed when first needed. Other edges are inputs.

    ``trial`` has the values from a dry run over the whole graph.
    """

    def __init__(
        self,
        device: str | None,
        is_inside: Callable[[Node], bool] = lambda _: False,
        trial: Mapping[Edge, Computed] | None = None,
    ) -> None:
        self.writer = CheckedWriter(device)
        self.inputs: list[Edge] = []
        self.nodes: list[Node] = []  # The translated nodes, in order.
        self.values: dict[Edge, Computed] = {}
        self._is_inside = is_inside
        self._trial = trial or {}

    def value_of(self, edge: Edge) -> Computed:
        if edge in self.values:
            pass
        elif edge.constant is not None:
            self.values[edge] = self._constant(edge, edge.constant)
        elif edge.node and self._is_inside(edge.node):
            self.compute(edge.node)
        else:
            self.values[edge] = self._input(edge)
        return self.values[edge]

    def compute(self, node: Node) -> None:
        """Translate a node, or raise Unsupported."""
        if node.refusal or (_name_of(node) not in LOWERINGS and node.op not in SIZE_OPS):
            raise Unsupported(node.refusal or "it has no translation")
        operands = [self.value_of(x) for x in node.operands]
        if node.op not in OWN_OPS and not _private.has_cpu_kernel(node.op, node.attributes):
            raise Unsupported("TensorFlow's own CPU kernels do not take its dtypes")
        self.writer.label = node.op
        results = self._on_host(node, operands) or self._in_program(node, operands)
        self.values.update(zip(node.results, results, strict=True))
        self.nodes.append(node)

    def _on_host(self, node: Node, operands: list[Computed]) -> list[Computed] | None:
        if node.op not in SIZE_OPS or not all(isinstance(x, Sizes) for x in operands):
            return None
        if any(x.dtype not in _INDICES for x in node.results):
            return None
        # An op with bad arguments is translated as an op on tensors, which fails in each call.
        with contextlib.suppress(Unsupported, ArithmeticError, IndexError, ValueError):
            found = SIZE_OPS[node.op](node.attributes, *operands)
            pairs = zip(found if isinstance(found, tuple) else [found], node.results, strict=True)
            results = [Sizes(self.writer, items, dtype_for(edge.dtype)) for items, edge in pairs]
            if node.op in MAY_OVERFLOW:
                results[0].require_fit()
            return [*results]
        return None

    def _in_program(self, node: Node, operands: list[Computed]) -> list[Computed]:
        if _name_of(node) not in LOWERINGS:
            raise Unsupported("it takes more than sizes")
        g = self.writer
        if node.results[0].dtype != tf.variant:
            g.result_dtype = dtype_for(node.results[0].dtype)
        found = LOWERINGS[_name_of(node)](g, node.attributes, *operands)
        terms = [found] if isinstance(found, Term | TensorList) else found
        return [self._described(x, y) for x, y in zip(terms, node.results, strict=True)]

    def _described(self, result: Term | TensorList, edge: Edge) -> Computed:
        if isinstance(result, TensorList):
            return result
        dtype = dtype_for(edge.dtype)
        if isinstance(result, Operand) and (
            isinstance(result, Sizes | Sparse) or edge.shape.rank is None
        ):
            return result.to(dtype)
        return Operand(self.writer.cast(result, dtype), dtype, dims_of(edge))

    def _constant(self, edge: Edge, value: tf.Tensor) -> Operand:
        array = np.asarray(value.numpy(), edge.dtype.as_numpy_dtype)
        g, dtype = self.writer, dtype_for(edge.dtype)
        if edge.dtype in _INDICES and array.size <= MAX_ELEMENTS:
            return Sizes(g, array.astype(object), dtype)
        if array.ndim == 0:
            return Number(g, float(array) if dtype.kind == "f" else array.item(), dtype)
        return Operand(g.constant(array), dtype, array.shape)

    def _input(self, edge: Edge) -> Computed:
        known = self._trial.get(edge)
        if known is None and edge.dtype == tf.variant:
            raise Unsupported("it takes a tensor list from an op that stays with TensorFlow")
        self.inputs.append(edge)
        if isinstance(known, TensorList):
            return known.with_leaves(map(self._input_like, known.leaves))
        if known is None:
            return self.writer.input(dtype_for(edge.dtype), dims_of(edge))
        return self._input_like(known)

    def _input_like(self, known: Operand) -> Operand:
        x = self.writer.input(known.dtype, known.dims)
        if not isinstance(known, Sizes):
            return x
        varies = np.vectorize(lambda n: isinstance(n, Count), [bool])(known.items)
        items = np.where(varies, np.array(integers(x), object), known.items)
        return Sizes(self.writer, items, x.dtype)
