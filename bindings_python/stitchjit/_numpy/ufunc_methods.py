"""The methods of NumPy's ufuncs, such as ``add.reduce``. NumPy runs those that have no op."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_operand, as_uncommitted, asarray, is_array, is_foreign
from .._base.dtypes import DTypeLike
from .._dispatch import fallback
from .._dispatch.delegation import delegate, recover
from .._dispatch.outputs import store, target_of
from .._ops.arguments import lenient_axis
from .._ops.creation import arange
from .._ops.generated import top as ops
from .._typing import Array, ArrayLike, Integers, Output

_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": ops.sum,
    "multiply": ops.prod,
    "maximum": ops.max,
    "minimum": ops.min,
    "logical_and": ops.all,
    "logical_or": ops.any,
}
_SCANS = {"add": ops.cumulative_sum, "multiply": ops.cumulative_prod}
_EXTREMA = {"maximum": _core.cumulative_max, "minimum": _core.cumulative_min}


_Method = TypeVar("_Method", bound=Callable[..., Any])


def _forwarding(method: _Method) -> _Method:
    """A method such as ``reduce``, which NumPy runs if ours raises ``TypeError``."""

    @functools.wraps(method)
    def attempt(self: UfuncMethods, /, *args: Any, **options: Any) -> Any:
        try:
            return method(self, *args, **options)
        except TypeError as error:
            theirs = getattr(self._numpy, method.__name__, None)
            return recover(error, f"{self.__name__}.{method.__name__}", theirs, args, options)

    return cast("_Method", attempt)


class UfuncMethods:
    __name__: str
    nin: int
    _numpy: Any  # NumPy's function of this name, or None.
    _apply: Callable[..., Any]  # Calls the ufunc, with a tuple of operands and any options.

    def __repr__(self) -> str:
        return f"<ufunc stitchjit.{self.__name__}>"

    @property
    def nout(self) -> int:
        """The number of results."""
        return 1

    def _call(self, /, *args: Any, **options: Any) -> Any:
        name, inputs = self.__name__, args[: self.nin]
        if len(args) != self.nin:
            places = args[self.nin :]
            if not 0 < len(places) <= self.nout or "out" in options:
                needed = "1 operand" if self.nin == 1 else "2 operands"
                most = "one out" if self.nout == 1 else "two outs"
                raise TypeError(f"{name}: needs {needed}, and at most {most}, but got {len(args)}")
            options["out"] = places[0] if self.nout == 1 else (*places, None)[:2]
        if self._numpy is not None and any(map(is_foreign, inputs)):
            return delegate(name, self._numpy, inputs, options)
        return self._apply(inputs, **options)

    def _recover(self, error: Exception, /, *args: Any, **options: Any) -> Any:
        """This follows a call that has raised ``TypeError`` or ``OverflowError``."""
        was_delegated = any(map(is_foreign, args[: self.nin]))
        return recover(error, self.__name__, None if was_delegated else self._numpy, args, options)

    def _in_numpy(self, method: str, args: tuple[Any, ...], options: dict[str, Any]) -> Array:
        """Run a method in NumPy, because we have no op for it."""
        name = f"{self.__name__}.{method}"
        if not isinstance(self._numpy, np.ufunc):
            raise TypeError(f"{name}: NumPy has no such ufunc, and we have no such op")
        run = delegate if is_foreign(args[0]) and method != "at" else fallback.forward
        return cast("Array", run(name, getattr(self._numpy, method), args, options))

    @_forwarding
    def reduce(
        self,
        array: ArrayLike,
        axis: Integers | None = 0,
        dtype: DTypeLike | None = None,
        out: Output = None,
        keepdims: bool = False,
        initial: ArrayLike | None = None,
        where: ArrayLike = True,
    ) -> Array:
        """Fold an array along some axes with this function: ``add.reduce`` is a sum."""
        name = self.__name__
        options: dict[str, Any] = {"axis": axis, "out": out, "keepdims": keepdims}
        options |= {} if where is True else {"where": where}
        extras = {k: v for k, v in (("dtype", dtype), ("initial", initial)) if v is not None}
        lacks_option = (dtype is not None and name not in _SCANS) or (
            initial is not None and name.startswith("logical")
        )
        if name not in _REDUCTIONS or lacks_option or is_foreign(array):
            return self._in_numpy("reduce", (array,), options | extras)
        x = asarray(array)
        options["axis"] = lenient_axis(x, axis)
        return _REDUCTIONS[name](x, **options, **extras)

    @_forwarding
    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """The running results of this function along an axis: ``add.accumulate`` is ``cumsum``."""
        if self.__name__ in _SCANS and not is_foreign(array):
            return _SCANS[self.__name__](array, axis, dtype, out=out)
        if self.__name__ in _EXTREMA and dtype is None and not is_foreign(array):
            x = asarray(array)
            if x.ndim and x.dtype.kind != "c" and hasattr(axis, "__index__"):
                return store(f"{self.__name__}.accumulate", _EXTREMA[self.__name__](x, axis), out)
        return self._in_numpy("accumulate", (array,), {"axis": axis, "dtype": dtype, "out": out})

    @_forwarding
    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Output = None,
    ) -> Array:
        """Fold each of the slices that start at ``indices``, and end at the next one."""
        from .reduceat import reduceat

        name, target = self.__name__, target_of(f"{self.__name__}.reduceat", out)
        result = None if is_foreign(array) else reduceat(name, array, indices, axis, dtype)
        # Unless a dtype is given, that of `out` takes part in choosing it.
        if result is not None and (target is None or dtype or target.dtype == result.dtype):
            return store(f"{name}.reduceat", result, target)
        return self._in_numpy(
            "reduceat", (array, indices), {"axis": axis, "dtype": dtype, "out": out}
        )

    @_forwarding
    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Array:
        """Apply this function to each element of ``a`` with each of ``b``."""
        if self.nin != 2 or self.__name__ == "matmul" or is_foreign(a) or is_foreign(b):
            return self._in_numpy("outer", (a, b), options)
        a, b = as_uncommitted(a), as_uncommitted(b)
        return cast("Array", self._apply((a[(..., *[None] * b.ndim)], b), **options))

    @_forwarding
    def at(self, a: ArrayLike, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Apply this function to ``a[indices]`` in place, as often as each index occurs."""
        name = self.__name__
        if name in ("add", "subtract") and is_array(a) and b is not None and a.dtype.kind != "b":
            terms = as_uncommitted(b, a.dtype if dtypes.adopts(b, a.dtype) else None)
            if terms.dtype.kind == a.dtype.kind or dtypes.can_cast(terms.dtype, a.dtype):
                terms = terms.astype(a.dtype, copy=False)
                return _add_at(a, indices, terms if name == "add" else -terms)
        self._in_numpy("at", (a, indices) if b is None else (a, indices, b), {})


def _add_at(a: Array, indices: Any, terms: Array) -> None:
    rows = as_operand(indices) if isinstance(indices, list | np.ndarray) else indices
    if is_array(rows) and rows.dtype.kind in "iu":
        terms = _core.broadcast_to(terms, (*rows.shape, *a.shape[1:]))
        total = _core.add_at(a, rows, terms, 0)
    else:
        places = arange(a.size, device=a.device).reshape(a.shape)[indices]
        terms = _core.broadcast_to(terms, places.shape)
        total = _core.add_at(a.reshape(a.size), places, terms, 0).reshape(a.shape)
    a[...] = total
