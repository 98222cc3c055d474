"""The limits of each dtype."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._typing import Array
from .dtypes import DType, DTypeLike, bfloat16, dtype_of, part_of

__all__ = ["FloatInfo", "IntegerInfo", "finfo", "iinfo"]


@dataclass(frozen=True)
class FloatInfo:
    """The limits of a floating-point dtype."""

    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType

    @property
    def tiny(self) -> float:
        """NumPy's name for ``smallest_normal``."""
        return self.smallest_normal

    def __getattr__(self, name: str) -> Any:
        """The other fields of ``numpy.finfo``, such as ``resolution``."""
        if name.startswith("_") or self.dtype is bfloat16:
            raise AttributeError(name)
        return getattr(np.finfo(self.dtype.dtype), name)


@dataclass(frozen=True)
class IntegerInfo:
    """The limits of an integer dtype."""

    bits: int
    max: int
    min: int
    dtype: DType


def finfo(type: DTypeLike | Array, /) -> FloatInfo:
    """The limits of a floating-point dtype, or of a complex one's parts."""
    dtype = part_of(dtype_of(type))
    if dtype.kind != "f":
        raise ValueError(f"finfo: needs a floating-point dtype, but got {dtype}")
    fraction_bits = {"float16": 10, "bfloat16": 7, "float32": 23, "float64": 52}[dtype.name]
    bits = 8 * dtype.itemsize
    max_exponent = 2 ** (bits - fraction_bits - 2) - 1
    eps = 2.0**-fraction_bits
    largest = (2 - eps) * 2.0**max_exponent
    return FloatInfo(bits, eps, largest, -largest, 2.0 ** (1 - max_exponent), dtype)


def iinfo(type: DTypeLike | Array, /) -> IntegerInfo:
    """The limits of an integer dtype."""
    dtype = dtype_of(type)
    if dtype.kind not in "iu":
        raise ValueError(f"iinfo: needs an integer dtype, but got {dtype}")
    bits = 8 * dtype.itemsize
    lowest = -(2 ** (bits - 1)) if dtype.kind == "i" else 0
    return IntegerInfo(bits, lowest + 2**bits - 1, lowest, dtype)
