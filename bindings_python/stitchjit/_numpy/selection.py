"""Picking elements by conditions, and applying functions to parts of an array."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axis, to_tuple
from .._base.conversion import as_uncommitted, asarray, is_array, is_foreign, unless_scalar
from .._dispatch.fallback import holds_arrays, is_plain_array, wrap_result
from .._dispatch.outputs import cast_checked, store
from .._ops.arguments import (
    along,
    apply_index_mode,
    flatten,
    is_violated,
)
from .._ops.creation import zeros_like
from .._ops.generated.top import moveaxis
from .._ops.manipulation import expand_dims
from .._typing import Array, ArrayLike, IndexMode, Integers, Output

__all__ = [
    "apply_along_axis", "apply_over_axes", "choose", "compress", "extract", "piecewise", "select",
]  # fmt: skip


def choose(
    a: ArrayLike, choices: Iterable[ArrayLike], out: Output = None, mode: IndexMode = "raise"
) -> Array:
    """For each index in ``a``, the element of that choice. All of them broadcast."""
    listed = [unless_scalar(x) for x in choices]
    if not listed:
        raise ValueError("choose: needs at least one choice")
    dtype, count = dtypes.result_type(*listed), len(listed)
    index = apply_index_mode("choose", cast_checked("choose", a, dtypes.int64, "safe"), count, mode)
    if mode == "raise" and is_violated((index < 0) | (index >= count)):
        raise ValueError(f"choose: an index is not that of one of the {count} choices")
    result = as_uncommitted(listed[0], dtype)
    for number, choice in enumerate(listed):
        result = _core.where(index == number, choice, result)
    return store("choose", result, out)


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Output = None
) -> Array:
    """The slices along an axis for which the condition holds. It may be shorter than the axis."""
    mask, x = as_uncommitted(condition, dtypes.bool), flatten(a) if axis is None else asarray(a)
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, but has shape {mask.shape}")
    axis = resolve_axis(axis or 0, x.ndim)
    if mask.size > (size := x.shape[axis]) and mask[size:].any():
        raise IndexError(f"compress: the condition holds beyond the axis, of size {size}")
    if mask.size != size:
        mask, x = mask[:size], x[along(axis, 0, mask.size)]
    return store("compress", x[(*[slice(None)] * axis, mask)], out, "safe")


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements for which the condition holds, with both flattened."""
    return compress(flatten(condition), arr)


def select(
    condlist: Sequence[ArrayLike], choicelist: Sequence[ArrayLike], default: ArrayLike = 0
) -> Array:
    """For each element, the choice of the first condition that holds, or else the default."""
    if len(condlist) != len(choicelist) or not len(condlist):
        raise ValueError("select: needs at least one condition, and a choice for each")
    choices = [unless_scalar(x) for x in (*choicelist, default)]
    result = as_uncommitted(choices[-1], dtypes.result_type(*choices))
    for number in reversed(range(len(condlist))):
        if (holds := as_uncommitted(condlist[number])).dtype.kind != "b":
            raise TypeError(f"select: condition {number} must be of bools, but is {holds.dtype}")
        result = _core.where(holds, choices[number], result)
    return result if result.ndim else asarray(result)


def piecewise(x: ArrayLike, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any) -> Array:
    """Apply each function, or constant, to the elements for which its condition holds.

    A later condition overrides an earlier one. One more function applies where none holds.
    """
    x = asarray(x)
    is_bare = not np.ndim(condlist[0]) and x.ndim if _has_items(condlist) else True
    masks = [asarray(one, dtypes.bool) for one in ([condlist] if is_bare else condlist)]
    if len(funclist) == len(masks) + 1:
        masks.append(~_core.stack(masks, 0).any(0))
    if len(funclist) != len(masks):
        count = len(masks)
        raise ValueError(
            f"piecewise: with {count} conditions, needs {count} or {count + 1} functions"
        )
    result = zeros_like(x)
    for mask, piece in zip(masks, funclist, strict=True):
        if not callable(piece):
            result[mask] = piece
        elif (inside := x[mask]).size:
            result[mask] = piece(inside, *args, **kw)
    return result


def _has_items(value: Any) -> bool:
    return isinstance(value, list | tuple) or np.ndim(value) > 0


def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Any:
    """Call a function on each line along an axis. The axes of its results replace that axis."""
    x = asarray(arr)
    axis = resolve_axis(axis, x.ndim)
    lines = moveaxis(x, axis, -1)
    results: list[Any] = []
    for place in itertools.product(*map(range, lines.shape[:-1])):
        result = func1d(lines[place], *args, **kwargs)
        if is_foreign(result):
            raise dtypes.Unsupported("apply_along_axis: the function gave another library's array")
        # The function may return a buffer that it will reuse.
        results.append(_core.copy(result) if holds_arrays(result) else np.array(result))
    if not results:
        raise ValueError(f"apply_along_axis: an array of shape {x.shape} has no lines")
    if is_array(first := results[0]) or (is_plain_array(first) and any(map(is_array, results))):
        dtype = dtypes.to_dtype(first.dtype)
        alike = [_core.broadcast_to(as_uncommitted(y, dtype), first.shape) for y in results]
        stacked = _core.stack(alike, 0)
    else:
        stacked = wrap_result(np.array(results, first.dtype), x)
    outer, inner = lines.ndim - 1, stacked.ndim - 1
    order = [*range(axis), *range(outer, outer + inner), *range(axis, outer)]
    return stacked.reshape(lines.shape[:-1] + stacked.shape[1:]).transpose(order)


def apply_over_axes(func: Callable[..., Any], a: ArrayLike, axes: Integers) -> Array:
    """Call ``func(a, axis)`` for each axis in turn. An axis that it removes is put back."""
    x = asarray(a)
    for given in to_tuple(axes):
        axis = resolve_axis(given, x.ndim)
        result = asarray(func(x, axis))
        if result.ndim not in (x.ndim, x.ndim - 1):
            raise ValueError(f"apply_over_axes: shape {x.shape} became {result.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x
