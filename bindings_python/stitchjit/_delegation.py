"""Leaving a call on another library's array to that library, as NumPy's function would."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from . import _core, _fallback
from ._conversion import is_foreign

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

NUMPY_FUNCTION_TYPES = (np.ufunc, type(np.sum))  # Those that dispatch on their arguments' types.

# These convert, or answer with our dtypes.
_NEVER_DELEGATED = frozenset({"astype", "can_cast", "result_type"})
# With one of these, a call has no counterpart in NumPy.
_OWN_KEYWORDS = frozenset({"descending", "device"})
# NumPy's are made of ufuncs, so any operand may take the call, not only the first.
_ELEMENTWISE = frozenset({"clip"})

# For each native op, how many of its first parameters are also the function's first, and then all
# of them with their defaults. The function has no keyword that starts with an underscore.
_REDUCTION = (2, {"_x": ..., "axis": None, "keepdims": False})
_ACCUMULATION = (2, {"_x": ..., "axis": None, "_dtype": 0, "keepdims": False})
_SHORTCUTS: dict[str, tuple[int, Mapping[str, Any]]] = {
    **dict.fromkeys(("all", "any", "argmax", "argmin", "count_nonzero"), _REDUCTION),
    **dict.fromkeys(("max", "mean", "min"), _REDUCTION),
    **dict.fromkeys(("prod", "sum"), _ACCUMULATION),
    "flip": (2, {"_x": ..., "axis": None}),
    "matrix_transpose": (1, {"_x": ...}),
    "permute_dims": (2, {"_x": ..., "axes": ...}),
    "reshape": (2, {"_x": ..., "shape": ...}),
    "stack": (2, {"_arrays": ..., "axis": 0}),
    "where": (3, {"_condition": ..., "_x1": ..., "_x2": ...}),
}


def add_methods(native: type, definition: type) -> None:
    """Put a class's methods and properties on a native type."""
    for name, value in vars(definition).items():
        if isinstance(value, FunctionType | property):
            setattr(native, name, value)


def delegate(name: str, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call NumPy's function, which hands the call on. A plain array comes back as one of ours."""
    out = kwargs.get("out")
    result = _fallback.run_in_numpy(
        f"{name} of another library's array", function, args, kwargs, out
    )
    if isinstance(result, np.generic) or any(result is x for x in (*args, out)):
        return result
    return _fallback.adopted(result, next(_fallback.arrays_in(args), None))


def _takes_every_call(value: object) -> bool:
    """Whether NumPy's functions respect it in any place, and not only as their first argument."""
    return is_foreign(value) and hasattr(value, "__array_function__")


class _Function:
    """The Python half of the native type."""

    __name__: str
    __wrapped__: Callable[..., Any]

    def __repr__(self) -> str:
        return f"<function stitchjit.{self.__name__}>"

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        """A call in which an argument may be another library's array."""
        name, values = self.__name__, [*args, *kwargs.values()]
        joined = values[0] if type(values[0]) in (list, tuple) else ()
        is_theirs = any(map(is_foreign, values if name in _ELEMENTWISE else values[:1])) or any(
            map(_takes_every_call, (*values, *joined))
        )
        if not is_theirs or _OWN_KEYWORDS & kwargs.keys():
            return self.__wrapped__(*args, **kwargs)
        if _fallback.needs_gradient(values) and "out" not in kwargs:
            # If NumPy's result has no labels to keep, ours is the same and has its gradient.
            _core.set_grad_enabled(False)
            try:
                result = _fallback.run_in_numpy(name, getattr(np, name), args, kwargs)
            finally:
                _core.set_grad_enabled(True)
            if _fallback.is_plain(result):
                return self.__wrapped__(*args, **kwargs)
        return delegate(name, getattr(np, name), args, kwargs)


add_methods(_core.Function, _Function)


def _wrapped(function: Any, op: Any, parameters: Mapping[str, Any], positional: int) -> Any:
    defaults = tuple(value for value in parameters.values() if value is not ...)
    native = _core.new_function(function, op, tuple(parameters), defaults, positional)
    return functools.update_wrapper(native, function)


def delegating(function: _Callable) -> _Callable:
    """Make a function leave other libraries' arrays to them."""
    return cast("_Callable", _wrapped(function, None, {}, 0))


def shortcut(function: _Callable) -> _Callable:
    """As :func:`delegating`, but a simple call goes straight to the native op of the same name."""
    name = function.__name__
    positional, parameters = _SHORTCUTS[name]
    return cast("_Callable", _wrapped(function, getattr(_core, name), parameters, positional))


def make_delegating(namespace: dict[str, Any]) -> None:
    """Wrap each Python function whose calls NumPy would hand on. Aliases stay one object."""
    wrap = functools.cache(delegating)
    for name, function in namespace.items():
        is_dispatched = isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES)
        if isinstance(function, FunctionType) and is_dispatched and name not in _NEVER_DELEGATED:
            namespace[name] = wrap(function)
