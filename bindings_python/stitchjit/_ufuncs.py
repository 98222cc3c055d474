"""The Python half of the elementwise functions: the options that make them act as NumPy's ufuncs.

A call with neither an option nor another library's array stays in native code.
"""

from __future__ import annotations

import abc
import datetime
import inspect
import numbers
import operator
from collections.abc import Callable
from types import MethodType
from typing import Any

import numpy as np

from . import _core, _elementwise
from ._base import dtypes
from ._base.conversion import (
    ARRAY_LIKE,
    as_operand,
    as_uncommitted,
    asarray,
    in_order,
    is_array,
    is_foreign,
)
from ._base.dtypes import DType, DTypeLike, to_dtype
from ._base.publishing import add_methods
from ._dispatch import fallback
from ._dispatch.delegation import delegate
from ._dispatch.outputs import cast_checked, store, store_elements
from ._numpy.ufunc_methods import UfuncMethods
from ._typing import Array, ArrayLike, Casting, Output

_COMPARISONS = {
    "equal": operator.eq,
    "not_equal": operator.ne,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = _COMPARISONS | {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "pow": operator.pow,
    "matmul": operator.matmul,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_left_shift": operator.lshift,
    "bitwise_right_shift": operator.rshift,
}
_FOR_FLOATS = frozenset(
    {"atan2", "copysign", "heaviside", "hypot", "logaddexp", "logaddexp2", "nextafter"}
)


class Ufunc(UfuncMethods):
    """An elementwise function. These methods are copied to the native type ``_core.Ufunc``."""

    _plain: Callable[..., Array]  # The native op, with no options.

    @property
    def identity(self) -> Any:
        """The result of reducing no elements, or None."""
        return getattr(self._numpy, "identity", None)

    def _apply(
        self,
        inputs: tuple[Any, ...],
        /,
        out: Output = None,
        where: ArrayLike = True,
        dtype: DTypeLike | None = None,
        casting: Casting = "same_kind",
        order: str = "K",
        subok: bool = True,
        **unknown: Any,
    ) -> Array:
        name = self.__name__
        if unknown:
            raise dtypes.Unsupported(f"{name}: takes no argument {next(iter(unknown))!r}")
        if order != "K" and out is None:
            return in_order(self._apply(inputs, None, where, dtype, casting), order)
        if dtype is not None or casting != "same_kind":
            inputs = self._cast(inputs, None if dtype is None else to_dtype(dtype), casting)
        if name == "matmul":
            if where is not True:
                raise TypeError("matmul: takes no where")
            return store(name, self._plain(*inputs), out, casting)
        if where is not True and fallback.needs_gradient(inputs):
            # An infinite derivative at a masked-out element would make its gradient NaN.
            inputs = tuple(
                _core.where(where, x, x.detach()) if is_array(x) and x.requires_grad else x
                for x in inputs
            )
        return store_elements(name, self._compute(inputs), out, where, casting)

    def _compute(self, inputs: tuple[Any, ...]) -> Array:
        name = self.__name__
        if name in ("equal", "not_equal") and (inputs[0] is None) != (inputs[1] is None):
            x = asarray(inputs[inputs[0] is None])
            return _core.full(x.device, dtypes.bool._code, x.shape, name == "not_equal")
        if name in _FOR_FLOATS and all(hasattr(x, "dtype") for x in inputs):
            inputs = self._cast(inputs, None, "same_kind")
        if name not in ("conj", "square", "reciprocal"):
            return self._plain(*inputs)
        x = as_uncommitted(inputs[0])
        x = x.astype(dtypes.int8) if x.dtype.kind == "b" else x
        if name == "reciprocal" and x.dtype.kind in "iu":
            # 1 / x, truncated. 0 gives 0, as any integer division by 0 does.
            return _core.where(abs(x) == 1, x, False)
        return self._plain(x)

    def _cast(
        self, inputs: tuple[Any, ...], dtype: DType | None, casting: Casting
    ) -> tuple[Any, ...]:
        """The operands, in the dtypes of the loop that NumPy would choose."""
        name = self.__name__
        inputs = tuple(x if type(x) in (int, float, complex) else as_uncommitted(x) for x in inputs)
        given: list[Any] = [x.dtype if is_array(x) else type(x) for x in inputs]
        if isinstance(self._numpy, np.ufunc) and not any(
            kind is dtypes.bfloat16 for kind in (*given, dtype)
        ):
            loop = self._numpy.resolve_dtypes(
                (*(getattr(kind, "dtype", kind) for kind in given), None),
                signature=(*[None] * self.nin, None if dtype is None else dtype.dtype),
                casting="unsafe" if casting == "unsafe" else "same_kind",
            )
            wanted = [to_dtype(kind) for kind in loop[:-1]]
        else:
            common = dtypes.result_type(*inputs)
            wanted = [common if dtype is None or name in _COMPARISONS else dtype] * self.nin

        def cast(x: Any, kind: DType) -> Any:
            if is_array(x):
                return cast_checked(name, x, kind, casting)
            return x if name in _COMPARISONS else as_uncommitted(x, kind)

        return tuple(map(cast, inputs, wanted))

    def _operate(self, a: Any, b: Any) -> Any:
        """This function's operator, between one of our arrays and an object of any other type."""
        name = self.__name__
        x, other = (a, b) if is_array(a) else (b, a)
        if is_foreign(other):
            return delegate(name, _OPERATORS[name], (a, b), {})
        if as_operand(other) is not None:
            return self._plain(a, b)
        if isinstance(other, (*ARRAY_LIKE, numbers.Number, datetime.timedelta)):
            return self._operate_in_numpy(a, b)
        has_operators = hasattr(other, "__array_priority__") or hasattr(other, "__array_ufunc__")
        if name not in _COMPARISONS or has_operators:
            return NotImplemented
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return self._compute((x, None))
        return self._operate_in_numpy(a, b)

    def _operate_in_numpy(self, a: Any, b: Any) -> Any:
        """The operator, with a value that fits none of our dtypes, such as a very large integer."""
        return fallback.forward(self.__name__, _OPERATORS[self.__name__], (a, b), {})

    def _check_exponents(self, exponents: ArrayLike) -> None:
        """Refuse negative exponents in a power of integers. This waits for their values."""
        exponents = as_uncommitted(exponents)
        if exponents.dtype.kind == "i" and (exponents < 0).any():
            raise ValueError(
                "pow: an integer to a negative power is no integer; convert it to a float first"
            )


class UnaryUfunc(Ufunc):
    """Declares the signature of a ufunc, for type checkers and for ``inspect``."""

    @abc.abstractmethod
    def __call__(
        self,
        x: ArrayLike,
        /,
        out: Output = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike | None = None,
        casting: Casting = "same_kind",
    ) -> Array: ...


class BinaryUfunc(Ufunc):
    @abc.abstractmethod
    def __call__(
        self,
        x1: ArrayLike,
        x2: ArrayLike,
        /,
        out: Output = None,
        *,
        where: ArrayLike = True,
        dtype: DTypeLike | None = None,
        casting: Casting = "same_kind",
    ) -> Array: ...


def _complete_native_functions() -> None:
    add_methods(_core.Ufunc, UfuncMethods)
    add_methods(_core.Ufunc, Ufunc)
    for name in ("nargs", "ntypes", "resolve_dtypes", "signature", "types"):
        setattr(_core.Ufunc, name, property(operator.attrgetter(f"_numpy.{name}")))
    signatures = [inspect.signature(MethodType(x.__call__, x)) for x in (UnaryUfunc, BinaryUfunc)]
    for name, function in vars(_elementwise).items():
        if isinstance(function, _core.Ufunc):
            attributes = vars(function)
            attributes.update(
                __name__=name,
                __qualname__=name,
                __module__=_elementwise.__name__,
                __doc__=attributes["_plain"].__doc__,
                __signature__=signatures[attributes["nin"] - 1],
                _numpy=vars(np).get(name),
            )


_complete_native_functions()
