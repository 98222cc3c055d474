"""Running NumPy's own code on our arrays, without losing a write or a gradient."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.conversion import asarray, is_array
from .._typing import Array


def arrays_in(value: object) -> Iterator[Array]:
    """Our arrays in nested containers."""
    if is_array(value):
        yield value
    elif isinstance(value, list | tuple | deque | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def _replaced(value: Any, replacements: Mapping[int, Any]) -> Any:
    """The nested containers, with each object whose id is a key replaced."""
    if isinstance(value, dict):
        return {key: _replaced(item, replacements) for key, item in value.items()}
    if isinstance(value, list | tuple | deque):
        items = [_replaced(item, replacements) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return replacements.get(id(value), value)


def needs_gradient(value: object) -> bool:
    """Whether a result computed from the arrays in these nested containers would be on the tape."""
    return _core.grad_enabled() and any(x.requires_grad for x in arrays_in(value))


def lost_gradient_error(name: str) -> TypeError:
    return TypeError(
        f"{name} cannot carry the gradient of an array that is on the tape; "
        "call .detach() on the array if you do not need the gradient"
    )


def could_carry_gradient(result: object) -> bool:
    if result is None or isinstance(result, int | str | type | np.dtype):
        return False
    if isinstance(result, list | tuple):
        return any(map(could_carry_gradient, result))
    dtype = result.dtype if is_array(result) else np.asarray(result).dtype
    return dtype.kind not in "biuUSTMm"


def run_in_numpy(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    targets: Any = None,
) -> Any:
    """Call ``function`` with ``numpy.asarray`` of each of our arrays.

    ``targets`` is the argument that the function writes into, or a tuple of such arguments. If
    NumPy cannot write a target's memory, it writes a copy, which is then assigned to the target.
    """
    arguments = (tuple(args), dict(kwargs))
    is_on_tape = needs_gradient(arguments)
    if is_on_tape and could_carry_gradient(targets):
        raise lost_gradient_error(name)
    hosts = {id(x): np.asarray(x) for x in arrays_in(arguments)}
    copied = [x for x in arrays_in(targets) if not _shares_writable_memory(x, hosts[id(x)])]
    hosts.update({id(x): hosts[id(x)].copy() for x in copied})
    host_args, host_kwargs = _replaced(arguments, hosts) if hosts else arguments
    result = function(*host_args, **host_kwargs)
    if is_on_tape and could_carry_gradient(result):
        raise lost_gradient_error(name)
    for x in copied:
        x[...] = hosts[id(x)]
    originals = {id(hosts[id(x)]): x for x in arrays_in(targets)}
    return _replaced(result, originals) if originals else result


def _shares_writable_memory(x: Array, host: np.ndarray[Any, Any]) -> bool:
    return host.flags.writeable and np.may_share_memory(host, np.asarray(x))


def is_plain_array(result: object) -> bool:
    """Whether NumPy gave an array or a scalar of numbers, with no labels or mask."""
    if not (type(result) is np.ndarray or isinstance(result, np.generic)):
        return False
    return result.dtype.kind in "biufc" and result.dtype.char not in "gG"


def wrap_result(result: Any, like: Array | None = None) -> Any:
    """NumPy's result, with each plain array converted to ours, on the device of ``like``."""
    if type(result) in (list, tuple):
        return type(result)(wrap_result(item, like) for item in result)
    if not is_plain_array(result):
        return result
    x = asarray(result, device=None if like is None else like.device)
    return x[()] if isinstance(result, np.generic) else x
