"""Leaving a call on another library's array to that library, as NumPy's function would."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from .. import _core
from .._base.conversion import is_foreign
from .._base.dtypes import float16, int8
from .._base.publishing import add_methods
from . import fallback

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

NUMPY_FUNCTION_TYPES = (np.ufunc, type(np.sum))  # Those that dispatch on their arguments' types.

# These convert, or answer with our dtypes.
_NEVER_DELEGATED = frozenset({"astype", "can_cast", "result_type"})
# With one of these, a call has no counterpart in NumPy.
_OWN_KEYWORDS = frozenset({"descending", "device"})
# NumPy's are made of ufuncs, so any operand may take the call, not only the first.
_ELEMENTWISE = frozenset({"clip"})


class _Shortcut(NamedTuple):
    """Which calls of a function may go straight to its native op, and with what arguments."""

    positional: int  # So many of the op's first parameters are the function's first.
    # For each of the op's: the function's keyword, the default, and the exact types that the op
    # may be given. An ellipsis is no keyword, no default, or any type.
    parameters: tuple[tuple[Any, Any, Any], ...]
    first_dtype: int = 0  # If set, the first argument must be an array of this code or above.


_ANY = (..., ..., ...)
_AXES, _KEEPDIMS = ("axis", None, ...), ("keepdims", False, ...)
_BOUND = (int, float, type(None))
_SHORTCUTS = {
    **dict.fromkeys(
        ("all", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min"),
        _Shortcut(2, (_ANY, _AXES, _KEEPDIMS)),
    ),
    **dict.fromkeys(("prod", "sum"), _Shortcut(2, (_ANY, _AXES, (..., 0, ...), _KEEPDIMS))),
    **dict.fromkeys(("concat", "expand_dims", "stack"), _Shortcut(2, (_ANY, ("axis", 0, (int,))))),
    **dict.fromkeys(
        ("argsort", "sort"), _Shortcut(2, (_ANY, ("axis", -1, (int,)), ("descending", False, ...)))
    ),
    "clip": _Shortcut(3, (_ANY, ("min", None, _BOUND), ("max", None, _BOUND)), float16._code),
    "flip": _Shortcut(2, (_ANY, _AXES)),
    "matrix_transpose": _Shortcut(1, (_ANY,)),
    "permute_dims": _Shortcut(2, (_ANY, ("axes", ..., ...))),
    "reshape": _Shortcut(2, (_ANY, ("shape", ..., ...))),
    "round": _Shortcut(1, (_ANY,), int8._code),
    "where": _Shortcut(3, (_ANY, _ANY, _ANY)),
}


def delegate(name: str, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call NumPy's function, which hands the call on. A plain array comes back as one of ours."""
    out = kwargs.get("out")
    result = fallback.run_in_numpy(
        f"{name} of another library's array", function, args, kwargs, out
    )
    if isinstance(result, np.generic) or any(result is x for x in (*args, out)):
        return result
    return fallback.wrap_result(result, next(fallback.arrays_in(args), None))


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
        if fallback.needs_gradient(values) and "out" not in kwargs:
            # If NumPy's result has no labels to keep, ours is the same and has its gradient.
            _core.set_grad_enabled(False)
            try:
                result = fallback.run_in_numpy(name, getattr(np, name), args, kwargs)
            finally:
                _core.set_grad_enabled(True)
            if fallback.is_plain_array(result):
                return self.__wrapped__(*args, **kwargs)
        return delegate(name, getattr(np, name), args, kwargs)


add_methods(_core.Function, _Function)


def delegating(function: _Callable) -> _Callable:
    """Make a function leave other libraries' arrays to them."""
    return cast("_Callable", functools.update_wrapper(_core.new_function(function), function))


def shortcut(function: _Callable) -> _Callable:
    """As :func:`delegating`, but a simple call goes straight to the native op of the same name."""
    native, name = delegating(function), function.__name__
    _core.set_shortcut(native, getattr(_core, name), _SHORTCUTS[name])
    return native


def make_delegating(namespace: dict[str, Any]) -> None:
    """Wrap each Python function whose calls NumPy would hand on. Aliases stay one object."""
    wrap = functools.cache(delegating)
    for name, function in namespace.items():
        is_dispatched = isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES)
        if isinstance(function, FunctionType) and is_dispatched and name not in _NEVER_DELEGATED:
            namespace[name] = wrap(function)
