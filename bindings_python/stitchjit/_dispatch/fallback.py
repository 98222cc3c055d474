"""Running NumPy's own code on our arrays, without losing a write or a gradient."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .. import _core
from .._base.conversion import asarray, is_array
from .._base.dtypes import DType
from .._typing import Array
from . import signatures

log_topics = os.environ.get("STITCHJIT_LOG", "")  # ``configure`` may replace it.

# NumPy's class, for each class of ours that stands in for one.
ORIGINALS: dict[type, type] = {Array: np.ndarray}

_CONTAINERS = (list, tuple, deque, dict)
_NOT_SEARCHED = frozenset({bool, int, float, complex, str, type(None)})


def _leaves(value: Any) -> Iterator[Any]:
    """The objects in nested containers. Python's numbers and strings may be left out."""
    if not isinstance(value, _CONTAINERS):
        yield value
        return
    items = value.values() if isinstance(value, dict) else value
    if not _NOT_SEARCHED.issuperset(map(type, items)):
        for item in items:
            yield from _leaves(item)


def arrays_in(value: object) -> Iterator[Array]:
    """Our arrays in nested containers."""
    return filter(is_array, _leaves(value))


def _replaced(value: Any, replacements: Mapping[int, Any]) -> Any:
    """The nested containers, with each object whose id is a key replaced."""
    if not isinstance(value, _CONTAINERS):
        return replacements.get(id(value), value)
    if replacements.keys().isdisjoint(map(id, _leaves(value))):
        return value
    if isinstance(value, dict):
        return {key: _replaced(item, replacements) for key, item in value.items()}
    return _rebuilt(value, [_replaced(item, replacements) for item in value])


def _rebuilt(sequence: Sequence[Any], items: list[Any]) -> Sequence[Any]:
    if not isinstance(sequence, tuple):
        return items
    return sequence._make(items) if hasattr(sequence, "_make") else tuple(items)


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
    keeps_operands: bool = False,
) -> Any:
    """Call ``function`` with ``numpy.asarray`` of each of our arrays.

    ``targets`` is the argument that the function writes into, or a tuple of such arguments. If
    NumPy cannot write a target's memory, it writes a copy, which is then assigned to the target.
    A target that NumPy returns is ours again, and with ``keeps_operands`` so is any operand.
    """
    arguments = (tuple(args), dict(kwargs))
    leaves = list(_leaves(arguments))
    arrays = [x for x in leaves if is_array(x)]
    is_on_tape = needs_gradient(arrays)
    if is_on_tape and could_carry_gradient(targets):
        raise lost_gradient_error(name)
    if "forwards" in log_topics:
        operands = ", ".join(f"{x.dtype}{list(x.shape)}" for x in arrays)
        print(f"stitchjit forwards: {name}({operands})", file=sys.stderr)
    hosts = {id(x): _host(name, x) for x in arrays}
    copied = [x for x in arrays_in(targets) if not _shares_writable_memory(x, hosts[id(x)])]
    hosts.update({id(x): hosts[id(x)].copy() for x in copied})
    hosts.update({id(x): x.dtype for x in leaves if type(x) is DType})
    hosts.update({id(x): ORIGINALS[x] for x in leaves if isinstance(x, type) and x in ORIGINALS})
    host_args, host_kwargs = _replaced(arguments, hosts) if hosts else arguments
    result = function(*host_args, **host_kwargs)
    if is_on_tape and could_carry_gradient(result):
        raise lost_gradient_error(name)
    for x in copied:
        x[...] = hosts[id(x)]
    returned = arrays if keeps_operands else arrays_in(targets)
    originals = {id(hosts[id(x)]): x for x in returned}
    return _replaced(result, originals) if originals else result


def forward(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Any:
    """Call one of NumPy's functions as if it were ours: new arrays of numbers come back as ours."""
    targets = signatures.targets(function, args, kwargs)
    result = run_in_numpy(name, function, args, kwargs, targets, keeps_operands=True)
    leaves = list(_leaves((args, kwargs)))
    given = {id(_owner(x)) for x in leaves if isinstance(x, np.ndarray)}
    return wrap_result(result, next(arrays_in(leaves), None), given)


def _host(name: str, x: Array) -> Any:
    """What NumPy is given for ``x``: an array that shares its memory, or a scalar."""
    if tracer := _core.tracer():
        try:
            tracer.read(x)
        except TypeError:
            raise TypeError(
                f"trace_program: {name} runs in NumPy, but the values of its operand depend on the "
                "inputs, so they cannot be read while tracing"
            ) from None
    host = np.asarray(x)
    return host[()] if _core.is_scalar_value(x) else host


def _shares_writable_memory(x: Array, host: np.ndarray[Any, Any]) -> bool:
    return host.flags.writeable and np.may_share_memory(host, np.asarray(x))


def is_plain_array(result: object) -> bool:
    """Whether NumPy gave an array or a scalar of numbers, with no labels or mask."""
    if not (type(result) is np.ndarray or isinstance(result, np.generic)):
        return False
    dtype = result.dtype
    return dtype.kind in "biufc" and dtype.char not in "gG" and dtype.isnative


def _owner(array: np.ndarray[Any, Any]) -> Any:
    """The object that owns an array's memory."""
    while isinstance(array, np.ndarray) and array.base is not None:
        array = array.base
    return array


def wrap_result(result: Any, like: Array | None = None, given: Container[int] = ()) -> Any:
    """NumPy's result, with each plain array converted to ours, on the device of ``like``.

    A view of memory that others can write stays NumPy's, since a copy would lose their writes and
    its own. That is our arrays' memory, a buffer, or an array whose owner's id is in ``given``.
    """
    if isinstance(result, tuple) or type(result) is list:
        return _rebuilt(result, [wrap_result(item, like, given) for item in result])
    if not is_plain_array(result):
        return result
    if type(owner := _owner(result)) not in (np.ndarray, bytes, type(result)) or id(owner) in given:
        return result
    x = asarray(result, device=None if like is None else like.device)
    return x[()] if isinstance(result, np.generic) else x
