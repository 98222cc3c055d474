"""The ufuncs that have two results."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import (
    as_uncommitted,
    is_foreign,
    unless_scalar,
)
from .._dispatch.delegation import delegate, recover
from .._dispatch.outputs import store_elements
from .._elementwise import (
    copysign,
    floor_divide,
    isinf,
    isnan,
    log2,
    nextafter,
    remainder,
    rint,
    trunc,
)
from .._typing import Array, ArrayLike

__all__ = ["divmod", "frexp", "modf"]

_Pair: TypeAlias = "tuple[Array, Array]"


class PairUfunc:
    """An elementwise function with two results. ``out`` has a place for each."""

    nout = 2

    def __init__(self, plain: Callable[..., _Pair]) -> None:
        self.__name__, self.__doc__ = plain.__name__, plain.__doc__
        self.nin = plain.__code__.co_argcount
        self._plain, self._numpy = plain, getattr(np, plain.__name__)

    def __repr__(self) -> str:
        return f"<ufunc stitchjit.{self.__name__}>"

    def __reduce__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> Any:
        """NumPy's ufunc has the other attributes, and the methods that only raise."""
        return getattr(self._numpy, name)

    def __call__(
        self, *args: Any, out: Any = None, where: ArrayLike = True, **options: Any
    ) -> _Pair:
        name, inputs, places = self.__name__, args[: self.nin], args[self.nin :]
        if len(places) > (2 if out is None else 0) or not isinstance(out, tuple | None):
            raise TypeError(f"{name}: takes two outputs, or a tuple of them as out")
        first, second = (*places, None, None)[:2] if out is None else out
        passed = options | {"out": (first, second)} | ({} if where is True else {"where": where})
        if any(map(is_foreign, inputs)):
            return cast("_Pair", delegate(name, self._numpy, inputs, passed))
        try:
            if options:
                raise dtypes.Unsupported(f"{name}: takes no argument {min(options)!r}")
            x, y = self._plain(*map(unless_scalar, inputs))
        except TypeError as error:
            return cast("_Pair", recover(error, name, self._numpy, inputs, passed))
        return (
            store_elements(name, x, first, where, "same_kind"),
            store_elements(name, y, second, where, "same_kind"),
        )

    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> _Pair:
        """Apply this function to each element of ``a`` with each of ``b``."""
        x, y = as_uncommitted(a), as_uncommitted(b)
        return self(x[(..., *[None] * y.ndim)], y, **options)


def _real_float(name: str, given: ArrayLike) -> Array:
    x = as_uncommitted(given)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real numbers, but got {x.dtype}")
    return x if x.dtype.kind == "f" else x.astype(dtypes.result_type(x, dtypes.float16))


@PairUfunc
def divmod(a: Any, b: Any) -> _Pair:
    """The quotient rounded down, and the remainder."""
    quotient, rest = floor_divide(a, b), remainder(a, b)
    if rest.dtype.kind == "f":  # With an infinity, floor_divide follows the standard, not NumPy.
        quotient = _core.where(isnan(rest) & (b != 0), rest, _core.where(isinf(rest), -1, quotient))
    return quotient, rest


@PairUfunc
def modf(given: ArrayLike) -> _Pair:
    """The fractional and the whole part of each element, both with its sign."""
    x = _real_float("modf", given)
    whole = trunc(x)
    return copysign(_core.where(isinf(x), 0, x - whole), x), whole


@PairUfunc
def frexp(given: ArrayLike) -> _Pair:
    """Mantissas of magnitude from 0.5 up to 1, and exponents, such that ``ldexp`` gives x."""
    x = _real_float("frexp", given)
    size = as_uncommitted(abs(x.detach()), dtypes.float64)
    is_tiny = size < 2.0**-900  # Subnormal floats are evenly spaced.
    size = _core.where(is_tiny, size * 2.0**200, size)
    # The gap below is 2**(exponent - 53), or half of that at a power of two.
    gap = size - nextafter(size, 0.0)
    gap = _core.where(size / gap == 2.0**53, gap * 2, gap)
    has_digits = (gap > 0) & (gap < math.inf)
    exponent = _core.where(has_digits, rint(log2(gap)) + _core.where(is_tiny, -147.0, 53.0), 0)
    mantissa = x / _core.where(has_digits, gap, 1) * _core.where(is_tiny, 2.0**147, 2.0**-53)
    return as_uncommitted(mantissa, x.dtype), exponent.astype(dtypes.int32)
