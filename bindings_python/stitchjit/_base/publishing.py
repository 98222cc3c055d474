"""Attaches private definitions to the public types and modules that users reach them by."""

from __future__ import annotations

from collections.abc import Mapping
from types import FunctionType
from typing import Any

from .dtypes import DType


def add_methods(target: type, definition: type) -> None:
    """Copy the methods and properties of ``definition`` to a type from a lower layer."""
    for name, value in vars(definition).items():
        if isinstance(value, FunctionType | property):
            setattr(target, name, value)


def publish(namespace: Mapping[str, Any], public: str | None = None) -> None:
    """Set ``__module__`` on the functions and classes that a module re-exports.

    A pickle refers to a function or a class by ``__module__``, and private modules may move. The
    name that is set is ``public``, or by default the module's own.
    """
    public = public or namespace["__name__"]

    def is_private(value: object) -> bool:
        module = getattr(value, "__module__", None) or ""
        return module.startswith("stitchjit.") and "._" in module

    for value in map(namespace.__getitem__, namespace.get("__all__", namespace)):
        if callable(value) and not isinstance(value, DType) and is_private(value):
            value.__module__ = public
        if isinstance(value, type) and value.__module__ == public:
            for name, method in vars(value).items():
                if isinstance(method, FunctionType) and is_private(method):
                    method.__module__, method.__name__ = value.__module__, name
                    method.__qualname__ = f"{value.__name__}.{name}"
