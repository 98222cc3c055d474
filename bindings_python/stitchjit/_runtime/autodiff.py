"""Gradients. A backward pass is more recorded ops, so it fuses as other ops do."""

from __future__ import annotations

import functools
import inspect
import threading
from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

from .. import _core
from .._base.conversion import is_array
from .._typing import Array

__all__ = ["custom_gradient", "grad", "is_grad_enabled", "no_grad"]

_RETAIN_GRAPH, _CREATE_GRAPH = 1, 2  # As in the C interface.

_Function = TypeVar("_Function", bound=Callable[..., Any])


def grad(
    loss: Array,
    params: Array | Iterable[Array],
    *,
    create_graph: bool = False,
    retain_graph: bool = False,
) -> list[Array]:
    """The gradient of a one-element ``loss`` for each parameter, as a list.

    Make parameters with ``asarray(x, requires_grad=True)``. A parameter that the loss does not
    depend on gets zeros. The part of the tape that leads to the loss is freed, unless
    ``retain_graph``. With ``create_graph`` the gradients can be differentiated again.
    """
    if isinstance(params, dict):
        raise TypeError("grad: needs a list of parameters; pass the dict's values")
    flags = (_RETAIN_GRAPH if retain_graph else 0) | (_CREATE_GRAPH if create_graph else 0)
    return _core.grad(loss, [params] if is_array(params) else params, flags)


def custom_gradient(gradient: Callable[..., Any]) -> Callable[[_Function], _Function]:
    """A decorator that gives a function of arrays a gradient of your own. Its ops fuse as before.

    ``gradient(g, y, *args, **kwargs)`` gets the gradient of the result, the result, and the
    arguments. ``g`` and ``y`` are tuples if the function returns a tuple. ``gradient`` returns the
    gradient of the positional array argument, or a tuple if there are several, with None for zero.
    An array passed by keyword counts as positional if its parameter allows that. No other array
    gets a gradient, so it is an error if any other argument holds an array that requires one.
    """

    def decorate(function: _Function) -> _Function:
        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            if not is_grad_enabled():
                return function(*args, **kwargs)
            if any(map(is_array, kwargs.values())):
                bound = inspect.signature(function).bind(*args, **kwargs)
                args, kwargs = bound.args, bound.kwargs
            if _any_requires_grad([*(x for x in args if not is_array(x)), kwargs]):
                raise TypeError("custom_gradient: only a positional array can be given a gradient")
            # The function may assign to its arguments.
            inputs = [_core.copy(x) for x in args if is_array(x)]
            with no_grad():
                result = function(*args, **kwargs)
            is_tuple = isinstance(result, tuple)
            rule = _rule(gradient, args, kwargs, is_tuple)
            outputs = _core.custom_gradient(inputs, result if is_tuple else [result], rule)
            return tuple(outputs) if is_tuple else outputs[0]

        return cast("_Function", wrapper)

    return decorate


def _any_requires_grad(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(_any_requires_grad, value.values() if isinstance(value, dict) else value))
    return is_array(value) and value.requires_grad


def _rule(
    gradient: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], is_tuple: bool
) -> Callable[..., list[Any]]:
    """A function that calls ``gradient`` with the arguments of the call that it differentiates.

    The tape supplies the positional arrays. A reference here would make kernels store them.
    """
    others = {i: value for i, value in enumerate(args) if not is_array(value)}

    def rule(given: list[Any], outputs: list[Any], inputs: list[Any]) -> list[Any]:
        arrays, count = iter(inputs), len(inputs) + len(others)
        positional = [others[i] if i in others else next(arrays) for i in range(count)]
        g, y = (tuple(given), tuple(outputs)) if is_tuple else (given[0], outputs[0])
        found = gradient(g, y, *positional, **kwargs)
        found = list(found) if isinstance(found, tuple | list) else [found]
        if len(found) != len(inputs):
            raise ValueError(
                f"a custom gradient gave {len(found)} gradients for {len(inputs)} arrays"
            )
        return found

    return rule


def is_grad_enabled() -> bool:
    """Whether this thread's ops go on the gradient tape."""
    return _core.grad_enabled()


class _NoGradDepth(threading.local):
    """How many no_grad blocks are open. A count, as coroutines end theirs in any order."""

    blocks = 0

    def add(self, change: int) -> None:
        self.blocks += change
        _core.set_grad_enabled(self.blocks <= 0)


_depth = _NoGradDepth()


class no_grad:
    """Keep this thread's ops off the gradient tape, in a ``with`` block or a decorated function."""

    def __enter__(self) -> None:
        _depth.add(1)

    def __exit__(self, *exception: object) -> None:
        _depth.add(-1)

    def __call__(self, function: _Function) -> _Function:
        def plain(*args: Any, **kwargs: Any) -> Any:
            with self:
                return function(*args, **kwargs)

        def generating(*args: Any, **kwargs: Any) -> Any:
            generator = function(*args, **kwargs)
            resume, given = generator.send, None
            while True:
                try:
                    with self:
                        item = resume(given)
                except StopIteration as end:
                    return end.value
                try:
                    resume, given = generator.send, (yield item)
                except BaseException as error:  # From throw or close.
                    resume, given = generator.throw, error

        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError("no_grad applies to a thread; use it as a block that has no await")
        wrapper = generating if inspect.isgeneratorfunction(function) else plain
        return cast("_Function", functools.wraps(function)(wrapper))
