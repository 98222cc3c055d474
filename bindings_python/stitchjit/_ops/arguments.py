"""Conversions from the arguments of public functions to those of native ops."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_index, asarray, is_array, to_numpy
from .._base.sizes import Size
from .._dispatch.outputs import cast_checked
from .._typing import Array, ArrayLike, IndexMode


class Generator(Protocol):
    """What an op needs of ``random.Generator``, which is in a higher layer."""

    @property
    def _native(self) -> _core.Generator: ...


def position_in(choices: Sequence[object], given: object, what: str) -> int:
    """The position of an argument among its choices. ``what`` names the argument in the error."""
    if given not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{what} is {given!r}, but must be {', '.join(others)} or {last}")
    return choices.index(given)


def flatten(x: ArrayLike) -> Array:
    x = asarray(x)
    return _core.reshape(x, x.size)


def on_host(x: ArrayLike) -> np.ndarray[Any, Any]:
    """The values as a NumPy array, only to be read. It waits for ours."""
    return to_numpy(x) if is_array(x) else np.asarray(x)


def lenient_axis(x: Array, axis: Any) -> Any:
    """None for the axis 0 or -1 of an array that has no axes, which NumPy often lets pass."""
    return None if not x.ndim and axis in (0, -1) else axis


def clamped(k: int | Size) -> int | Size:
    """A diagonal's offset, clamped to fit 64 bits. No array is large enough to tell."""
    return k if isinstance(k, Size) else max(-(2**62), min(operator.index(k), 2**62))


def as_indices(indices: ArrayLike) -> Array | int:
    return indices if isinstance(indices, Array) else as_index(indices)


def apply_index_mode(name: str, indices: Array, size: int, mode: IndexMode) -> Array:
    """Indices into an axis, with those out of range wrapped, clipped, or left to raise."""
    position_in(("raise", "wrap", "clip"), mode, f"{name}: mode")
    if mode == "raise":
        return indices
    indices = cast_checked(name, indices, dtypes.int64, "same_kind")
    return indices % size if mode == "wrap" else _core.clip(indices, 0, size - 1)


def is_violated(condition: Array) -> bool:
    """Whether any element is true, for a check of an argument's values. It waits for them.

    A traced function cannot read values that depend on its inputs, so those pass the check.
    """
    try:
        return bool(condition.any() if condition.ndim else condition)
    except TypeError:
        return False


def along(axis: int, start: int | None, stop: int | None) -> tuple[slice, ...]:
    """The subscripts that take ``start:stop`` from an axis, which is not negative."""
    return (*[slice(None)] * axis, slice(start, stop))


def on_axis(vector: Array, axis: int, ndim: int) -> Array:
    """A vector, shaped to broadcast along one of ``ndim`` axes."""
    return vector[(..., *[None] * (ndim - 1 - axis))] if axis < ndim - 1 else vector


def needing_rank(name: str, x: ArrayLike, least: int) -> Array:
    x = asarray(x)
    if x.ndim < least:
        raise ValueError(f"{name}: needs at least {least} axes, but got shape {x.shape}")
    return x
