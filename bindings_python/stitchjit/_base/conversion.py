"""Conversion of Python objects and other libraries' arrays to ours, and of ours to NumPy's."""

from __future__ import annotations

import contextlib
import math
import operator
from collections import deque
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from .. import _core
from .._typing import Array, ArrayLike, Order
from . import dlpack, dtypes
from .devices import DeviceLike, to_device
from .dtypes import DType, DTypeLike, Unsupported, to_dtype
from .publishing import add_methods, with_shortcut
from .sizes import Size

if TYPE_CHECKING:
    import numpy.typing as npt

__all__ = ["asarray", "astype", "from_dlpack"]

_NOT_NUMBERS = {
    "U": "strings",
    "T": "strings",
    "S": "byte strings",
    "M": "dates",
    "m": "time spans",
    "V": "records",
}
ARRAY_LIKE = (np.ndarray, np.generic, list, tuple, range, int, float, complex)
_ARRAY_TYPES = frozenset({_core.ArrayBase, *_core.ArrayBase.__subclasses__()})
_OVERRIDES = ("__array_ufunc__", "__array_function__")


def is_array(value: object) -> TypeGuard[Array]:
    return isinstance(value, _core.ArrayBase)


def is_foreign(value: object) -> bool:
    """Whether ``value`` overrides NumPy's functions, as a pandas Series or a masked array does."""
    kind = type(value)
    if kind in _ARRAY_TYPES or kind is np.ndarray or kind is Size:
        return False
    if issubclass(kind, np.ndarray):
        return kind is not np.memmap  # NumPy's functions keep any other subclass.
    return any(getattr(kind, name, None) is not None for name in _OVERRIDES)


@with_shortcut
def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
    like: object = None,
    requires_grad: bool = False,
) -> Array:
    """An array with the values of a scalar, nested lists, a buffer or another library's array.

    Another library's memory is copied, because ops may read it long after this call returns. With
    ``copy=False`` the memory is read in place, and must not change while any result is pending.
    A stitchjit array is returned unchanged, unless ``copy`` is true or the array is a scalar.

    With ``requires_grad``, the result is a fresh leaf of the gradient tape.
    """
    if order is not None:
        ordered = in_order(given := asarray(obj, dtype, device=device, copy=copy), order)
        if copy is False and ordered is not given:
            raise ValueError(f"asarray: the order {order!r} needs a copy")
        return asarray(ordered, requires_grad=requires_grad)
    if dtype is None and device is None and not requires_grad:
        if type(obj) is _core.ArrayBase and not copy:
            return obj
        if copy is not False and (quick := _core.copy_quickly(obj, True)) is not None:
            return quick
    device = to_device(device)
    target = None if dtype is None else to_dtype(dtype)
    if is_array(obj):
        x = obj
    elif copy is False and device is not None and not device.startswith("cpu"):
        x = _convert(obj, target, "cpu" if dlpack.is_on_host(obj) else device, borrow=True)
    else:
        x = _convert(obj, target, device or _core.default_device(), borrow=copy is False)
    if device is not None and x.device != device:
        if copy is False:
            raise ValueError(f"asarray: moving from {x.device} to {device} needs a copy")
        x = _core.to_device(x, device)
    if target is not None and x.dtype is not target:
        if copy is False:
            raise ValueError(f"asarray: converting {x.dtype} to {target} needs a copy")
        x = _core.astype(x, target._code)
    if requires_grad:
        return _core.require_grad(_core.copy(x) if copy and x is obj else x)
    if x is obj and (copy or _core.is_scalar_value(x)):
        x = with_layout_of(x, _core.copy(x))
    return x if x is obj else _core.as_container(x)


class _CallableDType:
    """``float32(x)`` converts. It is defined here because :func:`asarray` depends on the dtypes."""

    def __call__(self: Any, value: Any = 0, /, *imaginary: Any) -> Array:
        if imaginary:
            return asarray(self.type(value, *imaginary))[()]
        try:
            x = asarray(value, self)
        except Unsupported:  # NumPy parses strings.
            x = asarray(np.asarray(value, self.dtype), self)
        return x if x.ndim else x[()]


add_methods(DType, _CallableDType)


def with_layout_of(x: Array, new: Array) -> Array:
    """``new``, with its axes in the same order in memory as those of ``x``: NumPy's order "K"."""
    if (order := _core.axis_order(x)) is None:
        return new
    return _core.moveaxis(_core.copy(_core.permute_dims(new, order)), (range(x.ndim), order))


def resolve_order(order: str | None, x: Array | None = None, default: str = "C") -> str:
    """One of "C", "F" and "K". The orders "A" and "K" are relative to ``x``, and need one."""
    letter = default if order is None else order.upper() if isinstance(order, str) else None
    if letter not in (choices := ("C", "F") if x is None else ("C", "F", "A", "K")):
        kind = TypeError if letter is None else ValueError
        raise kind(f"order is {order!r}, but must be one of {', '.join(map(repr, choices))}")
    if x is not None and letter == "A":
        return "F" if not _core.is_contiguous(x) and _core.is_contiguous(x.T) else "C"
    return letter


def in_order(x: Array, order: str | None) -> Array:
    """``x`` if it lies in memory in this order, and otherwise a copy that does."""
    letter = "K" if order in ("A", "a") else resolve_order(order, x, "K")
    if letter == "K" or _core.is_contiguous(x if letter == "C" else x.T):
        return x
    return _core.copy(x) if letter == "C" else _core.copy(x.T).T


def astype(
    x: ArrayLike, dtype: DTypeLike, /, *, copy: bool = True, device: DeviceLike | None = None
) -> Array:
    """Convert to a dtype. Floats truncate and saturate to integers, with NaN giving 0."""
    result = asarray(asarray(x), to_dtype(dtype), device=device, copy=copy or None)
    return result[()] if _core.is_scalar_value(x) else result


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array from any library that supports DLPack. It copies, as :func:`asarray` does."""
    device = to_device(device)
    if is_array(x):
        return asarray(x, device=device, copy=copy)
    if not hasattr(x, "__dlpack__"):
        raise AttributeError(f"from_dlpack: a {type(x).__name__} has no __dlpack__; use asarray")
    return _core.as_container(dlpack.receive(x, device, copy))


def _convert(obj: Any, target: DType | None, device: str | None, borrow: bool) -> Array:
    """An array of ``target``, or of a dtype that casts to it. With no device it is uncommitted."""
    if type(obj) is np.ndarray:
        host = obj
    elif isinstance(obj, list | tuple | range) or type(obj) in dtypes.OF_SCALAR:
        if borrow:
            raise ValueError(f"asarray: a {type(obj).__name__} cannot be used without a copy")
        if _holds_arrays(obj):
            return _core.stack([as_uncommitted(item, target) for item in obj], 0)
        host = _from_python(obj, target)
    elif isinstance(obj, deque) and not borrow:
        return _convert(list(obj), target, device, borrow)
    elif isinstance(obj, Size):
        return _core.full(device, dtypes.int64._code, (), obj)
    elif dlpack.is_torch_tensor(obj):
        plain = obj.detach().resolve_conj().resolve_neg()
        if borrow:
            return from_dlpack(plain, copy=False)
        return from_dlpack(
            plain if plain.is_cuda and device != "cpu" else plain.cpu(), device=device
        )
    elif isinstance(obj, bytes):
        host = np.frombuffer(obj, np.uint8)
    elif hasattr(obj, "__dlpack__") and not hasattr(obj, "__array__"):
        return from_dlpack(obj, device=device, copy=False if borrow else None)
    else:
        _reject_masked_or_sparse(obj)
        try:
            host = np.asarray(obj)
        except ValueError:  # NumPy refuses an __array__ that gives one of our arrays.
            if not hasattr(obj, "__array__") or not is_array(x := obj.__array__()):
                raise
            return x.copy()
    return _from_numpy(host, target, device, borrow)


def _holds_arrays(obj: Any) -> bool:
    """Whether nested lists hold our arrays or sizes, which must stay lazy and on the tape."""
    lists = [obj] if isinstance(obj, list | tuple) else []
    if lists and obj and is_array(obj[0]):
        return True
    for _ in range(64):
        kinds = set(map(type, chain.from_iterable(lists)))
        if Size in kinds or not _ARRAY_TYPES.isdisjoint(kinds):
            return True
        if not any(issubclass(kind, list | tuple) for kind in kinds):
            break
        nested = (x for x in chain.from_iterable(lists) if isinstance(x, list | tuple))
        lists = list({id(x): x for x in nested}.values())
    return False


def _from_python(obj: Any, target: DType | None) -> npt.NDArray[Any]:
    try:
        host = np.asarray(obj)
    except ValueError as error:
        raise ValueError(f"asarray: {_describe_ragged(obj) or error}") from None
    # Given the dtype, NumPy checks that each Python number fits it.
    if target is not None and target.kind in "iu" and host.dtype.kind in "iuf":
        return host if host.dtype == target.dtype else np.asarray(obj, target.dtype)
    if target in (dtypes.float32, dtypes.float64) and host.dtype.kind in "biuf":
        return host.astype(target.dtype, copy=False)
    return host


def _describe_ragged(obj: Any) -> str | None:
    """Name the first two items at one depth whose lengths differ."""
    level = [("", obj)]
    for _ in range(64):
        lengths = [
            len(x) if isinstance(x, list | tuple | range) or np.ndim(x) else None for _, x in level
        ]
        for (path, _), length in zip(level, lengths, strict=True):
            if length != lengths[0]:
                a, b = (
                    "is a scalar" if n is None else f"has length {n}" for n in (lengths[0], length)
                )
                return f"the nested lists are ragged: item {level[0][0]} {a}, but item {path} {b}"
        if not lengths[0]:
            break
        level = [(f"{path}[{i}]", item) for path, x in level for i, item in enumerate(x)]
    return None


def _reject_masked_or_sparse(obj: Any) -> None:
    """NumPy would drop a mask, and wrap a sparse matrix as one object."""
    if type(obj) is not np.ndarray and isinstance(obj, np.ndarray) and np.ma.is_masked(obj):
        raise ValueError(
            "asarray: the array has masked elements; choose their value with .filled()"
        )
    if hasattr(obj, "toarray"):
        raise TypeError("asarray: needs a dense array; call .toarray() on a sparse one")


def _from_numpy(
    host: npt.NDArray[Any], target: DType | None, device: str | None, borrow: bool
) -> Array:
    given = host
    kind = host.dtype.kind
    if kind == "O":
        host = _unbox(host, target)
    elif kind in _NOT_NUMBERS and host.dtype.type.__name__ != "bfloat16":
        raise Unsupported(
            f"asarray: needs numbers, but got {_NOT_NUMBERS[kind]} (dtype {host.dtype.str})"
        )
    elif target is not None and host.dtype.char in "gG":  # Long doubles.
        host = host.astype(np.float64 if kind == "f" else np.complex128)
    if not host.dtype.isnative or math.gcd(*host.strides) % host.itemsize:
        host = np.array(host, host.dtype.newbyteorder("="), order="C")
    if borrow and host is not given:
        raise ValueError(
            f"asarray: an array of {given.dtype} with strides {given.strides} needs a copy"
        )
    return _core.from_buffer(host, to_dtype(host.dtype)._code, device, borrow)


def _unbox(host: npt.NDArray[Any], target: DType | None) -> npt.NDArray[Any]:
    """Convert an array of Python objects. They must all be numbers, and a dtype must be given."""
    for item in host.flat:
        if not (hasattr(item, "__float__") or isinstance(item, complex)) or np.ndim(item):
            raise Unsupported(
                f"asarray: needs numbers, but got an object of type {type(item).__name__}"
            )
    if target is not None:
        return host.astype(np.float64 if target is dtypes.bfloat16 else target.dtype)
    if any(isinstance(item, int) and not -(2**63) <= item < 2**64 for item in host.flat):
        raise Unsupported("asarray: an integer has more than 64 bits; give a floating-point dtype")
    raise Unsupported("asarray: got an array of Python objects; give the dtype to convert them to")


def as_uncommitted(obj: Any, dtype: DType | None = None) -> Array:
    """As :func:`asarray`, but a new array is uncommitted: ops move it to their operands' device."""
    if type(obj) not in _ARRAY_TYPES:
        if dtype is None and (x := _core.copy_quickly(obj, False)) is not None:
            return x
        obj = _core.as_container(_convert(obj, dtype, None, borrow=False))
    return obj if dtype is None or obj.dtype is dtype else _core.astype(obj, to_dtype(dtype)._code)


def unless_scalar(obj: Any) -> Any:
    """As :func:`as_uncommitted`, but a Python scalar is kept, to adopt the dtype that it meets."""
    return obj if type(obj) in dtypes.OF_SCALAR else as_uncommitted(obj)


def as_operand(value: object) -> Array | Size | None:
    """The other operand of an operator as an array, or None if it holds no numbers of ours."""
    if isinstance(value, ARRAY_LIKE):
        try:
            return as_uncommitted(value)
        except Unsupported:
            return None
    if isinstance(value, Size):
        return value
    return as_uncommitted(value) if is_foreign(value) else None


def as_assigned(value: Any, target: Array) -> Array:
    """The right side of an assignment. NumPy converts what we cannot, such as strings and None."""
    try:
        return as_uncommitted(value)
    except Unsupported:
        return as_uncommitted(np.asarray(value, target.dtype.dtype))


def as_index(value: Any) -> Array | int:
    """Convert a subscript that native code does not recognise, such as a list, to one it does."""
    if type(value) in (list, np.ndarray) and (x := _core.copy_quickly(value, False)) is not None:
        return x
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return int(value)
    if isinstance(value, Size):
        return as_uncommitted(value)
    if isinstance(value, list | tuple | range) and not _holds_arrays(value) and not np.size(value):
        return as_uncommitted(value, dtypes.int64)
    if isinstance(value, list | tuple | range | bool) or hasattr(value, "__array__"):
        with contextlib.suppress(Unsupported):
            return as_uncommitted(value)
    try:
        return int(operator.index(value))
    except TypeError:
        raise IndexError(
            "an index must be an integer, a slice, None, ..., or an array of integers or bools, "
            f"but is a {type(value).__name__}"
        ) from None


def host_view(x: Array) -> npt.NDArray[Any]:
    """Wait for an array, and return a read-only NumPy view of it, or a copy if there is no view."""
    if x.dtype is not dtypes.bfloat16 and x.device.startswith("cpu"):
        with contextlib.suppress(BufferError):
            return np.from_dlpack(x, copy=False)
    return to_numpy(x)


def to_numpy(x: Array) -> npt.NDArray[Any]:
    """Wait for an array, and copy it to a NumPy array. bfloat16 becomes float32."""
    if tracer := _core.tracer():
        tracer.read(x)
    dtype = x.dtype
    host = np.empty(x.shape, np.uint16 if dtype is dtypes.bfloat16 else dtype.dtype)
    _core.read_into(x, host)
    if dtype is dtypes.bfloat16:
        host = host.astype(np.uint32)
        host <<= 16
        return host.view(np.float32)
    return host
