"""Restoring the arrays of a module or an optimiser."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _core
from ._conversion import asarray
from ._typing import ArrayLike

if TYPE_CHECKING:
    from ._array import Array


def restore(targets: Mapping[str, Array], state: Mapping[str, ArrayLike], strict: bool) -> None:
    """Assign to each target the value of its name. If any does not fit, none is assigned."""
    missing = sorted(targets.keys() - state.keys())
    unexpected = sorted(state.keys() - targets.keys())
    if strict and (missing or unexpected):
        raise ValueError(f"load_state_dict: missing {missing}, and unexpected {unexpected}")
    values = {
        name: asarray(state[name], x.dtype, copy=True).detach()
        for name, x in targets.items()
        if name in state
    }
    for name, value in values.items():
        if value.shape != (shape := targets[name].shape):
            raise ValueError(
                f"load_state_dict: {name!r} has shape {value.shape}, but needs {shape}"
            )
    _core.evaluate(values.values())
    for value in values.values():
        _core.wait(value)
    for name, value in values.items():
        _core.assign(targets[name], value)
