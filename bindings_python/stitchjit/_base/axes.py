"""Arguments that are one integer or several, such as axes and shapes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .._typing import Array, Integers
from .sizes import to_integer


def to_tuple(integers: Any) -> tuple[int, ...]:
    if type(integers) is int:
        return (integers,)
    are_several = type(integers) in (tuple, list, range) or np.ndim(integers)
    return tuple(map(to_integer, integers if are_several else [integers]))


def resolve_axes(axes: Integers, ndim: int) -> tuple[int, ...]:
    """The axes, with negative ones resolved. An axis that is out of range or repeated raises."""
    given = to_tuple(axes)
    for axis in given:
        if not -ndim <= axis < ndim:
            raise np.exceptions.AxisError(axis, ndim)
    resolved = tuple(axis % ndim for axis in given)
    if len(set(resolved)) < len(resolved):
        raise np.exceptions.AxisError(f"axes {given} name an axis twice")
    return resolved


def resolve_axis(axis: int, ndim: int) -> int:
    if type(axis) is int and -ndim <= axis < ndim:
        return axis % ndim
    (resolved,) = resolve_axes(axis, ndim)
    return resolved


def reduced_axes(x: Array, axis: Integers | None) -> tuple[int, ...]:
    return tuple(range(x.ndim)) if axis is None else resolve_axes(axis, x.ndim)


def reduced_count(x: Array, axis: Integers | None) -> int:
    """How many elements a reduction folds into each result."""
    return math.prod(x.shape[i] for i in reduced_axes(x, axis))
