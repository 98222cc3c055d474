"""``stitchjit.tensorflow.function``, which goes where ``tf.function`` would."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, overload

import tensorflow as tf

from .._base.publishing import publish
from . import _calls, _private
from ._custom import custom_op, size_of

__all__ = ["Function", "custom_op", "fallbacks", "function", "size_of"]


class Function:
    """What ``function`` returns. It also has the attributes of a ``tf.function``."""

    def __init__(self, traced: Any) -> None:
        self._traced = traced
        functools.update_wrapper(self, traced, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not tf.executing_eagerly() or tf.config.functions_run_eagerly():
            return self._traced(*args, **kwargs)
        concrete, inputs = _private.trace(self._traced, args, kwargs)
        if _private.have_tangents(inputs) or not _calls.are_on_cpu(inputs):
            return self._traced(*args, **kwargs)
        return _private.pack_results(concrete, _calls.call(concrete, inputs))

    def __get__(self, instance: object, owner: type | None = None) -> Function:
        return self if instance is None else Function(self._traced.__get__(instance, owner))

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_traced"), name)


@overload
def function(func: Callable[..., Any], **options: Any) -> Function: ...
@overload
def function(func: None = None, **options: Any) -> Callable[[Callable[..., Any]], Function]: ...
def function(func: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Trace a function or a Keras model as ``tf.function`` does, and run it as programs.

    The options are those of ``tf.function``, but ``reduce_retracing`` is on by default.
    """
    if func is None:
        return functools.partial(function, **options)
    return Function(tf.function(func, **{"reduce_retracing": True, **options}))


def fallbacks(*, clear: bool = False) -> dict[str, str]:
    """The ops that the functions called so far leave to TensorFlow, each with the reason."""
    found = dict(_calls.fallbacks)
    if clear:
        _calls.fallbacks.clear()
    return found


publish(globals())
