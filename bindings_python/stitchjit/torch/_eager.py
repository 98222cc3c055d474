"""Finds the calls that only PyTorch's own kernels can judge, which tracing does not show.

The kernels lack some dtypes, check that scalars fit, and each treats empty tensors in its own way.
Such a call is left to them, so that it gives their result or raises their error.
"""

from __future__ import annotations

import functools
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from . import _private
from ._facts import items_of

aten = torch.ops.aten

_MOST_WORK = 1 << 24  # Elements. A larger op is tried on a corner of its tensors, or not at all.
_CORNER = 2
_SUIT_A_CORNER = {"dim", "dims", "pad", "size"}
# Stand-ins hold 0 for these, and otherwise 1.
_POSITIONS = {"index", "indices", "mask", "maximum_indices", "offset2bag", "offsets", "target"}
_UNIT_RANGE = {"start": 0, "end": 1, "step": 1}
_TAKE_EMPTY_TENSORS = aten.cat, aten._to_copy, aten.copy, aten.lift_fresh_copy, aten.sum


@dataclass(frozen=True)
class _StandIn:
    dtype: torch.dtype
    shape: tuple[int, ...]
    value: int


@dataclass(frozen=True)
class _Literal:
    """As keys of a cache, 1, 1.0 and True would be the same."""

    value: Any
    kind: type


def reason_to_leave(op: Any, arguments: Mapping[str, Any]) -> str | None:
    """Why a call must stay with PyTorch, if it must. The arguments are examples, by name."""
    leaves = [x for given in arguments.values() for x in items_of(given)]
    tensors = [x for x in leaves if isinstance(x, torch.Tensor)]
    if op.is_view or op is aten._unsafe_view.default:
        return None
    if any(x.layout != torch.strided or x.is_nested for x in tensors):
        return None
    if torch.Tag.pointwise not in op.tags and op.overloadpacket not in _TAKE_EMPTY_TENSORS:
        # After the first, an empty vector stands for no tensor, or for no indices.
        if any(_count(x) == 0 and (x.ndim > 1 or x is tensors[0]) for x in tensors):
            return "it takes an empty tensor"
    if op.overloadpacket.__name__.endswith("_backward"):
        if not (tensors[0].is_floating_point() or tensors[0].is_complex()):
            return "it takes a gradient of integers"
    devices = [x.device for x in tensors] + [x for x in leaves if isinstance(x, torch.device)]
    if all(device.type == "cpu" for device in devices):
        if error := _trial(op, arguments, tensors):
            return f"PyTorch may refuse it: {error}"
    return None


def _count(x: torch.Tensor) -> int:
    return math.prod(map(_private.typical, x.shape))


def _trial(op: Any, arguments: Mapping[str, Any], tensors: list[torch.Tensor]) -> str | None:
    """The error that the op raises on stand-ins. A scalar that varies is tried at both extremes."""
    if op.overloadpacket is aten.arange:  # Its scalars set its size.
        arguments = {name: _UNIT_RANGE.get(name, x) for name, x in arguments.items()}
    scalars = _private.scalar_names(op)
    integers = [
        (name, n)
        for name, x in arguments.items()
        for n in items_of(x)
        if name not in {*scalars, "low", "high"} and type(n) in (int, torch.SymInt)
    ]
    # No result outgrows the outer product of two operands, stretched by each integer.
    factors = [*sorted(map(_count, tensors))[-2:], *(_private.typical(n) for _, n in integers)]
    is_large = math.prod(abs(n) or 1 for n in factors) > _MOST_WORK
    if is_large and any(name not in _SUIT_A_CORNER for name, _ in integers):
        return None

    def size(n: Any) -> int:
        return min(_private.typical(n), _CORNER) if is_large else _private.typical(n)

    def stand_in(name: str, x: Any, end: int) -> Any:
        if isinstance(x, list | tuple):
            return tuple(stand_in(name, item, end) for item in x)
        if isinstance(x, torch.Tensor):
            return _StandIn(x.dtype, tuple(map(size, x.shape)), int(name not in _POSITIONS))
        if name == "size" or (name == "pad" and is_large):
            return max(size(x), 0)
        if isinstance(x, torch.SymInt | torch.SymFloat | torch.SymBool):
            x = _private.ends_of(x)[end] if name in scalars else _private.typical(x)
        return _Literal(x, type(x))

    # A corner, a guess at a size or a mask of zeros may not fit where the real one does.
    sizes = [n for _, n in integers] + [n for x in tensors for n in x.shape]
    is_guess = is_large or not all(map(_private.is_known, sizes))
    masks = [x for x in items_of(arguments.get("indices")) if x is not None and x.ndim]
    has_mask = any(x.element_size() == 1 for x in masks)
    for end in 0, 1:
        error = _error(op, tuple((name, stand_in(name, x, end)) for name, x in arguments.items()))
        if error and not ((is_guess or has_mask) and re.search("size|shape|dim|range", error)):
            return error
    return None


@functools.lru_cache(4096)
def _error(op: Any, arguments: tuple[tuple[str, Any], ...]) -> str | None:
    def real(x: Any) -> Any:
        if isinstance(x, tuple):
            return [real(item) for item in x]
        if isinstance(x, _StandIn):
            return torch.full(x.shape, x.value, dtype=x.dtype, device="cpu")
        return x.value if isinstance(x, _Literal) else x

    with _private.untraced(), torch.random.fork_rng([]), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            op(**{name: real(x) for name, x in arguments})
        except Exception as error:
            return str(error).partition("\n")[0] or repr(error)
    return None
