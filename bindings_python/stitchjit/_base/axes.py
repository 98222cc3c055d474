"""Arguments that are one integer or several, such as axes and shapes."""

from typing import Any

import numpy as np

from .._typing import Integers
from .sizes import to_integer


def to_tuple(integers: Any) -> tuple[int, ...]:
    return tuple(map(to_integer, integers if np.ndim(integers) else [integers]))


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
