"""Forwarding: every public name of NumPy that we do not implement is NumPy's, on shared memory.

``stitchjit.a.b`` is whatever :func:`adopt` makes of ``numpy.a.b``. Nothing here is imported until
a program uses such a name.
"""

from __future__ import annotations

import functools
import importlib
import inspect
import sys
from collections.abc import Callable, Iterable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import Any

import numpy as np

from .._dispatch import fallback, signatures
from .._dispatch.delegation import NUMPY_FUNCTION_TYPES
from .._numpy_protocols import QUERIES, counterpart
from .classes import stand_in


def _in_numpy(path: str) -> str:
    return "numpy" + path.removeprefix("stitchjit")


@functools.cache
def _numpy_module(path: str) -> ModuleType | None:
    """NumPy's module for one of our paths. It may be only an attribute, as ``numpy.emath`` is."""
    if path == "stitchjit":
        return np
    parent_path, _, name = path.rpartition(".")
    if name.startswith("_") or (parent := _numpy_module(parent_path)) is None:
        return None
    if isinstance(found := getattr(parent, name, None), ModuleType):
        return found
    inner = f"{parent.__name__}.{name}"
    is_there = hasattr(parent, "__path__") and find_spec(inner)
    return importlib.import_module(inner) if is_there else None


class Forwarded:
    """One of NumPy's functions or ufuncs, which takes our arrays and returns ours."""

    def __init__(self, function: Callable[..., Any], module: str, name: str) -> None:
        self._numpy = self.__wrapped__ = function
        self.__module__, self.__name__, self.__qualname__ = module, function.__name__, name
        self.__doc__ = function.__doc__
        self._label = f"{_in_numpy(module)}.{name}"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if self._numpy in QUERIES:
            return self._numpy(*args, **kwargs)
        if self.__module__.startswith("stitchjit.ma"):  # A mask or its data must not be copied.
            targets = signatures.targets(self._label, self._numpy, args, kwargs)
            return fallback.run_in_numpy(self._label, self._numpy, args, kwargs, targets)
        return fallback.forward(self._label, self._numpy, args, kwargs)

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """So that ``isinstance(f, numpy.ufunc)`` holds, as it does for our own ufuncs."""
        return np.ufunc if isinstance(self._numpy, np.ufunc) else Forwarded

    def __getattr__(self, name: str) -> Any:
        """The attributes of a ufunc, such as ``nin`` and ``reduce``."""
        if name.startswith("_"):
            raise AttributeError(name)
        value = getattr(self._numpy, name)
        return adopt(value, self.__module__, f"{self.__qualname__}.{name}")

    def __eq__(self, other: object) -> bool:
        return other is self or other is self._numpy

    def __hash__(self) -> int:
        return hash(self._numpy)

    def __reduce__(self) -> str:
        return self.__qualname__

    def __repr__(self) -> str:
        return f"<function {self._label}, forwarded>"


def adopt(value: Any, module: str, name: str) -> Any:
    """What our ``module`` offers under ``name``, where NumPy's module has ``value``."""
    if isinstance(value, ModuleType):
        return importlib.import_module(f"{module}.{name}")
    is_function = inspect.isroutine(value) or isinstance(value, NUMPY_FUNCTION_TYPES)
    if not is_function and not isinstance(value, type):
        return value
    if (ours := counterpart(value)) is not None:  # An alias, such as ``double`` for ``float64``.
        return ours
    return Forwarded(value, module, name) if is_function else stand_in(value, module, name)


def find(module: str, name: str) -> Any:
    """A public attribute that our module lacks. It is stored there, so that it is made once."""
    if name.startswith("_") or not hasattr(_numpy_module(module), name):
        raise AttributeError(f"module {module!r} has no attribute {name!r}")
    value = getattr(_numpy_module(module), name)
    return vars(sys.modules[module]).setdefault(name, adopt(value, module, name))


def names(module: str) -> Iterable[str]:
    """The names that ``from numpy.a import *`` gives, for our module ``stitchjit.a``."""
    theirs = _numpy_module(module)
    return [name for name in getattr(theirs, "__all__", dir(theirs)) if name[0] != "_"]


def forward_missing_names(namespace: dict[str, Any]) -> None:
    """Give the module with these globals each name of NumPy's like-named module that it lacks."""
    module = namespace["__name__"]
    namespace["__getattr__"] = functools.partial(find, module)
    namespace["__dir__"] = lambda: {*namespace, *names(module)}


class _Loader:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        forward_missing_names(vars(module))
        vars(module)["__all__"] = names(module.__name__)


def module_spec(path: str) -> ModuleSpec | None:
    """How to import a module, such as ``stitchjit.testing``, of which only NumPy has the code."""
    if _numpy_module(path) is None:
        return None
    return ModuleSpec(path, _Loader(), is_package=True)  # type: ignore[arg-type]
