"""Padding."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import (
    as_uncommitted,
    asarray,
    in_order,
    resolve_order,
)
from .._base.sizes import Size, to_integer
from .._dispatch.fallback import holds_arrays
from .._ops.arguments import (
    along,
)
from .._ops.creation import linspace
from .._ops.generated import top as ops
from .._ops.generated.top import concat
from .._typing import Array, ArrayLike
from . import find

__all__ = ["pad"]

_Pair: TypeAlias = Sequence[Any]

# In the order of the C interface's constants.
_NATIVE_MODES = ("constant", "edge", "reflect", "symmetric", "wrap")
# The one option of each mode.
_OPTIONS = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "maximum": "stat_length",
    "mean": "stat_length",
    "median": "stat_length",
    "minimum": "stat_length",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
}


def _pairs(what: str, given: Any, ndim: int) -> Sequence[_Pair]:
    """A pair (before, after) for each axis, from one number, one pair, or a pair for each."""
    if given is None or isinstance(given, int | float | complex | Size):
        return [(given, given)] * ndim
    if type(given) in (tuple, list) and len(given) == ndim:
        if all(type(pair) in (tuple, list) and len(pair) == 2 for pair in given):
            return cast("Sequence[_Pair]", given)
    if type(given) in (tuple, list) and len(given) == 2 and type(given[0]) in (int, float, Size):
        return [given] * ndim
    try:
        if holds_arrays(given) and (values := as_uncommitted(given)).dtype.kind in "fc":
            return [tuple(pair) for pair in _core.broadcast_to(values, (ndim, 2))]
        return cast("Sequence[_Pair]", np.broadcast_to(given, (ndim, 2)).tolist())
    except ValueError:
        raise ValueError(f"pad: {given} does not give two {what} for each of {ndim} axes") from None


def _widths(given: Any, ndim: int) -> Sequence[_Pair]:
    if not isinstance(given, Mapping):
        return _pairs("widths", given, ndim)
    widths: list[_Pair] = [(0, 0)] * ndim
    for axis, pair in given.items():
        (widths[axis],) = _pairs("widths", pair, 1)
    return widths


# Each function below makes the margin of `width` elements that goes before an axis.


def _spread(x: Array, axis: int, width: int, values: ArrayLike) -> Array:
    shape = (*x.shape[:axis], width, *x.shape[axis + 1 :])
    return _core.broadcast_to(as_uncommitted(values, x.dtype), shape)


def _ramp(x: Array, axis: int, width: int, end: Any) -> Array:
    edge = _core.squeeze(x[along(axis, 0, 1)], axis)
    return cast("Array", linspace(end, edge, width, False, dtype=x.dtype, axis=axis))


def _statistic(mode: str, x: Array, axis: int, width: int, length: int | None) -> Array:
    if length is not None and round(length) < (mode in ("maximum", "minimum")):
        raise ValueError(f"pad: a stat_length of {length} gives no value to pad with")
    fold: Any = {"maximum": ops.max, "minimum": ops.min, "mean": ops.mean}.get(mode) or find(
        "median"
    )
    value = fold(x[along(axis, 0, length and round(length))], axis, keepdims=True)
    return _spread(x, axis, width, _core.round(value) if x.dtype.kind in "iu" else value)


def _odd_reflection(x: Array, axis: int, width: int, skipped: int) -> Array:
    """Reflect through the edge's value, a period at a time. ``skipped`` is 1 to omit the edge."""
    size, extended = x.shape[axis], x
    if size == 1:
        return _spread(x, axis, width, x)
    while (missing := width + size - extended.shape[axis]) > 0:
        period = extended[along(axis, skipped, skipped + min(missing, size - skipped))]
        mirrored = 2 * extended[along(axis, 0, 1)] - _core.flip(period, axis)
        extended = concat([mirrored.astype(x.dtype), extended], axis)
    return extended[along(axis, 0, width)]


def _margin(mode: str, x: Array, axis: int, width: int, option: Any) -> Array:
    if mode == "constant":
        return _spread(x, axis, width, option)
    if not x.shape[axis]:
        raise ValueError(f"pad: axis {axis} of shape {x.shape} has no elements to pad with")
    if mode == "linear_ramp":
        return _ramp(x, axis, width, 0 if option is None else option)
    if mode in ("reflect", "symmetric"):
        return _odd_reflection(x, axis, width, mode == "reflect")
    return _statistic(mode, x, axis, width, option)


def _by_margins(mode: str, x: Array, widths: Sequence[_Pair], options: Sequence[_Pair]) -> Array:
    """Each axis is padded in turn, so the corners come from the margins of earlier axes."""
    result = x
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, options, strict=True)):
        if to_integer(before) < 0 or to_integer(after) < 0:
            raise ValueError(f"pad: the widths {before} and {after} must not be negative")
        parts = [_margin(mode, result, axis, before, first), result] if before else [result]
        if after:
            margin = _margin(mode, _core.flip(result, axis), axis, after, last)
            parts.append(_core.flip(margin, axis))
        result = concat(parts, axis)
    return result.copy()


def pad(
    array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any
) -> Array:
    """Add elements around each axis, in any of NumPy's modes.

    ``pad_width`` is one number, a pair (before, after), a pair for each axis, or a dictionary by
    axis. The options ``constant_values``, ``end_values`` and ``stat_length`` take the first three
    forms, and ``reflect_type`` is "even" or "odd". NumPy runs a ``mode`` that is a function.
    """
    x = asarray(array)
    if callable(mode):
        raise dtypes.Unsupported("pad: only NumPy takes a function as the mode")
    if not isinstance(mode, str) or mode not in _OPTIONS:
        raise ValueError(f"pad: mode is {mode!r}, but must be one of {', '.join(_OPTIONS)}")
    if kwargs and (unknown := kwargs.keys() - {_OPTIONS[mode]}):
        raise ValueError(f"pad: the mode {mode!r} takes no argument {min(unknown)!r}")
    widths, option = _widths(pad_width, x.ndim), kwargs.get(_OPTIONS[mode] or "")
    if mode in ("constant", "empty"):
        is_several = isinstance(option, (list, tuple, range)) or getattr(option, "ndim", 0) > 0
        mode, is_native = "constant", not is_several
    else:
        is_native = mode in _NATIVE_MODES and option != "odd"
        option = None if mode in _NATIVE_MODES else option
    if is_native:
        sides = [pair[0] for pair in widths], [pair[1] for pair in widths]
        padded = _core.pad(x, sides, _NATIVE_MODES.index(mode), option)
    else:
        padded = _by_margins(mode, x, widths, _pairs("values", option, x.ndim))
    return padded if _core.is_contiguous(x) else in_order(padded, resolve_order("A", x))
