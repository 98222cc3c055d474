"""PyTorch's formulas for ops in terms of other ops, mended where they differ from its kernels.

A formula that returns NotImplemented keeps its op in the graph. Unless that op has a lowering,
PyTorch then runs it.
"""

from __future__ import annotations

import contextlib
import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import torch

from . import _eager, _private, _upsampling
from ._facts import DTYPES, tensors_in
from ._ops import LOWERINGS
from ._ops.casts import rounded

aten = torch.ops.aten

Rule = Callable[..., Any]
Arguments = dict[str, Any]

_HALVES = torch.float16, torch.bfloat16
_BARE_DTYPES = torch.uint16, torch.uint32, torch.uint64  # Few of the ops in formulas take these.
_NEAREST, _BICUBIC = 1, 2  # Modes of grid_sampler_2d.
_ZEROS, _BORDER = 0, 1  # Its padding modes.

# Tracing would apply their formulas before it asks the table.
_EARLY = "hardshrink multi_margin_loss multilabel_margin_loss_forward".split()

# By op, for all its overloads. Each may change the arguments, and gets the call to make with them.
_MENDS: dict[Any, Callable[[Callable[[], Any], Arguments], Any]] = {}


@contextlib.contextmanager
def in_force() -> Iterator[dict[Any, Rule]]:
    """Put our decompositions in force for a block, and give the table to trace with."""
    early = {getattr(aten, name).default: None for name in _EARLY}
    with _private.tracing_with({**early, **_upsampling.RULES}, _upsampling.EXAMPLES):
        yield _table()


@functools.cache
def _table() -> dict[Any, Rule]:
    rules: dict[Any, Rule | None] = {
        op: rule
        for op, rule in _private.decompositions().items()
        if op not in LOWERINGS and op not in _upsampling.RULES
    }
    rules.update(
        {op: None for op in (*LOWERINGS, *_upsampling.EXAMPLES) if op.overloadpacket in _MENDS}
    )
    return {op: functools.partial(_apply, op, rule) for op, rule in rules.items()}


def _apply(op: Any, rule: Rule | None, /, *positional: Any, **named: Any) -> Any:
    arguments = _private.by_name(op, positional, named)
    if any(x.dtype in _BARE_DTYPES for x in tensors_in(*arguments.values())):
        return NotImplemented
    if _eager.reason_to_leave(op, arguments):
        return NotImplemented

    def call() -> Any:
        given = list(arguments.values())[: len(positional)]
        if rule is None and all(x is y for x, y in zip(given, positional, strict=True)):
            return NotImplemented
        return (rule or op)(*given, **{name: arguments[name] for name in named})

    mend = _MENDS.get(op.overloadpacket)
    return mend(call, arguments) if mend else call()


def _mends(names: str) -> Callable[[Rule], Rule]:
    def register(mend: Rule) -> Rule:
        _MENDS.update({getattr(aten, name): mend for name in names.split()})
        return mend

    return register


@_mends(
    "affine_grid_generator celu hardshrink linspace logspace nan_to_num softshrink special_xlog1py "
    "threshold threshold_backward xlogy"
)
def _for_ordinary_floats(call: Rule, arguments: Arguments) -> Any:
    """These round or promote in another order, which shows with other operands."""
    dtypes = {x.dtype for x in tensors_in(*arguments.values())}
    dtype, *others = dtypes or [arguments.get("dtype") or torch.get_default_dtype()]
    if others or not dtype.is_floating_point or isinstance(arguments.get("lambd"), bool):
        return NotImplemented

    def is_ordinary(n: float) -> bool:
        fits = abs(n) <= torch.finfo(dtype).max
        return fits and (dtype not in _HALVES or rounded(n, DTYPES[dtype]) == n)

    numbers = [n for n in arguments.values() if isinstance(n, int | float)]
    return call() if all(map(is_ordinary, numbers)) else NotImplemented


@_mends("addcmul")
def _with_a_factor_of_its_kind(call: Rule, arguments: Arguments) -> Any:
    """The kernel truncates a float that scales integers, and the formula refuses it."""
    has_floats = any(x.is_floating_point() for x in tensors_in(*arguments.values()))
    return call() if has_floats or not isinstance(arguments["value"], float) else NotImplemented


@_mends("hardsigmoid_backward")
def _in_single_precision(call: Rule, arguments: Arguments) -> Any:
    """The kernel's constant 1/6 is rounded to float32."""
    return NotImplemented if arguments["self"].dtype is torch.float64 else call()


@_mends("bernoulli")
def _for_probabilities(call: Rule, arguments: Arguments) -> Any:
    x = arguments["self"]
    aten._assert_async.msg(((x >= 0) & (x <= 1)).all(), "bernoulli needs numbers from 0 to 1")
    return call()


@_mends(" ".join(op.overloadpacket.__name__ for op in _upsampling.EXAMPLES))
def _contiguously(call: Rule, arguments: Arguments) -> Any:
    """Makes the result's memory layout match its example's."""
    arguments["grad_output"] = arguments["grad_output"].contiguous()
    return call()


@_mends("logit_backward")
def _with_one_zero(call: Rule, arguments: Arguments) -> Any:
    arguments["self"] = torch.where(arguments["self"] == 0, 0, arguments["self"])
    return call()


def _checked(indices: torch.Tensor, size: Any) -> torch.Tensor:
    """The formulas count a negative index from the end, where the kernels refuse it."""
    numbers = torch.arange(size, device=indices.device)
    return numbers.index_select(0, indices.reshape(-1)).view(indices.shape)


@_mends("index_add index_copy")
def _with_checked_index(call: Rule, arguments: Arguments) -> Any:
    x = arguments["self"]
    if x.ndim == 0 or x.dtype is torch.bool:
        return NotImplemented
    arguments["index"] = _checked(arguments["index"], x.shape[arguments["dim"]])
    return call()


@_mends("index_fill")
def _from_the_front(call: Rule, arguments: Arguments) -> Any:
    """The op takes negative indices, but its formula calls ``index_copy``."""
    x, index = arguments["self"], arguments["index"]
    size = x.shape[arguments["dim"]] if x.ndim else 1
    arguments["index"] = torch.where(index < 0, index + size, index)
    return call()


@_mends("max_unpool2d max_unpool3d")
def _with_checked_places(call: Rule, arguments: Arguments) -> Any:
    arguments["indices"] = _checked(arguments["indices"], math.prod(arguments["output_size"]))
    return call()


@_mends("grid_sampler_2d")
def _for_any_grid(call: Rule, arguments: Arguments) -> Any:
    """The formula gives 0 for a point that is not finite. The kernel clips it, or gives NaN."""
    grid, mode, padding = (arguments[x] for x in ("grid", "interpolation_mode", "padding_mode"))
    if grid.dtype in _HALVES:
        return NotImplemented  # The kernel rounds positions to that type.
    if mode != _BICUBIC and padding != _ZEROS:
        is_lost = grid.isnan() if padding == _BORDER else ~grid.isfinite()
        arguments["grid"] = torch.where(is_lost, -1, grid)
    elif mode != _NEAREST:
        is_finite = grid[..., 0].isfinite() & grid[..., 1].isfinite()
        return torch.where(is_finite[:, None], call(), math.nan)
    return call()


@_mends("nll_loss_backward nll_loss2d_backward")
def _at_targets_alone(call: Rule, arguments: Arguments) -> Any:
    """The formula multiplies by 0 elsewhere, which makes NaN of an infinite gradient."""
    x, target = arguments["self"], arguments["target"]
    axis = min(x.ndim - 1, 1)
    classes = torch.arange(x.shape[axis], device=x.device).view(-1, *[1] * (x.ndim - axis - 1))
    return torch.where(classes == (target.unsqueeze(axis) if axis else target), call(), 0)


@_mends(
    "native_layer_norm native_group_norm _native_batch_norm_legit "
    "_native_batch_norm_legit_functional _native_batch_norm_legit_no_training"
)
def _with_wide_statistics(call: Rule, arguments: Arguments) -> Any:
    """With float32 parameters, the kernels save a half type's statistics in float32."""
    x = arguments["input"]
    dtypes = {y.dtype for y in tensors_in(*arguments.values())}
    if x.dtype not in _HALVES or torch.float32 not in dtypes:
        return call()
    arguments["input"] = x.float()
    result, *statistics = call()
    return result.to(x.dtype), *statistics


@_mends("_linalg_det _linalg_slogdet")
def _of_the_transpose(call: Rule, arguments: Arguments) -> Any:
    """The kernels factorise the transpose of a contiguous real matrix; gradients expect it."""
    x = arguments["A"]
    if x.is_contiguous() and not x.is_complex() and not x.mT.is_contiguous():
        arguments["A"] = x.mT
    return call()
