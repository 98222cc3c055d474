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


def shortcut(
    op: Callable[..., Any] | None, required: int, positional: int, /, **defaults: Any
) -> Callable[[_Callable], _Callable]:
    """Make a function delegate, and skip its Python body when that would only call a native op.

    The op takes ``required`` arguments, and then those with ``defaults``. The first ``positional``
    of them are the function's first. A name with an underscore is not one of the function's.
    """
    keywords = (None,) * required + tuple(defaults)

    def wrap(function: _Callable) -> _Callable:
        native = _core.new_function(function, op, keywords, tuple(defaults.values()), positional)
        return cast("_Callable", functools.update_wrapper(native, function))

    return wrap


delegating = shortcut(None, 0, 0)


def make_delegating(namespace: dict[str, Any]) -> None:
    """Wrap each Python function whose calls NumPy would hand on. Aliases stay one object."""
    wrap = functools.cache(delegating)
    for name, function in namespace.items():
        is_dispatched = isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES)
        if isinstance(function, FunctionType) and is_dispatched and name not in _NEVER_DELEGATED:
            namespace[name] = wrap(function)
