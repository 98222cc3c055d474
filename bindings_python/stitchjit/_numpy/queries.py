"""Questions that an array's type and shape answer, with no need to wait for its values."""

from __future__ import annotations

import math
from typing import Any, cast

import numpy as np

from .. import _core
from .._base.axes import reduced_axes
from .._base.conversion import as_uncommitted, is_array
from .._base.dtypes import Unsupported
from .._base.sizes import Size
from .._typing import Array, ArrayLike, Integers

__all__ = [
    "iscomplexobj", "isfortran", "isrealobj", "isscalar", "iterable", "may_share_memory", "ndim",
    "shape", "size",
]  # fmt: skip


def _described(a: Any) -> Array:
    """Something with the shape of ``a``. A list that holds our arrays is not computed."""
    if isinstance(a, list | tuple | Size):
        return as_uncommitted(a)
    return cast("Array", a if hasattr(a, "shape") and hasattr(a, "size") else np.asarray(a))


def shape(a: ArrayLike) -> tuple[int, ...]:
    """The size of each axis."""
    return (a if type(a) is _core.ArrayBase else _described(a)).shape


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return (a if type(a) is _core.ArrayBase else _described(a)).ndim


def size(a: ArrayLike, axis: Integers | None = None) -> int:
    """The number of elements, or the product of the sizes of some axes."""
    x = a if type(a) is _core.ArrayBase else _described(a)
    return x.size if axis is None else math.prod(x.shape[i] for i in reduced_axes(x, axis))


def isscalar(element: object) -> bool:
    """Whether it is a number or a string, or an immutable result with no axes."""
    if isinstance(element, _core.ArrayBase):
        return _core.is_scalar_value(element)
    return type(element) is Size or np.isscalar(element)


def iterable(y: object) -> bool:
    """Whether it can be iterated over."""
    return y.ndim > 0 if isinstance(y, _core.ArrayBase) else np.iterable(y)


def iscomplexobj(x: Any) -> bool:
    """Whether the dtype is complex, whatever the values are."""
    if isinstance(x, list | tuple):
        x = as_uncommitted(x)
    return x.dtype.kind == "c" if is_array(x) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isfortran(a: Any) -> bool:
    """Whether the elements are adjacent in column-major order, and not also in row-major order."""
    return bool(a.flags.f_contiguous and not a.flags.c_contiguous)


def may_share_memory(a: ArrayLike, b: ArrayLike, /, max_work: int = 0) -> bool:
    """Whether a write to one array might change the other."""
    if is_array(a) and is_array(b) and not _core.same_base(a, b):
        if not (_core.is_borrowed(a) or _core.is_borrowed(b)):
            return False
    raise Unsupported("may_share_memory: only NumPy compares addresses")
