"""NumPy's general functions that the array API standard renamed, narrowed or left out."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _core, _elementwise
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray, is_array, unless_scalar
from .._base.devices import DeviceLike
from .._base.dtypes import DTypeLike
from .._base.publishing import with_shortcut
from .._dispatch.delegation import fast_path
from .._dispatch.outputs import store, store_elements
from .._ops import creation, manipulation
from .._ops.arguments import flatten
from .._ops.generated import top as ops
from .._ops.generated.top import concat
from .._typing import Array, ArrayLike, Casting, Output
from .views import atleast_1d, atleast_2d, diagonal

__all__ = [
    "absolute", "allclose", "amax", "amin", "append", "arccos", "arccosh", "arcsin", "arcsinh",
    "arctan", "arctan2", "arctanh", "argwhere", "array", "array_equal", "bool_", "column_stack",
    "concatenate", "conjugate", "copy", "cumprod", "cumsum", "diag", "flatnonzero", "hstack",
    "identity", "invert", "isclose", "left_shift", "mod", "nan_to_num", "power", "right_shift",
    "round", "trace", "true_divide", "unique", "vstack",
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
invert = _elementwise.bitwise_invert
left_shift = _elementwise.bitwise_left_shift
mod = _elementwise.remainder
power = _elementwise.pow
right_shift = _elementwise.bitwise_right_shift
true_divide = _elementwise.divide


@with_shortcut
def array(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = True,
    requires_grad: bool = False,
) -> Array:
    """As :func:`asarray`, but by default the result is never ``obj`` itself."""
    return asarray(obj, dtype, device=device, copy=copy, requires_grad=requires_grad)


def copy(x: ArrayLike, /) -> Array:
    """An array with the same values, which later writes to ``x`` do not change."""
    return asarray(x, copy=True)


def identity(n: int, dtype: DTypeLike | None = None) -> Array:
    """The identity matrix."""
    return creation.eye(n, dtype=dtype)


def append(x: ArrayLike, values: ArrayLike, /, axis: int | None = None) -> Array:
    """Join two arrays along an axis, or by default flattened."""
    return concat([x, values], axis)


def column_stack(arrays: Iterable[ArrayLike], /) -> Array:
    """Join along the second axis, with vectors as columns."""
    return concat([x[:, None] if x.ndim == 1 else x for x in map(atleast_1d, arrays)], 1)


def argwhere(x: ArrayLike, /) -> Array:
    """The position of each nonzero element, as a row. It waits for ``x``."""
    x = asarray(x)
    return _core.stack(_core.nonzero(atleast_1d(x)), 1)[:, : x.ndim]


def flatnonzero(x: ArrayLike, /) -> Array:
    """The positions of the nonzero elements in the flattened array. It waits for ``x``."""
    return _core.nonzero(_line(x))[0]


def vstack(
    arrays: Iterable[ArrayLike],
    /,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join along the first axis, with vectors as rows."""
    return concat(map(atleast_2d, arrays), dtype=dtype, casting=casting)


def hstack(
    arrays: Iterable[ArrayLike],
    /,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Join along the second axis, or vectors end to end."""
    parts = [atleast_1d(x) for x in arrays]
    return concat(parts, 1 if parts and parts[0].ndim > 1 else 0, dtype=dtype, casting=casting)


def diag(x: ArrayLike, /, k: int = 0) -> Array:
    """Diagonal ``k`` of a matrix, or a matrix with a vector on that diagonal."""
    x = asarray(x)
    if x.ndim == 2:
        return diagonal(x, k)
    if x.ndim != 1:
        raise ValueError(f"diag: needs a vector or a matrix, but got shape {x.shape}")
    columns = manipulation.pad(x, (max(k, 0), max(-k, 0)))
    return _core.where(creation.eye(columns.size, k=k, dtype=dtypes.bool), columns, False)


def trace(
    x: ArrayLike,
    /,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Output = None,
) -> Array:
    """The sum of a :func:`diagonal`."""
    return ops.sum(diagonal(x, offset, axis1, axis2), -1, dtype, out)


def _line(x: ArrayLike) -> Array:
    return x if is_array(x) and x.ndim == 1 else flatten(x)


def cumsum(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
) -> Array:
    """Running sums along an axis, or by default of the flattened array."""
    return ops.cumulative_sum(_line(x) if axis is None else x, axis or 0, dtype, out)


def cumprod(
    x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None, out: Output = None
) -> Array:
    """Running products along an axis, or by default of the flattened array."""
    return ops.cumulative_prod(_line(x) if axis is None else x, axis or 0, dtype, out)


def _has_nan(ascending: Array) -> bool:
    kind = ascending.dtype.kind
    return kind in "fc" and bool(_elementwise.isnan(ascending[-1 if kind == "f" else 0 :]).any())


def unique(
    x: ArrayLike,
    /,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
) -> Any:
    """The sorted distinct values, with NaN once, and whichever other results are asked for."""
    x, wanted = asarray(x), (return_index, return_inverse, return_counts)
    if not any(wanted):
        values = _core.unique_values(x)
        if not _has_nan(values):
            return values
    values, indices, inverse, counts = _core.unique(x)
    if _has_nan(values):
        is_nan = _elementwise.isnan(values)
        # Keep only the first NaN, and put it last. Complex NaNs may have sorted anywhere.
        nans, numbers = flatnonzero(is_nan), flatnonzero(~is_nan)
        kept = concat([numbers, nans[:1]])
        values, indices, counts = values[kept], indices[kept], counts[kept]
        counts[-1] = nans.size
        inverse = _core.where(is_nan, numbers.size, cumsum(~is_nan) - 1)[inverse]
    extras = list(itertools.compress((indices, inverse, counts), wanted))
    return (values, *extras) if extras else values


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


@fast_path("x", first_dtype=dtypes.int8)
def round(x: ArrayLike, /, decimals: int = 0, out: Output = None) -> Array:
    """Round each element to some decimal places, with halves going to the even neighbour."""
    result = _rounded(asarray(x), decimals)
    return result if out is None else store_elements("round", result, out, True, "same_kind")


def isclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    """Whether ``abs(a - b) <= atol + rtol * abs(b)``, element by element."""
    dtype = dtypes.result_type(unless_scalar(a), unless_scalar(b), 1.0)
    a, b = asarray(a, dtype), asarray(b, dtype)
    close = (abs(a - b) <= atol + rtol * abs(b)) & _elementwise.isfinite(b) | (a == b)
    return close | _elementwise.isnan(a) & _elementwise.isnan(b) if equal_nan else close


def allclose(
    a: ArrayLike, b: ArrayLike, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    """Whether :func:`isclose` holds everywhere. It waits for the answer."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a: ArrayLike, b: ArrayLike) -> bool:
    """Whether two arrays have one shape and equal elements. It waits for the answer."""
    a, b = (b, a) if is_array(b) else (a, b)
    x = asarray(a)
    y = b if b is None or isinstance(b, str) else asarray(b)
    return x.shape == np.shape(y) and bool((x == y).all())


def nan_to_num(
    x: ArrayLike,
    /,
    copy: bool | None = True,
    nan: float = 0.0,
    posinf: float | None = None,
    neginf: float | None = None,
) -> Array:
    """Replace NaN and the infinities, by default with 0 and the extreme finite values.

    With ``copy=False``, an array is changed in place.
    """
    given = asarray(x)
    if given.dtype.kind == "c":
        parts = (nan_to_num(part, True, nan, posinf, neginf) for part in (given.real, given.imag))
        result = _core.complex(*parts)
    elif given.dtype.kind == "f":
        from .._base.limits import finfo  # Slow to import.

        limits, result = finfo(given), given
        for is_replaced, value in (
            (given == math.inf, limits.max if posinf is None else posinf),
            (given == -math.inf, limits.min if neginf is None else neginf),
            (_elementwise.isnan(given), nan),
        ):
            result = _core.where(is_replaced, as_uncommitted(value, given.dtype), result)
    else:
        result = _core.copy(given)
    is_writable = isinstance(x, np.ndarray) or (is_array(x) and not _core.is_scalar_value(x))
    return store("nan_to_num", result, x) if is_writable and not copy else result  # type: ignore[arg-type]
