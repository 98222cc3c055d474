"""Objects that build arrays from subscripts."""

from __future__ import annotations

import math
from typing import Any, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import (
    as_index,
    as_uncommitted,
    asarray,
    is_array,
    unless_scalar,
)
from .._base.dtypes import DType
from .._base.sizes import Size
from .._dispatch.fallback import forward
from .._ops.creation import arange, linspace
from .._ops.manipulation import broadcast_arrays
from .._typing import Array, ArrayLike

__all__ = ["c_", "ix_", "mgrid", "ogrid", "r_"]


def _fields(key: slice) -> tuple[Any, Any, Any]:
    return 0 if key.start is None else key.start, key.stop, 1 if key.step is None else key.step


def _is_count(step: Any) -> bool:
    """Whether a step is imaginary, and so counts the points up to and including the stop."""
    return isinstance(step, complex | np.complexfloating) or (
        is_array(step) and step.dtype.kind == "c"
    )


def _points(key: slice) -> Array:
    start, stop, step = _fields(key)
    if _is_count(step):
        return cast("Array", linspace(start, stop, int(abs(step))))
    return arange(start, stop, step)


class Grid:
    """``mgrid[0:3, 0:1:5j]`` stacks the coordinates of a grid. ``ogrid`` leaves them to broadcast.

    An imaginary step is a number of points, of which the last is the stop.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __repr__(self) -> str:
        return f"stitchjit.{self._name}"

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Any:
        if isinstance(key, slice):
            return _points(key)
        numbers = [abs(n) if _is_count(n) else n for one in key for n in _fields(one)]
        dtype = dtypes.result_type(0, *(0 if isinstance(n, Size) else n for n in numbers))
        lines = []
        for axis, one in enumerate(key):
            start, stop, step = _fields(one)
            if _is_count(step):
                count = int(abs(step))
                line = arange(count, dtype=dtype) * ((stop - start) / max(count - 1, 1)) + start
            elif dtype.kind == "f":
                line = arange(math.ceil((stop - start) / step), dtype=dtype) * step + start
            else:
                line = arange(start, stop, step, dtype)
            lines.append(line.reshape([line.size if i == axis else 1 for i in range(len(key))]))
        return tuple(lines) if self._name == "ogrid" else _core.stack(broadcast_arrays(*lines), 0)


class Concatenator:
    """``r_[a, 0, 1:4]`` joins arrays, numbers and ranges in a row. ``c_`` joins them as columns.

    A first item such as "1,2,0" gives the axis to join along, the least number of axes of each
    part, and the axis at which a part that had fewer begins.
    """

    def __init__(self, name: str, *settings: int) -> None:
        self._name, self._settings = name, settings

    def __repr__(self) -> str:
        return f"stitchjit.{self._name}"

    def __getitem__(self, key: Any) -> Any:
        try:
            return self._join(key)
        except dtypes.Unsupported:
            return forward(self._name, getattr(np, self._name).__getitem__, (key,), {})

    def _join(self, key: Any) -> Array:
        items, settings = key if isinstance(key, tuple) else (key,), self._settings
        if items and isinstance(items[0], str):
            if items[0] in ("r", "c"):
                raise dtypes.Unsupported(f"{self._name}: only NumPy has the type matrix")
            given = tuple(map(int, items[0].split(",")))[:3]
            items, settings = items[1:], given + settings[len(given) :]
        if any(isinstance(item, str) for item in items):
            raise ValueError(f"{self._name}: only the first item may be text")
        axis, least, first = settings
        values = [_points(x) if isinstance(x, slice) else unless_scalar(x) for x in items]
        dtype = dtypes.result_type(*values)
        return _core.concat([_raised(_converted(x, dtype), least, first) for x in values], axis)


def _converted(value: Any, dtype: DType) -> Array:
    is_plain = type(value) in (int, float) and dtype.kind == "f" and abs(value) < 2**63
    return _core.astype(value, dtype._code) if is_plain else as_uncommitted(value, dtype)


def _raised(x: Array, least: int, first: int) -> Array:
    """``x`` with at least this many axes, of which its own begin at ``first``."""
    if (added := least - x.ndim) <= 0:
        return x
    before = first + added + 1 if first < 0 else first
    return _core.reshape(x, (*[1] * min(before, added), *x.shape, *[1] * (added - before)))


mgrid, ogrid = Grid("mgrid"), Grid("ogrid")
r_, c_ = Concatenator("r_", 0, 1, -1), Concatenator("c_", -1, 2, 0)


def ix_(*args: ArrayLike) -> tuple[Array, ...]:
    """Indices that pick every combination of the positions, or masks, given for each axis."""
    lines = []
    for axis, given in enumerate(args):
        x = asarray(given if hasattr(given, "dtype") or not np.ndim(given) else as_index(given))
        if x.ndim != 1:
            raise ValueError(f"ix_: needs vectors, but got shape {x.shape}")
        x = _core.nonzero(x)[0] if x.dtype.kind == "b" else x
        lines.append(x.reshape([x.size if i == axis else 1 for i in range(len(args))]))
    return tuple(lines)
