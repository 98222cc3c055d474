"""From nodes of a TensorFlow graph to the calls of one program."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping

import numpy as np
import tensorflow as tf

from .._base import dtypes
from .._base.dtypes import DType
from .._plugins.writer import Count, Operand, Term, Unsupported
from . import _private
from ._checks import CheckedWriter
from ._graph import OWN_OPS, Edge, Node
from ._ops import LOWERINGS
from ._sizes import MAX_ELEMENTS, MAY_OVERFLOW, SIZE_OPS, Sizes, integers

_DTYPES = {tf.as_dtype(x.name): x for x in dtypes.BY_CODE.values() if x.kind != "c"}
_INDICES = tf.int32, tf.int64


def dtype_of(edge: Edge) -> DType:
    if edge.dtype not in _DTYPES:
        raise Unsupported(f"it uses {edge.dtype.name}")
    return _DTYPES[edge.dtype]


def dims_of(edge: Edge) -> list[object]:
    if edge.shape.rank is None:
        raise Unsupported("it uses a tensor whose rank is unknown")
    return [object() if size is None else size for size in edge.shape]


class Translation:
    """Nodes that ``is_inside`` accepts are computed when first needed. Other edges are inputs.

    ``trial`` has the values from a dry run over the whole graph.
    """

    def __init__(
        self,
        device: str | None,
        is_inside: Callable[[Node], bool] = lambda _: False,
        trial: Mapping[Edge, Operand] | None = None,
    ) -> None:
        self.writer = CheckedWriter(device)
        self.inputs: list[Edge] = []
        self.nodes: list[Node] = []  # The translated nodes, in order.
        self.values: dict[Edge, Operand] = {}
        self._is_inside = is_inside
        self._trial = trial or {}

    def value_of(self, edge: Edge) -> Operand:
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
        if node.op not in LOWERINGS and node.op not in SIZE_OPS:
            raise Unsupported(node.refusal)
        operands = [self.value_of(x) for x in node.operands]
        if node.op not in OWN_OPS and not _private.has_cpu_kernel(node.op, node.attributes):
            raise Unsupported("TensorFlow's own CPU kernels do not take its dtypes")
        self.writer.label = node.op
        results = self._on_host(node, operands) or self._in_program(node, operands)
        self.values.update(zip(node.results, results, strict=True))
        self.nodes.append(node)

    def _on_host(self, node: Node, operands: list[Operand]) -> list[Operand] | None:
        if node.op not in SIZE_OPS or not all(isinstance(x, Sizes) for x in operands):
            return None
        if any(x.dtype not in _INDICES for x in node.results):
            return None
        # An op with bad arguments is translated as an op on tensors, which fails in each call.
        with contextlib.suppress(Unsupported, ArithmeticError, IndexError, ValueError):
            found = SIZE_OPS[node.op](node.attributes, *operands)
            pairs = zip(found if isinstance(found, tuple) else [found], node.results, strict=True)
            results = [Sizes(self.writer, items, dtype_of(edge)) for items, edge in pairs]
            if node.op in MAY_OVERFLOW:
                results[0].require_fit()
            return [*results]
        return None

    def _in_program(self, node: Node, operands: list[Operand]) -> list[Operand]:
        if node.op not in LOWERINGS:
            raise Unsupported("it takes more than sizes")
        g = self.writer
        g.result_dtype = dtype_of(node.results[0])
        found = LOWERINGS[node.op](g, node.attributes, *operands)
        terms = [found] if isinstance(found, Term) else found
        return [self._described(x, y) for x, y in zip(terms, node.results, strict=True)]

    def _described(self, result: Term, edge: Edge) -> Operand:
        dtype = dtype_of(edge)
        if isinstance(result, Sizes) or (isinstance(result, Operand) and edge.shape.rank is None):
            return result.to(dtype)
        return Operand(self.writer.cast(result, dtype), dtype, dims_of(edge))

    def _constant(self, edge: Edge, value: tf.Tensor) -> Operand:
        array = np.asarray(value.numpy(), edge.dtype.as_numpy_dtype)
        g, dtype = self.writer, dtype_of(edge)
        if edge.dtype in _INDICES and array.size <= MAX_ELEMENTS:
            return Sizes(g, array.astype(object), dtype)
        if array.ndim == 0:  # As a scalar, it is a kernel argument and needs no load.
            number = float(array) if dtype.kind == "f" else array.item()
            return Operand(g.cast(number, dtype), dtype, ())
        return Operand(g.constant(array), dtype, array.shape)

    def _input(self, edge: Edge) -> Operand:
        known = self._trial.get(edge)
        x = self.writer.input(dtype_of(edge), dims_of(edge) if known is None else known.dims)
        self.inputs.append(edge)
        if not isinstance(known, Sizes):
            return x
        varies = np.vectorize(lambda n: isinstance(n, Count), [bool])(known.items)
        items = np.where(varies, np.array(integers(x), object), known.items)
        return Sizes(self.writer, items, x.dtype)
