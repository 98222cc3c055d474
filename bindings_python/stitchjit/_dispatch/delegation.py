"""Delegation: given a pandas Series, say, our function lets pandas run the call, as NumPy would."""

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

NUMPY_FUNCTION_TYPES = (np.ufunc, type(np.sum))  # These dispatch on their arguments' types.

# These functions convert to our arrays, or return our dtypes.
_NEVER_DELEGATED = frozenset({"astype", "can_cast", "result_type"})
# A call with one of these keywords has no counterpart in NumPy.
_OWN_KEYWORDS = frozenset({"descending", "device"})
# NumPy builds these from ufuncs, so any operand may override the call, not only the first.
_ELEMENTWISE = frozenset({"clip"})


class _FastPath(NamedTuple):
    """Which calls of a function may go straight to its native op, and with what arguments."""

    positional: int  # How many leading parameters the op and the function have in common.
    # For each parameter of the op: the function's keyword, the default, and the exact types that
    # the op accepts. An ellipsis means no keyword, no default, or any type.
    parameters: tuple[tuple[Any, Any, Any], ...]
    first_dtype: int = 0  # If set, the lowest dtype code that the first argument may have.


_ANY = (..., ..., ...)
_AXES, _KEEPDIMS = ("axis", None, ...), ("keepdims", False, ...)
_BOUND = (int, float, type(None))
_FAST_PATHS = {
    **dict.fromkeys(
        ("all", "any", "argmax", "argmin", "count_nonzero", "max", "mean", "min"),
        _FastPath(2, (_ANY, _AXES, _KEEPDIMS)),
    ),
    **dict.fromkeys(("prod", "sum"), _FastPath(2, (_ANY, _AXES, (..., 0, ...), _KEEPDIMS))),
    **dict.fromkeys(("concat", "expand_dims", "stack"), _FastPath(2, (_ANY, ("axis", 0, (int,))))),
    **dict.fromkeys(
        ("argsort", "sort"), _FastPath(2, (_ANY, ("axis", -1, (int,)), ("descending", False, ...)))
    ),
    "clip": _FastPath(3, (_ANY, ("min", None, _BOUND), ("max", None, _BOUND)), float16._code),
    "flip": _FastPath(2, (_ANY, _AXES)),
    "matrix_transpose": _FastPath(1, (_ANY,)),
    "permute_dims": _FastPath(2, (_ANY, ("axes", ..., ...))),
    "reshape": _FastPath(2, (_ANY, ("shape", ..., ...))),
    "round": _FastPath(1, (_ANY,), int8._code),
    "where": _FastPath(3, (_ANY, _ANY, _ANY)),
}


def delegate(name: str, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call NumPy's function, which dispatches to the other library. An ndarray becomes ours."""
    out = kwargs.get("out")
    result = fallback.run_in_numpy(
        f"{name} of another library's array", function, args, kwargs, out
    )
    if isinstance(result, np.generic) or any(result is x for x in (*args, out)):
        return result
    return fallback.wrap_result(result, next(fallback.arrays_in(args), None))


def _overrides_in_any_position(value: object) -> bool:
    """Whether ``value`` overrides NumPy's functions even when it is not the first argument."""
    return is_foreign(value) and hasattr(value, "__array_function__")


class _Function:
    """The Python half of ``_core.Function``."""

    __name__: str
    __wrapped__: Callable[..., Any]

    def __repr__(self) -> str:
        return f"<function stitchjit.{self.__name__}>"

    def _call(self, /, *args: Any, **kwargs: Any) -> Any:
        """The slow path, for a call in which an argument may be another library's array."""
        name, values = self.__name__, [*args, *kwargs.values()]
        joined = values[0] if type(values[0]) in (list, tuple) else ()
        is_theirs = any(map(is_foreign, values if name in _ELEMENTWISE else values[:1])) or any(
            map(_overrides_in_any_position, (*values, *joined))
        )
        if not is_theirs or _OWN_KEYWORDS & kwargs.keys():
            return self.__wrapped__(*args, **kwargs)
        if fallback.needs_gradient(values) and "out" not in kwargs:
            # If NumPy's result has no labels to keep, our result is equal and has a gradient.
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
    """Wrap a function so that it delegates calls on other libraries' arrays."""
    return cast("_Callable", functools.update_wrapper(_core.new_function(function), function))


def fast_path(function: _Callable) -> _Callable:
    """As :func:`delegating`, but a simple call goes straight to the native op of the same name."""
    native, name = delegating(function), function.__name__
    _core.set_shortcut(native, getattr(_core, name), _FAST_PATHS[name])
    return native


def make_delegating(namespace: dict[str, Any]) -> None:
    """Apply :func:`delegating` wherever NumPy's namesake dispatches. Aliases stay one object."""
    wrap = functools.cache(delegating)
    for name, function in namespace.items():
        is_dispatched = isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES)
        if isinstance(function, FunctionType) and is_dispatched and name not in _NEVER_DELEGATED:
            namespace[name] = wrap(function)
