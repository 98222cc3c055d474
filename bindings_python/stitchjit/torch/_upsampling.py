"""``interpolate`` as gathers and sums, wherever those give what PyTorch's kernels give.

PyTorch's own formulas ignore the kernels' special cases, and turn infinities into NaNs.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch

from . import _private

aten = torch.ops.aten

Scale = float | None
# For float64, the precision in which a position is rounded down depends on the kernel.
_NARROW = torch.float16, torch.bfloat16, torch.float32


def _interpolate(op: Any, x: torch.Tensor, sizes: Any, *rest: Any) -> torch.Tensor:
    """Apply the op's formula where it gives what the kernel gives, and otherwise call the op."""
    *options, scales = rest
    if (sizes is None) == (scales is None) or len(sizes or scales) != x.ndim - 2:
        raise RuntimeError("needs either a size or a scale factor for each spatial axis")
    if scales is None:
        scales = [None] * len(sizes)
    else:
        pairs = zip(x.shape[2:], scales, strict=True)
        sizes = [n * int(s) if s == int(s) else torch.sym_int(n * s) for n, s in pairs]
    formula, dtypes = _FORMULAS[op]
    is_exact = x.dtype in dtypes and _is_plain(x, sizes, scales)
    return (formula if is_exact else op.default)(x, sizes, *options, *scales)


def _is_plain(x: torch.Tensor, sizes: Sequence[Any], scales: Sequence[Scale]) -> bool:
    """Some kernels ignore a scale that leaves a size the same or doubles it, and some do not."""
    return all(_private.typical(n) > 0 for n in (*x.shape[1:], *sizes)) and not any(
        scale is not None and scale != int(scale) and size in (length, 2 * length)
        for length, size, scale in zip(x.shape[2:], sizes, scales, strict=True)
    )


def _ratio(length: Any, size: Any, scale: Scale) -> Any:
    return 1 / scale if scale else length / size


def _last_first(sizes: Sequence[Any], scales: Sequence[Scale]) -> list[tuple[int, Any, Scale]]:
    """The spatial axes. In this order, the passes over the enlarged tensor move whole rows."""
    return list(zip(range(2, 2 + len(sizes)), sizes, scales, strict=True))[::-1]


def _taken(x: torch.Tensor, axis: int, places: torch.Tensor) -> torch.Tensor:
    return aten._unsafe_index(x, [*[None] * axis, places])


def _nearest(offset: float, x: torch.Tensor, sizes: Any, *scales: Scale) -> torch.Tensor:
    y = x
    for axis, size, scale in _last_first(sizes, scales):
        numbers = torch.arange(size, device=x.device).float() + offset
        places = (numbers * _ratio(x.shape[axis], size, scale)).long()
        y = _taken(y, axis, places.clamp(max=x.shape[axis] - 1))
    return _private.laid_out_like(y, x)


def _linear(x: torch.Tensor, sizes: Any, aligns: bool, *scales: Scale) -> torch.Tensor:
    y = x.to(torch.promote_types(x.dtype, torch.float32))
    for axis, size, scale in _last_first(sizes, scales):
        length, numbers = x.shape[axis], torch.arange(size, device=x.device).to(y.dtype)
        if aligns:
            positions = numbers * ((length - 1) / torch.sym_max(size - 1, 1))
        else:
            positions = ((numbers + 0.5) * _ratio(length, size, scale) - 0.5).clamp(min=0)
        first = positions.long().clamp(max=length - 1)
        # An axis that keeps its size is mixed with nothing but itself.
        second = (first + torch.sym_min(abs(size - length), 1)).clamp(max=length - 1)
        share = (positions - first).clamp(0, 1)[(..., *[None] * (x.ndim - axis - 1))]
        y = _taken(y, axis, first) * (1 - share) + _taken(y, axis, second) * share
    return _private.laid_out_like(y.to(x.dtype), x)


_LINEAR = _linear, (*_NARROW, torch.float64)
_PICKED = (*_NARROW, torch.uint8)

# For each op: its formula, and the dtypes in which that matches the kernel.
_FORMULAS: dict[Any, tuple[Callable[..., Any], Sequence[torch.dtype]]] = {
    aten.upsample_linear1d: _LINEAR,
    aten.upsample_bilinear2d: _LINEAR,
    aten.upsample_trilinear3d: _LINEAR,
    aten.upsample_bicubic2d: (_private.decomposition_of(aten.upsample_bicubic2d.default), _NARROW),
    **{
        getattr(aten, f"{name}{rank}d"): (functools.partial(_nearest, offset), _PICKED)
        for name, offset in [("upsample_nearest", 0), ("_upsample_nearest_exact", 0.5)]
        for rank in (1, 2, 3)
    },
}

# ``interpolate`` calls the first overload. With no rule, the second stays with PyTorch.
RULES: dict[Any, Callable[..., Any] | None] = {
    **{op.vec: functools.partial(_interpolate, op) for op in _FORMULAS},
    **{op.default: None for op in _FORMULAS},
}


def _gradient_example(grad: torch.Tensor, _sizes: Any, shape: Any, *_: Any) -> torch.Tensor:
    return grad.new_empty(shape)


# For most of these ops, PyTorch's own examples take only fixed sizes.
EXAMPLES = {getattr(aten, f"{op.__name__}_backward").default: _gradient_example for op in _FORMULAS}
