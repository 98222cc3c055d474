"""The protocols that NumPy tries when the buffer protocol has failed for an array."""

from __future__ import annotations

import sys
from _thread import _local  # This is threading.local, without the time to import threading.
from types import FrameType
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._typing import Array
from . import dtypes
from .conversion import host_view

if TYPE_CHECKING:
    import numpy.typing as npt

# NumPy discards the buffer protocol's error, even a KeyboardInterrupt. So each thread saves its
# last error, and the next protocol raises it if the same bytecode instruction is still running.
_buffer_errors = _local()


def _instruction(frame: FrameType | None) -> tuple[int, int]:
    return id(frame), frame.f_lasti if frame else 0


def save_buffer_error(error: BaseException) -> None:
    _buffer_errors.last = _instruction(sys._getframe().f_back), error


def _raise_buffer_error(caller: FrameType | None) -> None:
    instruction, error = vars(_buffer_errors).pop("last", (None, None))
    if error is not None and instruction == _instruction(caller):
        raise error


def array_interface(x: Array) -> dict[str, Any]:
    """The layout of the array's buffer, which Pillow asks for.

    It has no address, since the memory stays in place only while a buffer is held.
    """
    _raise_buffer_error(sys._getframe().f_back)
    try:
        return {**np.asarray(memoryview(x)).__array_interface__, "data": None}  # type: ignore[arg-type]
    except BufferError as error:
        raise AttributeError(f"__array_interface__: {error}") from None


def to_ndarray(
    x: Array, dtype: npt.DTypeLike | None = None, copy: bool | None = None
) -> npt.NDArray[Any]:
    """A NumPy array that shares the memory of ``x``, or a read-only one if it cannot be shared."""
    _raise_buffer_error(sys._getframe().f_back)
    own = x.dtype.dtype
    if copy or (dtype is not None and np.dtype(dtype) != own):
        if copy is False:
            raise ValueError(f"converting {x.dtype} to {dtype} needs a copy")
        return np.asarray(x.numpy(), dtype)
    if copy is False and not x.device.startswith("cpu"):
        raise ValueError(f"NumPy cannot read an array on {x.device} without a copy")
    if own.name == x.dtype.name and not _core.is_borrowed(x):
        host = np.asarray(_core.share(x))
        return host.view(own) if x.dtype is dtypes.bfloat16 else host
    host = host_view(x).astype(own, copy=False)
    if copy is False and host.flags.writeable:
        raise ValueError(f"NumPy cannot read this array of {x.dtype} without a copy")
    host.flags.writeable = False
    return host
