"""All that the back end uses of PyTorch's private interfaces."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from typing import Any

import torch
from torch._C import DispatchKey
from torch._decomp import (
    _core_aten_decompositions_post_autograd,
    decomposition_table,
    get_decompositions,
)
from torch._dispatch.python import no_python_dispatcher
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext
from torch._ops import OpOverload
from torch._prims_common import suggest_memory_format
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis
from torch.utils.checkpoint import CheckpointPolicy

# These are in the core set, or become part of it, but are best written with its other ops.
_ALSO_DECOMPOSED = (
    "_adaptive_avg_pool2d _batch_norm_no_update _batch_norm_with_update "
    "_batch_norm_with_update_functional _native_batch_norm_legit "
    "_native_batch_norm_legit_functional batch_norm_backward grid_sampler_2d "
    "grid_sampler_2d_backward native_batch_norm"
).split()
_UNKNOWN_SIZE = 1009  # Stands in for a size that depends on data, so that strides can be ordered.
_MOST = 2**63 - 1


def decompositions() -> dict[Any, Callable[..., Any]]:
    """PyTorch's formulas, in core ATen ops."""
    more = get_decompositions([getattr(torch.ops.aten, name) for name in _ALSO_DECOMPOSED])
    return {**_core_aten_decompositions_post_autograd(), **more}


def decomposition_of(op: Any) -> Any:
    return decomposition_table[op]


@contextlib.contextmanager
def tracing_with(
    formulas: Mapping[Any, Callable[..., Any] | None], examples: Mapping[Any, Callable[..., Any]]
) -> Iterator[None]:
    """Replace rules that PyTorch keeps with its ops, until the block ends.

    ``formulas`` are those that tracing applies before autograd, whatever its table holds; None
    removes one. ``examples`` give an op's result, with no values. Only tracing reads them, and
    Dynamo compiles on one thread at a time.
    """
    early = DispatchKey.Autograd, DispatchKey.CompositeImplicitAutograd
    changes = {op: dict.fromkeys(early, rule) for op, rule in formulas.items()}
    changes.update({op: {DispatchKey.Meta: rule} for op, rule in examples.items()})
    saved = {op: dict(op.py_kernels) for op in changes}

    def install(op: Any, kernels: Mapping[Any, Any]) -> None:
        op.py_kernels.clear()
        op.py_kernels.update({key: rule for key, rule in kernels.items() if rule})
        op._dispatch_cache.clear()

    try:
        for op, kernels in changes.items():
            install(op, {**saved[op], **kernels})
        yield
    finally:
        for op, kernels in saved.items():
            install(op, kernels)


@contextlib.contextmanager
def untraced() -> Iterator[None]:
    """Within this block ops really run, even while a graph is being traced."""
    with _disable_current_modes(), no_python_dispatcher(), torch._C._DisableAutocast():
        yield


def through_autograd(
    module: torch.fx.GraphModule,
    example_inputs: Sequence[Any],
    compiler: Callable[[torch.fx.GraphModule, Sequence[int]], Callable[..., Any]],
    freezes: bool,
    table: Mapping[Any, Callable[..., Any]],
) -> Callable[..., Any]:
    """Hand the compiler graphs with no mutation, and with the table's formulas applied.

    It also gets the positions of the frozen inputs: the weights, in inference and if ``freezes``.
    """

    def boxed(is_frozen: bool) -> Callable[..., Any]:
        return lambda graph, _: make_boxed_func(
            compiler(graph, _weight_positions() if is_frozen else ())
        )

    compiled: Callable[..., Any] = aot_autograd(
        fw_compiler=boxed(False),
        inference_compiler=boxed(freezes),
        partition_fn=_partition,
        decompositions=table,
    )(module, example_inputs)
    return compiled


def _partition(joint: torch.fx.GraphModule, *positional: Any, **named: Any) -> Any:
    """The forward and backward graphs. If both draw random numbers, they get the same numbers.

    To meet a memory budget PyTorch may repeat a random op, but it restores the generator's state
    only for those that are marked as recomputed.
    """
    graphs = min_cut_rematerialization_partition(joint, *positional, **named)
    forward, backward = ({x.name for x in part.graph.nodes if is_random(x)} for part in graphs)
    if forward.isdisjoint(backward):
        return graphs
    for node in joint.graph.nodes:
        if node.name in forward:
            node.meta["recompute"] = CheckpointPolicy.MUST_RECOMPUTE
            node.meta.setdefault("ac_graph_id", 0)
    return min_cut_rematerialization_partition(joint, *positional, **named)


def is_random(node: torch.fx.Node) -> bool:
    if not is_op(node.target) or torch.Tag.nondeterministic_seeded not in node.target.tags:
        return False
    return bool(all_arguments(node).get("dropout_p") != 0)


def laid_out_like(x: torch.Tensor, like: torch.Tensor) -> torch.Tensor:
    """Contiguous or channels-last, as a kernel would choose."""
    return x.contiguous(memory_format=suggest_memory_format(like))


def _weight_positions() -> Sequence[int]:
    """Which inputs of the graph that is being compiled are parameters or buffers."""
    context = TracingContext.try_get()
    return context.fw_metadata.static_input_indices if context and context.fw_metadata else ()


def changes_of(tensor: torch.Tensor) -> int:
    """How often the tensor has been written in place, as far as PyTorch counts."""
    return 0 if tensor.is_inference() else int(tensor._version)


def is_op(target: Any) -> bool:
    return isinstance(target, OpOverload)


def without_token(node: torch.fx.Node) -> tuple[Any, Any]:
    """A node's op and example results, even if the op is wrapped to keep effects in order."""
    if node.target is torch.ops.higher_order.with_effects:
        return node.args[1], node.meta["val"][1:]
    return node.target, node.meta.get("val")


def all_arguments(node: torch.fx.Node) -> dict[str, Any]:
    return by_name(node.target, node.args, node.kwargs)


def by_name(op: Any, positional: Sequence[Any], named: Mapping[str, Any]) -> dict[str, Any]:
    """An op's arguments in the order of its schema, with the defaults filled in."""
    schema = op._schema.arguments
    given = {**{a.name: x for a, x in zip(schema, positional, strict=False)}, **named}
    return {a.name: given.get(a.name, a.default_value) for a in schema}


def scalar_names(op: Any) -> set[str]:
    """The arguments in which a number is a value, and not a size or an axis."""
    kinds = "number", "Optional[number]", "Tensor"
    return {a.name for a in op._schema.arguments if str(a.type) in kinds}


def size_key(size: Any) -> Hashable:
    """A fixed size, or the formula of a symbolic one. It adds no guard."""
    if isinstance(size, int):
        return size
    formula: Any = size.node.expr
    key: Hashable = int(formula) if formula.is_Integer else formula
    return key


def is_known(size: Any) -> bool:
    """Whether the example has a value for this size."""
    return isinstance(size, int) or bool(size.node.has_hint())


def typical(size: Any) -> int:
    """A size's value in the example, or a guess where that depends on data. It adds no guard."""
    formula: Any = size_key(size)
    if isinstance(formula, int):
        return formula
    if is_known(size):
        return int(size.node.hint)
    return int(formula.xreplace(dict.fromkeys(formula.free_symbols, _UNKNOWN_SIZE)))


def ends_of(number: Any) -> tuple[Any, Any]:
    """The least and the greatest that a symbolic number can be. It adds no guard."""
    if isinstance(number, torch.SymBool):
        return False, True
    if isinstance(number, torch.SymFloat):
        is_from_sizes = all(symbol.is_integer for symbol in number.node.expr.free_symbols)
        most = float(_MOST) if is_from_sizes else sys.float_info.max
        return -most, most
    bounds = number.node.shape_env.bound_sympy(number.node.expr)
    return int(max(bounds.lower, -_MOST)), int(min(bounds.upper, _MOST))


def compute_size(size: Any, known: Mapping[Hashable, torch.fx.Node]) -> torch.fx.Node | int | None:
    """Insert nodes that compute a size, if the ``known`` nodes supply all of its symbols."""
    formula: Any = size_key(size)
    if isinstance(formula, int):
        return formula
    if not formula.free_symbols <= known.keys():
        return None
    tracer = torch.fx.proxy.GraphAppendingTracer(next(iter(known.values())).graph)
    symbols = {symbol: torch.fx.Proxy(known[symbol], tracer) for symbol in formula.free_symbols}
    return sympy_interp(PythonReferenceAnalysis, symbols, formula).node
