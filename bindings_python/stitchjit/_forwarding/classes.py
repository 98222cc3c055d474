"""Stand-ins for those of NumPy's classes that must know our arrays, scalars, dtypes and ufuncs."""

from __future__ import annotations

import abc
import functools
from types import GenericAlias
from typing import Any

import numpy as np

from .. import _core, _namespace
from .._base.conversion import is_array
from .._base.dtypes import DType, bfloat16
from .._dispatch import fallback

_ABSTRACT_SCALARS = (
    np.generic, np.number, np.integer, np.signedinteger, np.unsignedinteger, np.inexact,
    np.floating, np.complexfloating,
)  # fmt: skip
_VECTORIZE = vars(np.vectorize)
_STAND_INS: dict[type, type] = {}


def _numpy_class(value: Any) -> type:
    """The class that a value would have in a program that imported NumPy."""
    if is_array(value):
        return _scalar_class(value.dtype) if _core.is_scalar_value(value) else np.ndarray
    if isinstance(value, DType):
        return type(value.dtype)
    if isinstance(value, np.ufunc):
        return np.ufunc
    return type(value)


def _scalar_class(dtype: DType) -> Any:
    return np.floating if dtype is bfloat16 else dtype.type


class StandIn(type):
    """The type of a class that acts as one of NumPy's, whose instances include our equivalents."""

    _original: Any

    def __new__(
        cls, name: str, bases: tuple[type, ...], body: dict[str, Any], **kwargs: Any
    ) -> Any:
        if "_original" in body:
            return super().__new__(cls, name, bases, body)
        # A user's subclass derives from NumPy's class.
        return type(name, tuple(fallback.ORIGINALS.get(x, x) for x in bases), body, **kwargs)

    def __call__(cls, /, *args: Any, **kwargs: Any) -> Any:
        if cls._original is np.ndarray and len(args) < 3 and kwargs.keys() <= {"shape", "dtype"}:
            return _namespace.empty(*args, **kwargs)
        # An instance can be called in turn only if it is of our subclass.
        make = super().__call__ if "__call__" in vars(cls) else cls._original
        return fallback.forward(f"numpy.{cls.__name__}", make, args, kwargs)

    def __instancecheck__(cls, value: object) -> bool:
        kind = fallback.ORIGINALS.get(type(value)) or _numpy_class(value)
        return issubclass(kind, cls._original)

    def __subclasscheck__(cls, other: Any) -> bool:
        if isinstance(other, DType):
            other = _scalar_class(other)
        return issubclass(fallback.ORIGINALS.get(other, other), cls._original)

    def __eq__(cls, other: object) -> bool:
        is_array_type = other is _core.ArrayBase and cls._original is np.ndarray
        return other is cls or other is cls._original or is_array_type

    def __hash__(cls) -> int:
        return hash(cls._original)

    def __getitem__(cls, parameters: Any) -> GenericAlias:
        return GenericAlias(cls, parameters)


def _unbound_method(name: str) -> Any:
    """``ndarray.flatten``, say, which takes one of our arrays or one of NumPy's."""
    return lambda x, /, *args, **kwargs: getattr(type(x) if is_array(x) else np.ndarray, name)(
        x, *args, **kwargs
    )


def _forwarded_call(original: Any) -> Any:
    def __call__(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = functools.partial(original.__call__, self)
        return fallback.forward(f"numpy.{original.__name__}", call, args, kwargs)

    return __call__


def _checked_ufunc(self: Any, func: Any, args: Any) -> tuple[Any, Any]:
    """A step of ``vectorize``. The function's results are checked while they are still objects."""
    ufunc, otypes = _VECTORIZE["_get_ufunc_and_otypes"](self, func, args)

    def checked(*inputs: Any, **options: Any) -> Any:
        results = ufunc(*inputs, **options)
        for objects in results if ufunc.nout > 1 else [results]:
            fallback.refuse_gradients_among("numpy.vectorize", objects)
        return results

    vars(checked)["nout"] = ufunc.nout
    return checked, otypes


def _checked_call_with_signature(self: Any, func: Any, args: Any) -> Any:
    def checked(*inputs: Any) -> Any:
        return fallback.without_gradient("numpy.vectorize", func(*inputs))

    return _VECTORIZE["_vectorize_call_with_signature"](self, checked, args)


class _AbstractStandIn(StandIn, abc.ABCMeta):
    """For the polynomial classes, whose base is abstract."""


def stand_in(original: type, module: str, name: str) -> type:
    """Our class for one of NumPy's. Most of NumPy's classes serve as they are."""
    if original not in _STAND_INS:
        body = {"_original": original, "__module__": module, "__doc__": original.__doc__}
        bases: tuple[type, ...] = (original,)
        if original in (np.dtype, np.ufunc, np.nditer):  # These cannot be subclassed.
            bases = ()
        elif original is np.ndarray:
            methods = (x for x in dir(original) if x[0] != "_" and callable(getattr(original, x)))
            body |= {x: _unbound_method(x) for x in methods}
        elif original in (np.vectorize, np.poly1d) or hasattr(original, "fromroots"):
            body["__call__"] = _forwarded_call(original)
            if original is np.vectorize:
                body["_get_ufunc_and_otypes"] = _checked_ufunc
                body["_vectorize_call_with_signature"] = _checked_call_with_signature
        elif original not in (*_ABSTRACT_SCALARS, np.ndenumerate):
            return original
        kind = _AbstractStandIn if isinstance(original, abc.ABCMeta) else StandIn
        ours = _STAND_INS[original] = kind(name, bases, body)
        fallback.ORIGINALS[ours] = original
    return _STAND_INS[original]
