"""Comparisons, and tests of values."""

from __future__ import annotations

import math

from .._base import dtypes
from .._base.conversion import (
    as_uncommitted,
    unless_scalar,
)
from .._dispatch.outputs import store_elements
from .._elementwise import (
    isfinite,
    isnan,
)
from .._typing import Array, ArrayLike, Output

__all__ = [
    "allclose", "array_equal", "array_equiv", "isclose", "iscomplex", "isneginf", "isposinf",
    "isreal",
]  # fmt: skip


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether ``abs(a - b) <= atol + rtol * abs(b)``, element by element."""
    x, y = unless_scalar(a), unless_scalar(b)
    dtype = dtypes.result_type(x, y, 1.0)
    x, y = as_uncommitted(x, dtype), as_uncommitted(y, dtype)
    close = (abs(x - y) <= abs(y) * rtol + atol) & isfinite(y) | (x == y)
    return close | isnan(x) & isnan(y) if equal_nan else close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether :func:`isclose` holds everywhere. It waits for the answer."""
    return bool(isclose(a, b, rtol, atol, equal_nan).all())


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether two arrays have one shape and equal elements. It waits for the answer."""
    try:
        x, y = as_uncommitted(a1), as_uncommitted(a2)
    except ValueError:  # Ragged lists.
        return False
    if x.shape != y.shape:
        return False
    return bool(((x == y) | isnan(x) & isnan(y) if equal_nan else x == y).all())


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether two arrays broadcast, and then have equal elements. It waits for the answer."""
    try:
        return bool((as_uncommitted(a1) == as_uncommitted(a2)).all())
    except ValueError:  # Ragged lists, or shapes that do not broadcast.
        return False


def isreal(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is 0."""
    return as_uncommitted(x).imag == 0


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element's imaginary part is not 0."""
    return as_uncommitted(x).imag != 0


def _equals_infinity(name: str, x: ArrayLike, infinity: float, out: Output) -> Array:
    x = as_uncommitted(x)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real numbers, but got {x.dtype}")
    return store_elements(name, x == infinity, out, True, "same_kind")


def isposinf(x: ArrayLike, out: Output = None) -> Array:
    """Whether each element is positive infinity."""
    return _equals_infinity("isposinf", x, math.inf, out)


def isneginf(x: ArrayLike, out: Output = None) -> Array:
    """Whether each element is negative infinity."""
    return _equals_infinity("isneginf", x, -math.inf, out)
