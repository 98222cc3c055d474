"""The ufuncs that have two results."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, TypeAlias, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, unless_scalar
from .._dispatch.outputs import store_elements
from .._elementwise import copysign, isinf, log2, nextafter, remainder, rint, trunc
from .._typing import Array, ArrayLike
from .functions import floor_quotient
from .ufunc_methods import UfuncMethods

__all__ = ["divmod", "frexp", "modf"]

_Pair: TypeAlias = "tuple[Array, Array]"


class PairUfunc(UfuncMethods):
    """An elementwise function with two results. ``out`` has a place for each."""

    nout = 2

    def __init__(self, plain: Callable[..., _Pair]) -> None:
        self.__name__, self.__doc__ = plain.__name__, plain.__doc__
        self.nin = plain.__code__.co_argcount
        self._plain, self._numpy = plain, getattr(np, plain.__name__)

    def __reduce__(self) -> str:
        return self.__name__

    def __getattr__(self, name: str) -> Any:
        """NumPy's ufunc has the other attributes."""
        return getattr(self._numpy, name)

    def __call__(self, /, *args: Any, **options: Any) -> _Pair:
        try:
            return cast("_Pair", self._call(*args, **options))
        except TypeError as error:
            return cast("_Pair", self._recover(error, *args, **options))

    def _apply(
        self, inputs: tuple[Any, ...], /, out: Any = None, where: ArrayLike = True, **unknown: Any
    ) -> _Pair:
        name = self.__name__
        if unknown:
            raise dtypes.Unsupported(f"{name}: takes no argument {min(unknown)!r}")
        if not isinstance(out, tuple | None):
            raise TypeError(f"{name}: takes two outputs, or a tuple of them as out")
        first, second = (None, None) if out is None else out
        x, y = self._plain(*map(unless_scalar, inputs))
        return (
            store_elements(name, x, first, where, "same_kind"),
            store_elements(name, y, second, where, "same_kind"),
        )


def _real_float(name: str, given: ArrayLike) -> Array:
    x = as_uncommitted(given)
    if x.dtype.kind == "c":
        raise TypeError(f"{name}: needs real numbers, but got {x.dtype}")
    return x if x.dtype.kind == "f" else x.astype(dtypes.result_type(x, dtypes.float16))


@PairUfunc
def divmod(a: Any, b: Any) -> _Pair:
    """The quotient rounded down, and the remainder."""
    return floor_quotient(a, b), remainder(a, b)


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
