"""Attaches private definitions to the public types and modules that users reach them by."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from types import FunctionType
from typing import Any, TypeVar, cast

from .. import _core
from .dtypes import DType

_Callable = TypeVar("_Callable", bound=Callable[..., Any])


def add_methods(target: type, definition: type) -> None:
    """Copy the methods and properties of ``definition`` to a type from a lower layer."""
    for name, value in vars(definition).items():
        if isinstance(value, FunctionType | property):
            setattr(target, name, value)


def natively_wrapped(function: Callable[..., Any], delegates: bool, binds: bool = True) -> Any:
    """The function as a ``_core.Function``, with its shortcut if native code has one.

    Unless it ``binds``, it is like a built-in function, which is no method as a class's attribute.
    """
    name = (
        function.__name__ if function.__name__ == function.__qualname__ else f".{function.__name__}"
    )
    return functools.update_wrapper(_core.new_function(function, name, delegates, binds), function)


def with_shortcut(function: _Callable) -> _Callable:
    """Let native code make the plainest calls; see ``native/array/shortcuts.h``.

    A function that delegates to other libraries gets its shortcut without this.
    """
    return cast("_Callable", natively_wrapped(function, delegates=False))


def publish(namespace: Mapping[str, Any], public: str | None = None) -> None:
    """Set ``__module__`` on the functions and classes that a module re-exports.

    A pickle refers to a function or a class by ``__module__``, and private modules may move. The
    name that is set is ``public``, or by default the module's own.
    """
    public = public or namespace["__name__"]

    def is_private(value: object) -> bool:
        module = getattr(value, "__module__", None) or ""
        return module.startswith("stitchjit.") and "._" in module

    def is_own(method: object) -> bool:
        """False for a function that is also a method, such as ``sum``."""
        is_wrapped = isinstance(method, _core.Function) and "." in method.__qualname__
        return is_wrapped or isinstance(method, FunctionType)

    for value in map(namespace.__getitem__, namespace.get("__all__", namespace)):
        if callable(value) and not isinstance(value, DType) and is_private(value):
            value.__module__ = public
        if isinstance(value, type) and value.__module__ == public:
            for name, method in vars(value).items():
                if is_own(method) and is_private(method):
                    method.__module__, method.__name__ = value.__module__, name
                    method.__qualname__ = f"{value.__name__}.{name}"
