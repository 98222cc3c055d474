"""What ``numpy.asarray`` does with an array that has refused it the buffer protocol."""

from __future__ import annotations

import sys
import threading
from types import FrameType
from typing import Any

import numpy as np
import numpy.typing as npt

from .. import _core
from .._typing import Array
from . import dtypes
from .conversion import host_view

# NumPy asks for a buffer first, and discards any error, even that of Ctrl-C during the wait. So
# each thread notes its last one, with the instruction that met it.
_refusals = threading.local()


def _instruction(frame: FrameType | None) -> tuple[int, int]:
    return id(frame), frame.f_lasti if frame else 0


def save_buffer_error(error: BaseException) -> None:
    _refusals.last = _instruction(sys._getframe().f_back), error


def raise_buffer_error(caller: FrameType | None) -> None:
    """Raise the error of a request for a buffer, if its instruction is still running."""
    instruction, error = vars(_refusals).pop("last", (None, None))
    if error is not None and instruction == _instruction(caller):
        raise error


def to_ndarray(x: Array, dtype: npt.DTypeLike | None, copy: bool | None) -> npt.NDArray[Any]:
    """NumPy's array on the memory of ``x``. What cannot be shared is lent read-only."""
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
