"""Saved state: restoring the arrays of a module or an optimiser, and the names in pickles."""

from __future__ import annotations

from collections.abc import Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any

from . import _core
from ._conversion import asarray
from ._dtypes import DType
from ._runtime import sync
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
    sync(values)  # A value that fails raises here, before any is assigned.
    for name, value in values.items():
        _core.assign(targets[name], value)


def publish(namespace: Mapping[str, Any]) -> None:
    """Make a public module the home of what it takes from private ones, and of their methods.

    Pickles name things by their homes, and only the public ones never change.
    """

    def is_private(value: object) -> bool:
        home = getattr(value, "__module__", None) or ""
        return home.startswith("stitchjit.") and "._" in home

    for value in namespace.values():
        if callable(value) and not isinstance(value, DType) and is_private(value):
            value.__module__ = namespace["__name__"]
        if isinstance(value, type) and value.__module__ == namespace["__name__"]:
            for name, method in vars(value).items():
                if isinstance(method, FunctionType) and is_private(method):
                    method.__module__ = value.__module__
                    method.__qualname__ = f"{value.__name__}.{name}"
