"""Reading a call that was written for one of NumPy's functions."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

_Function = Callable[..., Any]
# These write into their first argument. A method is listed in full if its function does not.
_WRITERS = frozenset(
    {"at", "copyto", "fill", "fill_diagonal", "place", "put", "put_along_axis", "putmask",
     "setfield", "Array.partition", "Array.sort"}
)  # fmt: skip
# These do so if their second argument, of this name, has this value.
_WRITERS_ON_REQUEST = {"byteswap": ("inplace", True), "nan_to_num": ("copy", False)}


@functools.lru_cache(maxsize=1024)
def signature(function: _Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # Before NumPy 2.4, its C functions have none.
        return None


@functools.lru_cache(maxsize=1024)
def _positional(function: _Function) -> tuple[str, ...]:
    parameters = found.parameters.values() if (found := signature(function)) else ()
    return tuple(p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)


def accepts(function: _Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    """Whether the arguments fit the function's parameters."""
    try:
        return (found := signature(function)) is None or found.bind(*args, **kwargs) is not None
    except TypeError:
        return False


def _is_default(value: object, parameter: inspect.Parameter | None) -> bool:
    if parameter is None:
        return False
    return value is parameter.default or (type(value) is str and value == parameter.default)


def translate(
    theirs: _Function, ours: _Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """Rewrite the arguments of a call to NumPy's function for our function.

    The positional parameters of both are in the same order, but their names may differ, and ours
    may take the last ones only by keyword. An argument that has NumPy's default is left out.
    """
    if not kwargs and len(args) <= len(_positional(ours)):
        return args, {}
    their_signature, our_signature = signature(theirs), signature(ours)
    if their_signature is None or our_signature is None:
        return args, dict(kwargs)
    their_names, our_names = _positional(theirs), _positional(ours)
    leading, given = list(args), dict(kwargs)
    if len(our_names) < len(args) <= len(their_names):
        extra = zip(their_names[len(our_names) :], args[len(our_names) :], strict=False)
        leading, given = leading[: len(our_names)], dict(extra, **given)
    renamed = dict(zip(their_names, our_names, strict=False))
    while len(leading) < len(renamed) and their_names[len(leading)] in given:
        leading.append(given.pop(their_names[len(leading)]))
    return tuple(leading), {
        name if name in our_signature.parameters else renamed.get(name, name): value
        for name, value in given.items()
        if not _is_default(value, their_signature.parameters.get(name))
    }


def targets(
    name: str, function: _Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Any:
    """The argument that NumPy's function or method will write into, a tuple of them, or None."""
    if isinstance(function, np.ufunc):
        return args[function.nin :] or kwargs.get("out")
    names = _positional(function)
    if _writes_first(name, args, kwargs):
        return args[0] if args else next(map(kwargs.get, names), None)
    if "out" in names[: len(args)]:
        return args[names.index("out")]
    return kwargs.get("out")


def _writes_first(name: str, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> bool:
    short = name.rpartition(".")[2]
    if short not in _WRITERS_ON_REQUEST:
        return short in _WRITERS or name in _WRITERS
    keyword, writes = _WRITERS_ON_REQUEST[short]
    return bool(args[1] if len(args) > 1 else kwargs.get(keyword, not writes)) is writes
