"""Mathematical functions of each element that are no ufuncs in NumPy."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import (
    as_uncommitted,
    asarray,
    is_array,
)
from .._dispatch.outputs import store
from .._elementwise import (
    atan2,
    isnan,
    sin,
    trunc,
)
from .._ops.creation import zeros_like
from .._typing import Array, ArrayLike, Output

__all__ = ["angle", "fix", "nan_to_num", "polyval", "real_if_close", "sinc"]


def angle(z: ArrayLike, deg: bool = False) -> Array:
    """The angle of each complex number, in radians or in degrees."""
    z = as_uncommitted(z)
    radians = atan2(z.imag, z.real) if z.dtype.kind == "c" else atan2(0, z)
    return radians * (180 / math.pi) if deg else radians


def fix(x: ArrayLike, out: Output = None) -> Array:
    """Round each element towards zero, as :func:`trunc` does."""
    return trunc(x) if out is None else trunc(x, out)


def sinc(x: ArrayLike) -> Array:
    """``sin(pi * x) / (pi * x)``, which is 1 at 0."""
    turn = math.pi * as_uncommitted(x)
    is_zero = turn == 0
    nonzero = _core.where(is_zero, 1, turn)  # Or else the gradient at 0 would be NaN.
    return _core.where(is_zero, 1, sin(nonzero) / nonzero)


def polyval(p: ArrayLike, x: ArrayLike) -> Array:
    """The polynomial with coefficients ``p``, from the highest power down, at each of ``x``."""
    if isinstance(x, np.poly1d):
        raise dtypes.Unsupported("polyval: only NumPy composes polynomials")
    x = asarray(x)
    value = zeros_like(x)
    for coefficient in as_uncommitted(p):
        value = value * x + coefficient
    return value


def _limits(x: Array) -> Any:
    from .._base.limits import finfo  # Slow to import.

    return finfo(x)


def real_if_close(a: ArrayLike, tol: float = 100) -> Array:
    """The real parts, if every imaginary part is below ``tol``. Above 1, that counts epsilons."""
    x = asarray(a)
    if x.dtype.kind != "c":
        return x
    return x.real if (abs(x.imag) < (tol * _limits(x).eps if tol > 1 else tol)).all() else x


def nan_to_num(
    x: ArrayLike,
    copy: bool | None = True,
    nan: ArrayLike = 0.0,
    posinf: ArrayLike | None = None,
    neginf: ArrayLike | None = None,
) -> Array:
    """Replace NaN and the infinities, by default with 0 and the extreme finite values.

    With ``copy=False``, an array is changed in place.
    """
    given = asarray(x)
    if given.dtype.kind == "c":
        parts = (nan_to_num(part, True, nan, posinf, neginf) for part in (given.real, given.imag))
        result = _core.complex(*parts)
    elif given.dtype.kind == "f":
        limits, result = _limits(given), given
        for is_replaced, value in (
            (given == math.inf, limits.max if posinf is None else posinf),
            (given == -math.inf, limits.min if neginf is None else neginf),
            (isnan(given), nan),
        ):
            value = value if type(value) is float else as_uncommitted(value, given.dtype)
            result = _core.where(is_replaced, value, result)
    else:
        result = _core.copy(given)
    is_writable = isinstance(x, np.ndarray) or (is_array(x) and not _core.is_scalar_value(x))
    return store("nan_to_num", result, x) if is_writable and not copy else result  # type: ignore[arg-type]
