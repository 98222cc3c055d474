"""When one of our functions leaves a call to NumPy's function of the same name.

Given a pandas Series, say, it delegates: NumPy lets pandas run the call. If it raises
``TypeError``, as for strings or an option that it lacks, it forwards: NumPy runs the call.
"""

from __future__ import annotations

import functools
import itertools
import operator
from collections.abc import Callable, Mapping, Sequence
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any, TypeVar, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import is_foreign
from .._base.dtypes import DType, Unsupported, optional_code
from .._base.publishing import add_methods, natively_wrapped
from . import fallback, signatures

_Callable = TypeVar("_Callable", bound=Callable[..., Any])

NUMPY_FUNCTION_TYPES = (np.ufunc, type(np.sum))  # These dispatch on their arguments' types.

# Our object for each of NumPy's callables, in the modules that have been imported so far.
COUNTERPARTS: dict[Any, Any] = {}

# These functions convert to our arrays, or return our dtypes.
_NEVER_DELEGATED = frozenset({"astype", "can_cast", "result_type"})
# A call with one of these keywords has no counterpart in NumPy.
_OWN_KEYWORDS = frozenset({"descending", "device"})
# NumPy builds these from ufuncs, so any operand may override the call, not only the first.
_ELEMENTWISE = frozenset({"clip"})
# These give writable views of their first argument.
_VIEWS = frozenset(
    """array_split atleast_1d atleast_2d atleast_3d dsplit expand_dims flip fliplr flipud hsplit
    matrix_transpose moveaxis permute_dims ravel reshape rollaxis rot90 split squeeze swapaxes
    transpose unstack vsplit""".split()
)


def delegate(name: str, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """Call NumPy's function, which dispatches to the other library. An ndarray becomes ours."""
    out = kwargs.get("out")
    result = fallback.run_in_numpy(
        f"{name} of another library's array", function, args, kwargs, out
    )
    if isinstance(result, np.generic) or any(result is x for x in (*args, out)):
        return result
    return fallback.wrap_result(result, next(fallback.arrays_in(args), None))


def recover(
    error: Exception,
    name: str,
    theirs: Callable[..., Any] | None,
    args: tuple[Any, ...],
    kwargs: Mapping[str, Any],
) -> Any:
    """Forward a call for which our function raised ``error``.

    If NumPy raises such an error too, our error stands, unless it only says what we lack.
    """
    if theirs is None or not fallback.may_retry(error, args, kwargs):
        raise error
    try:
        return fallback.forward(name, theirs, args, kwargs)
    except (TypeError, OverflowError) as their_error:
        if isinstance(error, Unsupported):
            raise their_error from error
    raise error


def _overrides_in_any_position(value: object) -> bool:
    """Whether ``value`` overrides NumPy's functions even when it is not the first argument."""
    return is_foreign(value) and hasattr(value, "__array_function__")


class _Function:
    """The Python half of ``_core.Function``."""

    __name__: str
    __qualname__: str
    __wrapped__: Callable[..., Any]
    _numpy: Any  # NumPy's function of this name, if calls may be left to it.

    def __repr__(self) -> str:
        return f"<function stitchjit.{self.__name__}>"

    def _recover(self, error: Exception, /, *args: Any, **kwargs: Any) -> Any:
        """Native code calls this when a call has raised ``TypeError`` or ``OverflowError``."""
        ours = self.__wrapped__
        theirs: Any = getattr(self, "_numpy", None)
        may_be_misnamed = theirs is not None and not isinstance(error, Unsupported)
        if may_be_misnamed and not signatures.accepts(ours, args, kwargs):
            translated = signatures.translate(theirs, ours, args, kwargs)
            if signatures.accepts(ours, *translated):
                return cast("Callable[..., Any]", self)(*translated[0], **translated[1])
            error = Unsupported(str(error))
        return recover(error, self.__qualname__, theirs, args, kwargs)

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
                result = fallback.run_in_numpy(name, self._numpy, args, kwargs)
            finally:
                _core.set_grad_enabled(True)
            if fallback.is_plain_array(result):
                return self.__wrapped__(*args, **kwargs)
        return delegate(name, self._numpy, args, kwargs)


add_methods(_core.Function, _Function)


def _is_delegated(name: str) -> bool:
    return isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES) and name not in _NEVER_DELEGATED


_WRAPPERS: dict[Callable[..., Any], Any] = {}


def delegating(function: _Callable, theirs: Any = None) -> _Callable:
    """The function's one wrapper, which leaves calls to ``theirs``, by default its namesake."""
    given: object = function
    plain = given.__wrapped__ if isinstance(given, _core.Function) else function
    if plain not in _WRAPPERS:
        theirs = theirs or getattr(np, plain.__name__)
        delegates = (
            isinstance(theirs, NUMPY_FUNCTION_TYPES) and plain.__name__ not in _NEVER_DELEGATED
        )
        checked = _sparing_windows(plain) if delegates and plain.__name__ in _VIEWS else plain
        wrapper = natively_wrapped(checked, delegates, not isinstance(theirs, BuiltinFunctionType))
        wrapper._numpy = theirs
        if checked is not plain:  # Our arrays skip the check.
            _set_fast_path(wrapper, plain, plain, _leading(plain), dtypes.bool, {})
        _WRAPPERS[plain] = _WRAPPERS[checked] = wrapper
    return cast("_Callable", _WRAPPERS[plain])


def _sparing_windows(view: Callable[..., Any]) -> Callable[..., Any]:
    """Leave a view of a window to NumPy, since writes to our copy would not reach its memory."""

    @functools.wraps(view)
    def checked(*args: Any, **kwargs: Any) -> Any:
        if any(map(fallback.is_window, args or kwargs.values())):
            raise Unsupported(f"{view.__name__}: cannot view this memory")
        return view(*args, **kwargs)

    return checked


def _leading(function: Callable[..., Any]) -> tuple[str, ...]:
    """The positional parameters, or else ``*args``. At import, inspect.signature would be slow."""
    return function.__code__.co_varnames[: function.__code__.co_argcount or 1]


def _set_fast_path(
    wrapper: Any,
    op: Any,
    function: Callable[..., Any],
    arguments: Sequence[str | int],
    first_dtype: DType | None,
    types: Mapping[str, tuple[type, ...]],
) -> None:
    leading = _leading(function)
    defaults = dict(zip(leading[::-1], (function.__defaults__ or ())[::-1], strict=False))
    defaults |= function.__kwdefaults__ or {}

    def described(name: str | int) -> tuple[Any, Any, Any]:
        """The keyword, the default and the types, with an ellipsis for none or any."""
        if isinstance(name, int):
            return ..., name, ...
        if name in leading[: function.__code__.co_posonlyargcount]:
            return ..., ..., ...
        return name, defaults.get(name, ...), types.get(name, ...)

    shared = len(list(itertools.takewhile(bool, map(operator.eq, leading, arguments))))
    code = optional_code(first_dtype)
    _core.set_fast_path(wrapper, op, tuple(map(described, arguments)), shared, code)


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
        if not _is_delegated(name := function.__name__):
            return function
        wrapper, least = delegating(function), dtypes.bool if name in _VIEWS else first_dtype
        _set_fast_path(wrapper, getattr(_core, name), function, arguments, least, types)
        return wrapper

    return decorate


def make_delegating(namespace: dict[str, Any], module: ModuleType = np) -> None:
    """Pair each public function with its namesake in one of NumPy's modules, in both directions.

    Ours is wrapped by :func:`delegating`, and aliases stay one object. NumPy's calls ours when it
    is given our arrays.
    """
    namesakes = vars(np.lib.stride_tricks) | vars(np) if module is np else vars(module)
    for name in namespace.get("__all__", namespace):
        if name[0] != "_" and callable(theirs := namesakes.get(name)):
            if isinstance(namespace[name], FunctionType | _core.Function):
                namespace[name] = delegating(namespace[name], theirs)
            if theirs not in COUNTERPARTS or name == theirs.__name__:  # Not its other names.
                COUNTERPARTS[theirs] = namespace[name]
