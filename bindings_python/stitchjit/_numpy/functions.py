"""NumPy's other names for the standard's functions, and those that arrays also have as methods."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core, _elementwise
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray, is_array
from .._base.devices import DeviceLike
from .._base.dtypes import DTypeLike
from .._base.publishing import with_shortcut
from .._dispatch.delegation import fast_path
from .._dispatch.outputs import store_elements
from .._ops.arguments import flatten
from .._ops.generated import top as ops
from .._ops.generated.top import concat
from .._typing import Array, ArrayLike, Order, Output
from .views import diagonal, with_rank

__all__ = [
    "absolute", "amax", "amin", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "around", "array", "bitwise_not", "bool_", "concatenate", "conjugate", "copy",
    "cumprod", "cumsum", "degrees", "invert", "left_shift", "mod", "power", "radians",
    "right_shift", "round", "trace", "true_divide",
]  # fmt: skip

absolute = _elementwise.abs
amax = ops.max
amin = ops.min
arccos = _elementwise.acos
arccosh = _elementwise.acosh
arcsin = _elementwise.asin
arcsinh = _elementwise.asinh
arctan = _elementwise.atan
arctan2 = _elementwise.atan2
arctanh = _elementwise.atanh
bool_ = dtypes.bool
concatenate = concat
conjugate = _elementwise.conj
degrees = _elementwise.rad2deg
invert = bitwise_not = _elementwise.bitwise_invert
left_shift = _elementwise.bitwise_left_shift
mod = _elementwise.remainder
power = _elementwise.pow
radians = _elementwise.deg2rad
right_shift = _elementwise.bitwise_right_shift
true_divide = _elementwise.divide


@with_shortcut
def array(
    object: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    copy: bool | None = True,
    order: Order = "K",
    subok: bool = False,
    ndmin: int = 0,
    ndmax: int = 0,
    like: Any = None,
    device: DeviceLike | None = None,
    requires_grad: bool = False,
) -> Array:
    """As :func:`asarray`, but by default a copy. It has from ``ndmin`` to ``ndmax`` axes."""
    if subok and is_numpy_subclass(object):
        return np.array(object, dtype, copy=copy, order=order, subok=True, ndmin=ndmin)  # type: ignore[return-value]
    if order == "K" and not ndmin and not ndmax:
        return asarray(object, dtype, device=device, copy=copy, requires_grad=requires_grad)
    x = with_rank(asarray(object, dtype, order, device=device, copy=copy), ndmin)
    if ndmax and x.ndim > ndmax:
        raise ValueError(f"array: ndmax is {ndmax}, but the shape is {x.shape}")
    return asarray(x, requires_grad=requires_grad)


def is_numpy_subclass(value: object) -> bool:
    return isinstance(value, np.ndarray) and type(value) is not np.ndarray


def copy(a: ArrayLike, order: Order = "K", subok: bool = False) -> Array:
    """An array with the same values, which later writes to ``a`` do not change."""
    return asarray(a, copy=True) if order in ("K", None) else asarray(a).copy(order)


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Output = None,
) -> Array:
    """The sum of a :func:`diagonal`."""
    return ops.sum(diagonal(a, offset, axis1, axis2), -1, dtype, out)


def _line(x: ArrayLike) -> Array:
    return x if is_array(x) and x.ndim == 1 else flatten(x)


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
) -> Array:
    """Running sums along an axis, or by default of the flattened array."""
    return ops.cumulative_sum(_line(a) if axis is None else with_rank(a, 1), axis or 0, dtype, out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
) -> Array:
    """Running products along an axis, or by default of the flattened array."""
    return ops.cumulative_prod(_line(a) if axis is None else with_rank(a, 1), axis or 0, dtype, out)


def floor_quotient(a: Any, b: Any) -> Array:
    """NumPy's ``floor_divide``. At an infinity ours follows the standard instead."""
    quotient = _elementwise.floor_divide(a, b)
    if quotient.dtype.kind != "f":
        return quotient
    a, b = (as_uncommitted(x, quotient.dtype) for x in (a, b))
    quotient = _core.where(_elementwise.isinf(b) & (a * _elementwise.sign(b) < 0), -1, quotient)
    return _core.where(_elementwise.isinf(a) & (b != 0), math.nan, quotient)


def _rounded(x: Array, decimals: int) -> Array:
    if x.dtype.kind == "b":
        x = x.astype(dtypes.float16)
    if decimals == 0 or (decimals > 0 and x.dtype.kind in "iu"):
        return _core.round(x)
    if x.dtype.kind == "c":
        return _core.complex(_rounded(x.real, decimals), _rounded(x.imag, decimals))
    scale = 10.0 ** abs(decimals)
    rounded = _core.round(x * scale) / scale if decimals > 0 else _core.round(x / scale) * scale
    return _core.astype(rounded, x.dtype._code)


@fast_path("a", first_dtype=dtypes.int8)
def round(a: ArrayLike, decimals: int = 0, out: Output = None) -> Array:
    """Round each element to some decimal places, with halves going to the even neighbour."""
    result = _rounded(asarray(a), decimals)
    return result if out is None else store_elements("round", result, out, True, "same_kind")


around = round
