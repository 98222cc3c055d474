"""All that the back end uses of PyTorch's private interfaces."""

from __future__ import annotations

from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from typing import Any

import torch
from torch._decomp import _core_aten_decompositions_post_autograd, get_decompositions
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext
from torch._ops import OpOverload
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

Compiler = Callable[[torch.fx.GraphModule, Any], Callable[..., Any]]

# These are in the core set, or become part of it, but are best written with its other ops.
_ALSO_DECOMPOSED = (
    "_adaptive_avg_pool2d _batch_norm_no_update _batch_norm_with_update "
    "_batch_norm_with_update_functional _native_batch_norm_legit "
    "_native_batch_norm_legit_functional batch_norm_backward grid_sampler_2d "
    "grid_sampler_2d_backward native_batch_norm upsample_bicubic2d upsample_bilinear2d "
    "upsample_linear1d upsample_nearest1d upsample_nearest2d upsample_nearest3d "
    "upsample_trilinear3d"
).split()
_UNKNOWN_SIZE = 1009  # Stands in for a size that depends on data, so that strides can be ordered.


def through_autograd(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    for_training: Compiler,
    for_inference: Compiler,
    kept: Container[Any],
) -> Callable[..., Any]:
    """Hand the compilers graphs with no mutation, of core ATen ops and those that are kept."""
    more = get_decompositions([getattr(torch.ops.aten, name) for name in _ALSO_DECOMPOSED])
    table = {**_core_aten_decompositions_post_autograd(), **more}

    def boxed(compiler: Compiler) -> Compiler:
        return lambda *arguments: make_boxed_func(compiler(*arguments))

    compiled: Callable[..., Any] = aot_autograd(
        fw_compiler=boxed(for_training),
        inference_compiler=boxed(for_inference),
        partition_fn=min_cut_rematerialization_partition,
        decompositions={op: rule for op, rule in table.items() if op not in kept},
    )(module, example_inputs)
    return compiled


def weight_positions() -> Sequence[int]:
    """Which inputs of the graph that is being compiled are parameters or buffers."""
    context = TracingContext.try_get()
    return context.fw_metadata.static_input_indices if context and context.fw_metadata else ()


def changes_of(tensor: torch.Tensor) -> int:
    """How often it has been written in place, as far as PyTorch counts."""
    return 0 if tensor.is_inference() else int(tensor._version)


def is_op(target: Any) -> bool:
    return isinstance(target, OpOverload)


def without_token(node: torch.fx.Node) -> tuple[Any, Any]:
    """Its op and the example of its results, also if it is wrapped to keep effects in order."""
    if node.target is torch.ops.higher_order.with_effects:
        return node.args[1], node.meta["val"][1:]
    return node.target, node.meta.get("val")


def all_arguments(node: torch.fx.Node) -> dict[str, Any]:
    """Of an op, by name and in the order of its schema, with the defaults filled in."""
    schema = node.target._schema.arguments
    given = {**{a.name: x for a, x in zip(schema, node.args, strict=False)}, **node.kwargs}
    return {a.name: given.get(a.name, a.default_value) for a in schema}


def size_key(size: Any) -> Hashable:
    """A fixed size, or the formula of a symbolic one. It adds no guard."""
    if isinstance(size, int):
        return size
    formula: Any = size.node.expr
    key: Hashable = int(formula) if formula.is_Integer else formula
    return key


def typical(size: Any) -> int:
    """Its value in the example, or a guess where that depends on data. It adds no guard."""
    formula: Any = size_key(size)
    if isinstance(formula, int):
        return formula
    if size.node.has_hint():
        return int(size.node.hint)
    return int(formula.xreplace(dict.fromkeys(formula.free_symbols, _UNKNOWN_SIZE)))


def compute_size(size: Any, known: Mapping[Hashable, torch.fx.Node]) -> torch.fx.Node | int | None:
    """Insert nodes for a size, if those that are known have all its symbols."""
    formula: Any = size_key(size)
    if isinstance(formula, int):
        return formula
    if not formula.free_symbols <= known.keys():
        return None
    tracer = torch.fx.proxy.GraphAppendingTracer(next(iter(known.values())).graph)
    symbols = {symbol: torch.fx.Proxy(known[symbol], tracer) for symbol in formula.free_symbols}
    return sympy_interp(PythonReferenceAnalysis, symbols, formula).node
