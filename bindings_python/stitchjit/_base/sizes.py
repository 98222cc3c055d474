"""Symbolic sizes, which take the place of integers in shapes while a function is traced."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any, Protocol, SupportsIndex

import numpy as np

__all__ = ["Size"]

_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "minimum": min,
    "maximum": max,
}
_Method = Callable[["Size", Any], Any]


class SizeRecorder(Protocol):
    """What a :class:`Size` needs of the tracer that made it."""

    def size_op(self, op: str, a: Any, b: Any) -> int: ...
    def guard(self, term: int, expected: int, what: str) -> None: ...


def _is_integer(value: object) -> bool:
    return isinstance(value, Size | int | np.integer)


def _is_number(value: object) -> bool:
    return isinstance(value, Size | int | float | complex | np.number)


def _combine(op: str, a: Any, b: Any) -> Size:
    tracer = (a if isinstance(a, Size) else b)._tracer
    example = _ARITHMETIC[op](example_of(a), example_of(b))
    return Size(tracer, tracer.size_op(f"size_{op}", a, b), example)


def _concrete(value: Any) -> Any:
    return int(value) if isinstance(value, Size) else value


def _operators(apply: Callable[[Any, Any], Any], op: str = "") -> tuple[_Method, _Method]:
    """An operator and its reflection. Only integer operands and a size ``op`` stay symbolic."""

    def forward(a: Any, b: Any) -> Any:
        if op and _is_integer(a) and _is_integer(b):
            return _combine(op, a, b)
        if isinstance(a, list | tuple | str) or isinstance(b, list | tuple | str):
            return NotImplemented
        if _is_number(a) and _is_number(b) or np.ndarray in (type(a), type(b)):
            return apply(_concrete(a), _concrete(b))
        return NotImplemented

    return forward, lambda self, other: forward(other, self)


def _comparison(compare: Callable[[Any, Any], bool], op: str, swap: bool, holds: bool) -> _Method:
    """A comparison of example values, with a guard that each run gets the same answer."""

    def method(self: Size, other: Any) -> Any:
        if not _is_integer(other):
            return compare(int(self), other) if _is_number(other) else NotImplemented
        answer = compare(self._example, example_of(other))
        if other is not self and -(2**63) <= example_of(other) < 2**63:
            test = self._tracer.size_op(op, *((other, self) if swap else (self, other)))
            self._tracer.guard(test, int(answer == holds), "a comparison of sizes comes out")
        return answer

    return method


class Size:
    """A symbolic integer, which each run of a program computes; see :func:`trace_program`.

    ``+``, ``-``, ``*``, ``//``, ``%``, ``numpy.minimum`` and ``numpy.maximum`` give another Size.
    An op accepts a Size for any integer argument, and as an operand.
    """

    __slots__ = ("_example", "_name", "_term", "_tracer")
    ndim = imag = 0

    def __init__(
        self, tracer: SizeRecorder, term: int, example: int, name: str | None = None
    ) -> None:
        self._tracer = tracer
        self._term = term
        self._example = example
        self._name = name

    __add__, __radd__ = _operators(operator.add, "add")
    __sub__, __rsub__ = _operators(operator.sub, "subtract")
    __mul__, __rmul__ = _operators(operator.mul, "multiply")
    __floordiv__, __rfloordiv__ = _operators(operator.floordiv, "floor_divide")
    __mod__, __rmod__ = _operators(operator.mod, "remainder")
    __truediv__, __rtruediv__ = _operators(operator.truediv)
    __pow__, __rpow__ = _operators(operator.pow)
    __lshift__, __rlshift__ = _operators(operator.lshift)
    __rshift__, __rrshift__ = _operators(operator.rshift)
    __and__, __rand__ = _operators(operator.and_)
    __or__, __ror__ = _operators(operator.or_)
    __xor__, __rxor__ = _operators(operator.xor)
    __eq__ = _comparison(operator.eq, "size_equal", False, True)
    __ne__ = _comparison(operator.ne, "size_equal", False, False)
    __lt__ = _comparison(operator.lt, "size_less", False, True)
    __ge__ = _comparison(operator.ge, "size_less", False, False)
    __gt__ = _comparison(operator.gt, "size_less", True, True)
    __le__ = _comparison(operator.le, "size_less", True, False)

    def __neg__(self) -> Size:
        return _combine("subtract", 0, self)

    def __pos__(self) -> Size:
        return self

    real = property(__pos__)
    __round__ = __trunc__ = __floor__ = __ceil__ = __pos__

    def __abs__(self) -> Size:
        return _combine("maximum", self, -self)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        if self._name is not None:
            raise TypeError(
                f"trace_program: the size {self._name!r} is dynamic, so it is no plain number. "
                "Pass it to an op, or make it an array with asarray; for len(x), write x.shape[0]"
            )
        self._tracer.guard(self._term, self._example, "a size that is used as a plain number is")
        return self._example

    __int__ = __index__

    def __float__(self) -> float:
        return float(int(self))

    def __hash__(self) -> int:
        return hash(int(self))

    def __repr__(self) -> str:
        return self._name or f"Size(now {self._example})"

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options and all(map(_is_integer, inputs)):
            if ufunc.__name__ in _ARITHMETIC:
                return _combine(ufunc.__name__, *inputs)
        if any(hasattr(x, "_dtype_code") for x in inputs):
            return NotImplemented  # The array takes this size as an operand.
        return getattr(ufunc, method)(*map(_concrete, inputs), **options)


def example_of(value: SupportsIndex) -> int:
    return value._example if isinstance(value, Size) else operator.index(value)


def to_integer(value: SupportsIndex) -> Any:
    """As ``operator.index``, but a :class:`Size` stays symbolic."""
    return value if isinstance(value, Size) else operator.index(value)
