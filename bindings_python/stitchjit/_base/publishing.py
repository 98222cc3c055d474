"""Saved state: restoring the arrays of a module or an optimiser, and the names in pickles."""

from __future__ import annotations

from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .dtypes import DType


def add_methods(native: type, definition: type) -> None:
    """Put a class's methods and properties on a native type."""
    for name, value in vars(definition).items():
        if isinstance(value, FunctionType | property):
            setattr(native, name, value)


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
