"""The Python half of the native array type: its properties, and the protocols that it supports."""

from __future__ import annotations

import functools
import math
import numbers
import operator
import sys
import weakref
from collections.abc import Callable, Iterator
from types import FunctionType, GenericAlias, ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar, cast

import numpy as np

from . import _core, _elementwise, _namespace, _numpy_protocols
from ._base import dlpack, dtypes, sharing
from ._base.conversion import asarray, host_view, to_numpy
from ._base.devices import Device, DeviceLike, to_device
from ._base.dtypes import DType
from ._base.publishing import with_shortcut
from ._dispatch import fallback
from ._dispatch.delegation import delegating
from ._numpy.array_methods import ArrayMethods
from ._numpy.views import Flags, FlatIterator
from ._typing import ArrayLike

if TYPE_CHECKING:
    import numpy.typing as npt

__all__ = ["Array"]

API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


_NATIVE = ("__bool__", "__float__", "__index__", "__int__", "__len__")
_PINNED: dict[int, np.ndarray[Any, Any]] = {}  # By the id of the array whose memory each shares.
_Class = TypeVar("_Class", bound=type)


def _numpy_method(name: str) -> Callable[..., Any]:
    """NumPy's method, as a function of one of its arrays or scalars."""
    return lambda x, /, *args, **kwargs: getattr(x, name)(*args, **kwargs)


def _forwarded(name: str) -> Any:
    """An attribute that only NumPy implements. It is read from an array that shares our memory."""
    label = f"ndarray.{name}"
    is_method = callable(getattr(np.ndarray, name))
    theirs = _numpy_method(name) if is_method else operator.attrgetter(name)

    def forwarded(x: Array, /, *args: Any, **kwargs: Any) -> Any:
        return fallback.forward(label, theirs, (x, *args), kwargs)

    functools.update_wrapper(forwarded, getattr(np.ndarray, name), (), ())  # For its signature.
    forwarded.__doc__ = f"As ``numpy.{label}``."
    return forwarded if is_method else property(forwarded)


def _completes_native_type(definition: _Class) -> _Class:
    """Copy a class's attributes to the native type, and return that type in place of the class.

    Instances of a subclass would take a sixth longer to allocate and free. The native type
    has quick forms of a few methods, which call these ones, under other names, for unusual cases.
    """
    attributes = {**vars(ArrayMethods), **vars(definition)}
    for name in vars(np.ndarray):
        if name[0] == "_" or hasattr(_core.ArrayBase, name):
            continue
        if name not in attributes:
            attributes[name] = _forwarded(name)
        elif isinstance(attributes[name], FunctionType | _core.Function):
            attributes[name] = delegating(attributes[name], _numpy_method(name))
    for name, value in attributes.items():
        setattr(_core.ArrayBase, f"_general{name}" if name in _NATIVE else name, value)
    return cast("_Class", _core.ArrayBase)


@_completes_native_type
class Array(ArrayMethods):
    """An array whose dtype and shape are known, and whose values are computed when they are needed.

    Make one with :func:`asarray`. As in NumPy, slices, transposes and most reshapes are views,
    whose writes reach their base, and a result with no axes is an immutable scalar.
    """

    __slots__ = ()

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return dtypes.BY_CODE[self._dtype_code]

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return Device(self._device_name)

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all elements."""
        return self.size * self.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        """The bytes from one element to the next along each axis of ``numpy.asarray(self)``."""
        if tracer := _core.tracer():
            tracer.read(self)
        return tuple(stride * self.itemsize for stride in _core.strides(self))

    @property
    def flags(self) -> Flags:
        """Whether the array is contiguous, and whether it can be written."""
        return Flags(self)

    @property
    def __pandas_priority__(self) -> int:
        """Makes pandas defer to our operators when its own would drop a gradient.

        Its own would also take a matrix for a list of rows, and refuse it.
        """
        return 10_000 if self.ndim > 1 or (self.requires_grad and _core.grad_enabled()) else 0

    @property
    @with_shortcut
    def T(self) -> Array:
        """The axes in reverse order."""
        return _core.matrix_transpose(self) if self.ndim == 2 else self.transpose()

    @property
    def mT(self) -> Array:
        """The last two axes swapped."""
        return _core.matrix_transpose(self)

    @property
    def real(self) -> Array:
        """The real part."""
        return _elementwise.real(self)

    @real.setter
    def real(self, values: ArrayLike) -> None:
        self.real[...] = values

    @property
    def imag(self) -> Array:
        """The imaginary part."""
        return _elementwise.imag(self)

    @imag.setter
    def imag(self, values: ArrayLike) -> None:
        if self.dtype.kind != "c":
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        self.imag[...] = values

    @property
    def flat(self) -> FlatIterator:
        """The elements in row-major order, to read, write or iterate."""
        return FlatIterator(self)

    @flat.setter
    def flat(self, values: ArrayLike) -> None:
        FlatIterator(self)[:] = values

    @property
    def base(self) -> NoReturn:
        """A view does not know the array that it was taken from."""
        raise AttributeError("an array has no base; ask shares_memory(a, b) instead")

    @property
    def ctypes(self) -> Any:
        """As ``numpy.ndarray.ctypes``. The memory stays at its address while this array lives."""
        if id(self) not in _PINNED:
            _PINNED[id(self)] = np.asarray(self[...])
            weakref.finalize(self, _PINNED.pop, id(self))
        return _PINNED[id(self)].ctypes

    def setflags(self, write: bool | None = None) -> None:
        """Set ``flags.writeable``."""
        if write is not None:
            self.flags.writeable = write

    def view(self, dtype: Any = None) -> Array:
        """A view of all elements. With another dtype or class it is NumPy's, on shared memory."""
        if dtype in (None, Array, self.dtype):
            return self[...]
        raise dtypes.Unsupported("view: cannot reinterpret memory")

    def resize(self, *shape: Any, refcheck: bool = True) -> None:
        """Change the shape in place. Elements are dropped, or zeros are added, at the end."""
        resized = _namespace.zeros(shape[0] if len(shape) == 1 else shape or self.shape, self.dtype)
        kept = min(self.size, resized.size)
        resized.reshape(-1)[:kept] = self.reshape(-1)[:kept]
        self._become(resized.to_device(self.device))

    def _set_shape(self, shape: Any) -> None:
        self._become(self.reshape(shape).copy())

    def _become(self, value: Array) -> None:
        """Take another shape. That fails for a view, and for an array that has views."""
        if value.shape == self.shape:
            return
        try:
            if _core.tracer() or _core.is_scalar_value(self) or not _core.is_contiguous(self):
                raise ValueError
            _core.assign(self, value)
        except ValueError:
            raise ValueError(
                f"cannot change the shape {self.shape} to {value.shape} in place, as the array may "
                "share its memory; use reshape or resize, which return a new array"
            ) from None
        _core.as_container(self).__class__ = type(value)  # It depends on whether there are axes.

    def detach(self) -> Array:
        """The same values, off the gradient tape."""
        return _core.detach(self)

    def to_device(self, device: DeviceLike, /, *, stream: None = None) -> Array:
        """The same values on a device."""
        if stream is not None:
            raise ValueError(
                f"to_device: the library orders its own work, but got the stream {stream!r}"
            )
        return asarray(self, device=to_device(device))

    # Reading values. Each of these waits until the array is computed.

    def numpy(self) -> npt.NDArray[Any]:
        """A copy as a NumPy array."""
        return to_numpy(self).astype(self.dtype.dtype, copy=False)

    def to_numpy(self) -> npt.NDArray[Any]:
        """As :meth:`numpy`. Without this name, matplotlib takes a matrix for a list of rows."""
        return self.numpy()

    @with_shortcut
    def tolist(self) -> Any:
        """The elements as nested lists of Python scalars."""
        return to_numpy(self).tolist()

    def item(self, *index: int) -> Any:
        """An element as a Python scalar: the only element, or that at a flat or a full index."""
        x = self.reshape(-1)[index] if len(index) == 1 else self[index] if index else self
        if (number := _core.to_number(x)) is not None:
            return number
        if x.size != 1:
            raise ValueError(f"item: needs one element, but the shape is {x.shape}")
        return to_numpy(x).item()

    def _scalar(self, kind: str) -> Any:
        if self.size != 1:
            raise TypeError(f"an array of shape {self.shape} cannot be converted to one {kind}")
        return self.item()

    def __bool__(self) -> bool:
        if self.size != 1:
            raise ValueError(
                f"an array of shape {self.shape} has no one truth value; use .any() or .all()"
            )
        return bool(self.item())

    def __int__(self) -> int:
        return int(self._scalar("int"))

    def __float__(self) -> float:
        return float(self._scalar("float"))

    def __complex__(self) -> complex:
        return complex(self._scalar("complex"))

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iu":
            raise TypeError(
                f"needs one integer, but got an array of {self.dtype} with shape {self.shape}"
            )
        return int(self)

    def __hash__(self) -> int:
        if not _core.is_scalar_value(self):
            raise TypeError("an array is unhashable, unless it is a result with no axes")
        return hash(self.item())

    def __round__(self, ndigits: int | None = None) -> Any:
        value = self._scalar("float")
        return round(value) if ndigits is None else round(self.dtype.type(value), ndigits)

    def __trunc__(self) -> int:
        return int(math.trunc(self._scalar("int")))

    def __floor__(self) -> int:
        return int(math.floor(self._scalar("int")))

    def __ceil__(self) -> int:
        return int(math.ceil(self._scalar("int")))

    def is_integer(self) -> bool:
        """Whether the one element is a whole number."""
        return float(self).is_integer()

    def __format__(self, spec: str) -> str:
        return format(to_numpy(self) if self.ndim else self.item(), spec) if spec else str(self)

    def __str__(self) -> str:
        if not self.ndim and self.dtype.kind in "biu":
            return str(self.item())
        return str(np.float64(self) if isinstance(self, float) else host_view(self))

    def __repr__(self) -> str:
        host = host_view(self)
        extras = f", dtype={self.dtype}"
        if (host.size == 0 and host.ndim > 1) or host.size > np.get_printoptions()["threshold"]:
            extras = f", shape={self.shape}{extras}"
        if self.requires_grad:
            extras += ", requires_grad=True"
        return f"Array({np.array2string(host, separator=', ', prefix='Array(')}{extras})"

    # As a sequence.

    def __len__(self) -> int:
        if not self.ndim:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    @with_shortcut
    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self) -> Iterator[Array]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __contains__(self, value: ArrayLike) -> bool:
        return bool(asarray(self == value).any())

    def __divmod__(self, other: ArrayLike) -> tuple[Array, Array]:
        return self // other, self % other

    def __rdivmod__(self, other: ArrayLike) -> tuple[Array, Array]:
        return self.__rfloordiv__(other), self.__rmod__(other)

    # Copies and pickles. The copy of a leaf of the gradient tape is a new leaf.

    def __copy__(self) -> Array:
        if _core.is_scalar_value(self):
            return self.copy()
        return asarray(self, copy=True, requires_grad=self.is_leaf)

    def __deepcopy__(self, memo: object) -> Array:
        return self.__copy__()

    def __reduce__(self) -> tuple[Any, ...]:
        if _core.is_scalar_value(self):
            return self.dtype, (to_numpy(self),)
        rebuild = functools.partial(
            _namespace.asarray, dtype=self.dtype.name, requires_grad=self.is_leaf
        )
        return rebuild, (to_numpy(self),)

    # Other libraries.

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in API_VERSIONS:
            raise ValueError(f"api_version is {api_version!r}, but must be one of {API_VERSIONS}")
        return sys.modules["stitchjit"]

    @property
    def __numpy_dtype__(self) -> np.dtype[Any]:
        return self.dtype.dtype

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return fallback.wrap_result(array[()] if return_scalar else array, self)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return _core.dlpack_device(self.device)

    # pandas treats an object of this "type" as a wrapper of a NumPy array, which to_numpy gives.
    # It accepts no other object as a mask.
    _typ = "npy_extension"

    __class_getitem__: ClassVar[Any] = classmethod(GenericAlias)
    __array_interface__ = property(sharing.array_interface)
    __dlpack__ = dlpack.export
    __array__ = sharing.to_ndarray
    __array_ufunc__ = _numpy_protocols.array_ufunc
    __array_function__ = _numpy_protocols.array_function


def _register_number(kind: type, abstract: Any, names: str = "") -> None:
    """Make a type of scalars one of Python's numbers, which libraries check arguments against."""
    abstract.register(kind)
    for name in names.split():
        setattr(kind, name, property(lambda x, name=name: getattr(x.item(), name)))  # type: ignore[misc]


_register_number(_core.IntegerScalar, numbers.Integral, "bit_count denominator numerator")
_register_number(_core.FloatScalar, numbers.Real, "as_integer_ratio hex")
_register_number(_core.ComplexScalar, numbers.Complex)
# Without this, sqlite3 would store a pending scalar's buffer as a blob.
_core.FloatScalar.__conform__ = lambda x, _: x.item()  # type: ignore[attr-defined]
# Code such as statistics.mean makes a result of the type of the floats that it was given.
_core.KnownFloat.__new__ = lambda _, x=0.0: dtypes.float64(float(x))  # type: ignore[assignment,method-assign,misc]
