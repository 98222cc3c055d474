"""Running NumPy's own code on our arrays, without losing a write or a gradient."""

from __future__ import annotations

import functools
import operator
import os
import sys
from collections import deque
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._base.conversion import asarray, is_array
from .._base.dtypes import DType, Unsupported
from .._typing import Array
from . import signatures

log_topics = os.environ.get("STITCHJIT_LOG", "")  # ``configure`` may replace it.

# NumPy's class, for each class of ours that stands in for one.
ORIGINALS: dict[type, type] = {Array: np.ndarray}

_Value = TypeVar("_Value")

_CONTAINERS = (list, tuple, deque, dict)
_PYTHON_SCALARS = frozenset({bool, int, float, complex, str, type(None)})
_REQUIRES_GRAD = operator.attrgetter("requires_grad")


def arrays_in(value: object) -> Iterator[Array]:
    """Our arrays in nested containers."""
    if is_array(value):
        yield value
    elif isinstance(value, _CONTAINERS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)


def holds_arrays(value: object) -> bool:
    return next(arrays_in(value), None) is not None


def _mapped(function: Callable[[Any], Any], container: Any) -> Any:
    """The function applied to each item. If that changes nothing, it is the container itself."""
    items = container.values() if isinstance(container, dict) else container
    if _PYTHON_SCALARS.issuperset(map(type, items)):
        return container
    results = list(map(function, items))
    if all(map(operator.is_, results, items)):
        return container
    if isinstance(container, dict):
        return dict(zip(container, results, strict=True))
    if isinstance(container, tuple):
        return container._make(results) if hasattr(container, "_make") else tuple(results)
    return results


def needs_gradient(value: object) -> bool:
    """Whether a result computed from the arrays in these nested containers would be on the tape."""
    return _core.grad_enabled() and any(x.requires_grad for x in arrays_in(value))


class LostGradientError(TypeError):
    """A refusal that must stand, so the call is not tried again in NumPy."""


def lost_gradient_error(name: str) -> TypeError:
    return LostGradientError(
        f"{name} cannot carry the gradient of an array that is on the tape; "
        "call .detach() on the array if you do not need the gradient"
    )


def without_gradient(name: str, value: _Value) -> _Value:
    """The value, which ``name`` only reads. So it is refused if it needs a gradient."""
    if type(value) not in _PYTHON_SCALARS and needs_gradient(value):
        raise lost_gradient_error(name)
    return value


def refuse_gradients_among(name: str, objects: Any) -> None:
    """As :func:`without_gradient`, for what a NumPy array of objects holds."""
    if isinstance(objects, np.ndarray):
        objects = objects.ravel().tolist()
        if _PYTHON_SCALARS.issuperset(map(type, objects)):
            return
    without_gradient(name, objects)


def may_retry(error: Exception, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    """Whether NumPy may run a call in which ours raised, without repeating what that one did."""
    if any(hasattr(x, "__next__") and not hasattr(x, "__len__") for x in args):
        return False
    if isinstance(error, Unsupported | LostGradientError):
        return isinstance(error, Unsupported)
    return not _holds_callback((*args, *kwargs.values()))


def _holds_callback(value: object) -> bool:
    if isinstance(value, list | tuple):
        return not _PYTHON_SCALARS.issuperset(map(type, value)) and any(map(_holds_callback, value))
    return callable(value) and not isinstance(value, type | DType | np.poly1d)


def could_carry_gradient(result: object) -> bool:
    if result is None or isinstance(result, int | str | type | np.dtype):
        return False
    if isinstance(result, list | tuple):
        return any(map(could_carry_gradient, result))
    if isinstance(result, Iterator):
        return True
    dtype = result.dtype if is_array(result) else np.asarray(result).dtype
    return dtype.kind not in "biuUSTMm"


class _Call:
    """One call of NumPy's code. It converts the arguments, and then the results."""

    __slots__ = ("arrays", "hosts", "name", "owners")

    def __init__(self, name: str) -> None:
        self.name = name
        self.arrays: list[Array] = []
        self.hosts: dict[int, Any] = {}  # What NumPy gets for each of those, by its id.
        self.owners: list[int] = []  # The ids of the owners of NumPy's arrays among the arguments.

    def run(
        self,
        function: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        targets: Any,
    ) -> Any:
        copied = [] if targets is None else self._copy_unwritable(targets)
        args = list(map(self._for_numpy, args))
        kwargs = _mapped(self._for_numpy, kwargs) if kwargs else kwargs
        is_on_tape = any(map(_REQUIRES_GRAD, self.arrays)) and _core.grad_enabled()
        if is_on_tape and could_carry_gradient(targets):
            raise lost_gradient_error(self.name)
        if "forwards" in log_topics:
            operands = ", ".join(f"{x.dtype}{list(x.shape)}" for x in self.arrays)
            print(f"stitchjit forwards: {self.name}({operands})", file=sys.stderr)
        result = function(*args, **kwargs)
        if is_on_tape and could_carry_gradient(result):
            raise lost_gradient_error(self.name)
        for x in copied:
            x[...] = self.hosts[id(x)]
        return result

    def _copy_unwritable(self, targets: Any) -> list[Array]:
        """Give NumPy a copy of each target whose memory it cannot write, and return those."""
        copied = [x for x in arrays_in(targets) if not _shares_writable_memory(x, self._host(x))]
        self.hosts.update({id(x): np.array(self._host(x)) for x in copied})
        return copied

    def _for_numpy(self, value: Any) -> Any:
        if type(value) in _PYTHON_SCALARS:
            return value
        if type(value) is DType:
            return value.dtype
        if isinstance(value, Array):
            return self._host(value)
        if isinstance(value, np.ndarray):
            self.owners.append(id(_owner(value)))
        elif isinstance(value, type):
            return ORIGINALS.get(value, value)
        elif isinstance(value, _CONTAINERS):
            return _mapped(self._for_numpy, value)
        return value

    def _host(self, x: Array) -> Any:
        """An array that shares the memory of ``x``, or a scalar."""
        if id(x) not in self.hosts:
            if tracer := _core.tracer():
                self._read_traced(tracer, x)
            host = np.asarray(x)
            self.arrays.append(x)
            self.hosts[id(x)] = host[()] if _core.is_scalar_value(x) else host
        return self.hosts[id(x)]

    def _read_traced(self, tracer: Any, x: Array) -> None:
        try:
            tracer.read(x)
        except TypeError:
            raise TypeError(
                f"trace_program: {self.name} runs in NumPy, but the values of its operand depend "
                "on the inputs, so they cannot be read while tracing"
            ) from None

    def restored(self, result: Any, arrays: Iterable[Array]) -> Any:
        """The result, with any of these arrays in place of what NumPy got for it."""
        if isinstance(result, tuple) or type(result) is list:
            return _mapped(functools.partial(self.restored, arrays=arrays), result)
        for x in arrays:
            if self.hosts[id(x)] is result:
                return x
        return result


def run_in_numpy(
    name: str,
    function: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any],
    targets: Any = None,
) -> Any:
    """Call ``function`` with ``numpy.asarray`` of each of our arrays. New results are NumPy's.

    ``targets`` is the argument that the function writes into, or a tuple of such arguments. If
    NumPy cannot write a target's memory, it writes a copy, which is then assigned to the target.
    """
    call = _Call(name)
    result = call.run(function, args, kwargs, targets)
    return result if targets is None else call.restored(result, list(arrays_in(targets)))


def forward(
    name: str, function: Callable[..., Any], args: tuple[Any, ...], kwargs: Mapping[str, Any]
) -> Any:
    """Call one of NumPy's functions as if it were ours: new arrays of numbers come back as ours."""
    call = _Call(name)
    result = call.run(function, args, kwargs, signatures.targets(name, function, args, kwargs))
    if not call.arrays:
        return wrap_result(result, None, call.owners)
    return wrap_result(call.restored(result, call.arrays), call.arrays[0], call.owners)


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


def is_window(value: object) -> bool:
    """Whether this is NumPy's writable view of what we cannot hold, or of an array of ours.

    Forwarded calls return such views, as for ``x.view(float)`` or a field of records.
    """
    if type(value) is not np.ndarray or value.base is None or not value.flags.writeable:
        return False
    return type(owner := _owner(value)) is not bytes and not is_plain_array(owner)


def wrap_result(result: Any, like: Array | None = None, given: Container[int] = ()) -> Any:
    """NumPy's result, with each plain array converted to ours, on the device of ``like``.

    A view of memory that others can write stays NumPy's, since a copy would lose their writes and
    its own. That is our arrays' memory, a buffer, or an array whose owner's id is in ``given``.
    """
    if isinstance(result, tuple) or type(result) is list:
        return _mapped(functools.partial(wrap_result, like=like, given=given), result)
    if not is_plain_array(result):
        return result
    if type(owner := _owner(result)) not in (np.ndarray, bytes, type(result)) or id(owner) in given:
        return result
    device = None if like is None else like._device_name
    x = (
        asarray(result)
        if device in (None, _core.default_device())
        else asarray(result, device=device)
    )
    return x[()] if isinstance(result, np.generic) else x
