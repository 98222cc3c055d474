"""The options and methods that make the elementwise functions act as NumPy's ufuncs.

A call with neither an option nor another library's array stays in native code.
"""

from __future__ import annotations

import inspect
import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _dtypes, _elementwise, _fallback, _statistics
from ._conversion import as_following, as_operand, asarray, is_array, is_foreign
from ._creation import arange
from ._delegation import add_methods, delegate
from ._dtypes import OF_SCALAR, DType, to_dtype
from ._outputs import converted, store, store_elements, target_of
from ._typing import ArrayLike, Casting, DTypeLike, Integers, Output

if TYPE_CHECKING:
    from ._array import Array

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
_REDUCTIONS: dict[str, Callable[..., Array]] = {
    "add": _statistics.sum,
    "multiply": _statistics.prod,
    "maximum": _statistics.max,
    "minimum": _statistics.min,
    "logical_and": _statistics.all,
    "logical_or": _statistics.any,
}
_FOR_FLOATS = frozenset({"atan2", "copysign", "hypot", "logaddexp", "nextafter"})
_SCANS = {"add": _statistics.cumulative_sum, "multiply": _statistics.cumulative_prod}


def _integer_reciprocal(x: Array) -> Array:
    """``1 / x``, truncated. Like any integer division by 0, that of 0 is 0."""
    return _core.where(abs(x) == 1, x, False)


class Ufunc:
    """An elementwise function: the Python half of the native type."""

    __name__: str
    nin: int
    _plain: Callable[..., Array]  # The op alone.
    _numpy: Any  # NumPy's function of this name, or None.

    def __repr__(self) -> str:
        return f"<ufunc stitchjit.{self.__name__}>"

    @property
    def nout(self) -> int:
        """The number of results."""
        return 1

    @property
    def identity(self) -> Any:
        """The result of reducing no elements, or None."""
        return getattr(self._numpy, "identity", None)

    def _call(self, /, *args: Any, **options: Any) -> Any:
        name, inputs = self.__name__, args[: self.nin]
        if len(args) == self.nin + 1 and "out" not in options:
            options["out"] = args[-1]
        elif len(args) != self.nin:
            needed = "1 operand" if self.nin == 1 else "2 operands"
            raise TypeError(f"{name}: needs {needed}, and at most one out, but got {len(args)}")
        if self._numpy is not None and any(map(is_foreign, inputs)):
            return delegate(name, self._numpy, inputs, options)
        return self._apply(inputs, **options)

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
            raise TypeError(f"{name}: takes no argument {next(iter(unknown))!r}")
        if dtype is not None or casting != "same_kind":
            inputs = self._cast(inputs, None if dtype is None else to_dtype(dtype), casting)
        if name == "matmul":
            if where is not True:
                raise TypeError("matmul: takes no where")
            return store(name, self._plain(*inputs), out, casting)
        if where is not True and _fallback.needs_gradient(inputs):
            # An infinite derivative at an element that is left out would make its gradient NaN.
            inputs = tuple(
                _core.where(where, x, x.detach()) if is_array(x) and x.requires_grad else x
                for x in inputs
            )
        return store_elements(name, self._compute(inputs), out, where, casting)

    def _compute(self, inputs: tuple[Any, ...]) -> Array:
        name = self.__name__
        if name in ("equal", "not_equal") and (inputs[0] is None) != (inputs[1] is None):
            x = asarray(inputs[inputs[0] is None])
            return _core.full(x.device, _dtypes.bool._code, x.shape, name == "not_equal")
        if name in _FOR_FLOATS and all(hasattr(x, "dtype") for x in inputs):
            inputs = self._cast(inputs, None, "same_kind")
        if name not in ("conj", "square", "reciprocal"):
            return self._plain(*inputs)
        x = as_following(inputs[0])
        x = x.astype(_dtypes.int8) if x.dtype.kind == "b" else x
        is_whole = name == "reciprocal" and x.dtype.kind in "iu"
        return _integer_reciprocal(x) if is_whole else self._plain(x)

    def _cast(
        self, inputs: tuple[Any, ...], dtype: DType | None, casting: Casting
    ) -> tuple[Any, ...]:
        """The operands, in the dtypes of the loop that NumPy would choose."""
        name = self.__name__
        inputs = tuple(x if type(x) in (int, float, complex) else as_following(x) for x in inputs)
        given: list[Any] = [x.dtype if is_array(x) else type(x) for x in inputs]
        if isinstance(self._numpy, np.ufunc) and not any(
            kind is _dtypes.bfloat16 for kind in (*given, dtype)
        ):
            loop = self._numpy.resolve_dtypes(
                (*(getattr(kind, "dtype", kind) for kind in given), None),
                signature=(*[None] * self.nin, None if dtype is None else dtype.dtype),
                casting="unsafe" if casting == "unsafe" else "same_kind",
            )
            wanted = [to_dtype(kind) for kind in loop[:-1]]
        else:
            common = _dtypes.result_type(*inputs)
            wanted = [common if dtype is None or name in _COMPARISONS else dtype] * self.nin
        return tuple(
            converted(name, x, kind, casting)
            if is_array(x)
            else x
            if name in _COMPARISONS
            else as_following(x, kind)
            for x, kind in zip(inputs, wanted, strict=True)
        )

    def _operate(self, a: Any, b: Any) -> Any:
        """This function's operator, between one of our arrays and an object of any other type."""
        name = self.__name__
        x, other = (a, b) if is_array(a) else (b, a)
        if is_foreign(other):
            return delegate(name, _OPERATORS[name], (a, b), {})
        if as_operand(other) is not None:
            return self._plain(a, b)
        has_operators = hasattr(other, "__array_priority__") or hasattr(other, "__array_ufunc__")
        if name not in _COMPARISONS or has_operators:
            return NotImplemented
        if name in ("equal", "not_equal") and (other is None or isinstance(other, str | bytes)):
            return self._compute((x, None))
        return self._compare_in_numpy(a, b)

    def _compare_in_numpy(self, x: Array, other: Any) -> Any:
        """A comparison with what fits none of our dtypes."""
        name = self.__name__
        return _fallback.adopted(_fallback.run_in_numpy(name, _OPERATORS[name], (x, other), {}), x)

    def _check_exponents(self, exponents: ArrayLike) -> None:
        """Those of a power of integers. It waits for them."""
        exponents = as_following(exponents)
        if exponents.dtype.kind == "i" and (exponents < 0).any():
            raise ValueError(
                "pow: an integer to a negative power is no integer; convert it to a float first"
            )

    def _in_numpy(self, method: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
        """One of the methods, where we have no op for it."""
        name = f"{self.__name__}.{method}"
        if not isinstance(self._numpy, np.ufunc):
            raise TypeError(f"{name}: NumPy has no such ufunc, and we have no such op")
        out = target_of(name, options.pop("out", None))
        targets = args[0] if method == "at" else out
        options = options if out is None else {**options, "out": out}
        function = getattr(self._numpy, method)
        result = _fallback.run_in_numpy(name, function, args, options, targets)
        if targets is not None or is_foreign(args[0]):
            return result
        return _fallback.adopted(result, next(_fallback.arrays_in(args), None))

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
        result: Array
        if name not in _REDUCTIONS or lacks_option or is_foreign(array):
            result = self._in_numpy("reduce", (array,), options | extras)
        else:
            x = asarray(array)
            options["axis"] = None if not x.ndim and axis in (0, -1) else axis
            result = _REDUCTIONS[name](x, **options, **extras)
        return result

    def accumulate(
        self, array: ArrayLike, axis: int = 0, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """The running results of this function along an axis: ``add.accumulate`` is ``cumsum``."""
        if self.__name__ in _SCANS and not is_foreign(array):
            return _SCANS[self.__name__](array, axis, dtype, out=out)
        options = {"axis": axis, "dtype": dtype, "out": out}
        result: Array = self._in_numpy("accumulate", (array,), options)
        return result

    def reduceat(
        self,
        array: ArrayLike,
        indices: ArrayLike,
        axis: int = 0,
        dtype: DTypeLike | None = None,
        out: Output = None,
    ) -> Array:
        """Fold each of the slices that start at ``indices``. NumPy computes it."""
        options = {"axis": axis, "dtype": dtype, "out": out}
        result: Array = self._in_numpy("reduceat", (array, indices), options)
        return result

    def outer(self, a: ArrayLike, b: ArrayLike, /, **options: Any) -> Array:
        """Apply this function to each element of ``a`` with each of ``b``."""
        result: Array
        if self.nin != 2 or self.__name__ == "matmul" or is_foreign(a) or is_foreign(b):
            result = self._in_numpy("outer", (a, b), options)
        else:
            a, b = as_following(a), as_following(b)
            result = self._apply((a[(..., *[None] * b.ndim)], b), **options)
        return result

    def at(self, a: ArrayLike, indices: Any, b: ArrayLike | None = None, /) -> None:
        """Apply this function to ``a[indices]`` in place, as often as each index occurs."""
        name = self.__name__
        if name in ("add", "subtract") and is_array(a) and b is not None and a.dtype.kind != "b":
            terms = as_following(b, a.dtype if _fits(b, a.dtype) else None)
            if terms.dtype.kind == a.dtype.kind or _dtypes.can_cast(terms.dtype, a.dtype):
                terms = terms.astype(a.dtype, copy=False)
                return _add_at(a, indices, terms if name == "add" else -terms)
        self._in_numpy("at", (a, indices) if b is None else (a, indices, b), {})


if TYPE_CHECKING:

    class UnaryUfunc(Ufunc):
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


def _fits(value: Any, dtype: DType) -> bool:
    """Whether it is a Python scalar of no higher kind than the dtype."""
    return type(value) in OF_SCALAR and _dtypes.result_type(dtype, value) is dtype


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


def _signature(operands: int) -> inspect.Signature:
    parameter = inspect.Parameter
    names = ("x",) if operands == 1 else ("x1", "x2")
    options = {"where": True, "dtype": None, "casting": "same_kind"}
    return inspect.Signature(
        [
            *(parameter(name, parameter.POSITIONAL_ONLY) for name in names),
            parameter("out", parameter.POSITIONAL_OR_KEYWORD, default=None),
            *(parameter(k, parameter.KEYWORD_ONLY, default=v) for k, v in options.items()),
        ]
    )


def _complete_native_functions() -> None:
    add_methods(_core.Ufunc, Ufunc)
    signatures = {operands: _signature(operands) for operands in (1, 2)}
    for name, function in vars(_elementwise).items():
        if isinstance(function, _core.Ufunc):
            attributes = vars(function)
            attributes.update(
                __name__=name,
                __qualname__=name,
                __module__=_elementwise.__name__,
                __doc__=attributes["_plain"].__doc__,
                __signature__=signatures[attributes["nin"]],
                _numpy=vars(np).get(name),
            )


_complete_native_functions()
