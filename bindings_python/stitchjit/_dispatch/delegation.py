"""Delegation: given a pandas Series, say, our function lets pandas run the call, as NumPy would."""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from types import FunctionType
from typing import Any, TypeVar, cast

import numpy as np

from .. import _core
from .._base.conversion import is_foreign
from .._base.dtypes import DType, optional_code
from .._base.publishing import add_methods, natively_wrapped
from . import fallback

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

NUMPY_FUNCTION_TYPES = (np.ufunc, type(np.sum))  # These dispatch on their arguments' types.

# These functions convert to our arrays, or return our dtypes.
_NEVER_DELEGATED = frozenset({"astype", "can_cast", "result_type"})
# A call with one of these keywords has no counterpart in NumPy.
_OWN_KEYWORDS = frozenset({"descending", "device"})
# NumPy builds these from ufuncs, so any operand may override the call, not only the first.
_ELEMENTWISE = frozenset({"clip"})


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


def _is_delegated(name: str) -> bool:
    return isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES) and name not in _NEVER_DELEGATED


@functools.cache
def _wrapped(function: Callable[..., Any]) -> Any:
    return natively_wrapped(function, delegates=True)


def delegating(function: _Callable) -> _Callable:
    """The function's one wrapper, which delegates calls on other libraries' arrays."""
    return cast("_Callable", _wrapped(function))


def fast_path(
    *arguments: str | int, first_dtype: DType | None = None, **types: tuple[type, ...]
) -> Callable[[_Callable], _Callable]:
    """As :func:`delegating`, but a simple call goes straight to the native op of the same name.

    Each of the op's ``arguments`` is the name of a parameter, or a constant. A call is simple if it
    gives only those parameters, with exactly the ``types`` that are listed for them, and if its
    first argument is an array of ``first_dtype`` or a later dtype. A function that has no namesake
    in NumPy stays as it is.
    """

    def decorate(function: _Callable) -> _Callable:
        if not _is_delegated(function.__name__):
            return function
        # This runs at import, where inspect.signature would be slow.
        body = function.__code__
        leading = body.co_varnames[: body.co_argcount]
        defaults = dict(zip(leading[::-1], (function.__defaults__ or ())[::-1], strict=False))
        defaults |= function.__kwdefaults__ or {}

        def described(name: str | int) -> tuple[Any, Any, Any]:
            """The keyword, the default and the types, with an ellipsis for none or any."""
            if isinstance(name, int):
                return ..., name, ...
            if name in leading[: body.co_posonlyargcount]:
                return ..., ..., ...
            return name, defaults.get(name, ...), types.get(name, ...)

        shared = len(list(itertools.takewhile(bool, map(operator.eq, leading, arguments))))
        op, code = getattr(_core, function.__name__), optional_code(first_dtype)
        _core.set_fast_path(_wrapped(function), op, tuple(map(described, arguments)), shared, code)
        return delegating(function)

    return decorate


def make_delegating(namespace: dict[str, Any]) -> None:
    """Apply :func:`delegating` wherever NumPy's namesake dispatches. Aliases stay one object."""
    for name, function in namespace.items():
        if isinstance(function, FunctionType) and _is_delegated(name):
            namespace[name] = delegating(function)
