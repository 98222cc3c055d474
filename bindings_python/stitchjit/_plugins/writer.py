"""Writes a program, one call of the C interface at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

from .. import _core, _dtypes
from .._conversion import asarray
from .._dtypes import DType
from .._programs import ELLIPSIS, INTEGER, LEAST, MOST, NEW_AXIS, NONE, SLICE, TENSOR
from .terms import Count, Integer, Operand, Term, Value

# All their arguments are tensors, so a number among them stands for a scalar.
_ELEMENTWISE = frozenset(
    "add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor clip "
    "copysign divide equal floor_divide greater greater_equal hypot less less_equal logaddexp "
    "logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow "
    "remainder subtract where".split()
)


def widened(dtype: DType) -> DType:
    """The dtype in which a formula for that one is computed, so that it rounds only once."""
    return _dtypes.float32 if dtype.kind == "f" and dtype.itemsize < 4 else dtype


class Writer:
    """Any other attribute is the op of that name, with the arguments that programs.h describes.

    With no device it writes nothing, and serves to find out whether an op can be translated.
    """

    def __init__(self, device: str | None) -> None:
        self._builder = None if device is None else _core.Builder(device)
        self.device = device
        self._inputs = self._outputs = 0
        self.label = ""  # For the errors of the next calls to quote.
        self.result_dtype = _dtypes.float32  # Of the framework's op that is being translated.

    def __getattr__(self, op: str) -> Callable[..., Term]:
        return functools.partial(self.call, op)

    def input(self, dtype: DType, dims: Sequence[Hashable]) -> Operand:
        self._inputs += 1
        shape: list[int | str] = [n if isinstance(n, int) else -1 for n in dims]
        number = self._builder and self._builder.input(str(self._inputs), dtype._code, shape)
        return Operand(Term(self, number or NONE), dtype, dims)

    def input_count(self) -> Count:
        """An input that is given as a Python integer."""
        return self.count("item", self.input(_dtypes.int64, ()))

    def output(self, x: Term) -> None:
        self._outputs += 1
        if self._builder:
            self._builder.output(b"%d" % self._outputs, x.number)

    def finish(self) -> _core.Program:
        assert self._builder
        return self._builder.finish()

    def call(self, op: str, *arguments: Any) -> Term:
        if op in _ELEMENTWISE:
            arguments = tuple(None if x is None else self.tensor(x) for x in arguments)
        return self.results(1, op, *arguments)[0]

    def count(self, op: str, *arguments: Any) -> Count:
        return Count(self, self.call(op, *arguments).number)

    def require(self, condition: Integer | Term, text: str) -> None:
        """Fail a run, with a ValueError that ends in the text, if the condition is 0.

        A run waits for a condition that is a tensor, unless constants alone determine it.
        """
        if isinstance(condition, Term):
            condition = self.count("item", condition)
        if isinstance(condition, Count) or not condition:
            self.results(0, "require", condition, text)

    def results(self, count: int, op: str, *arguments: Any) -> list[Term]:
        if not self._builder:
            return [Term(self, NONE)] * count
        numbers = [self._number_of(x) for x in arguments]
        return [
            Term(self, n) for n in self._builder.append(op, numbers, count, self.label.encode())
        ]

    def _number_of(self, x: Any) -> int:
        assert self._builder
        if x is None or isinstance(x, Value):
            return NONE if x is None else x.number
        if isinstance(x, list | tuple | range):
            return self._builder.literal([self._number_of(item) for item in x])
        return self._builder.literal(x._code if isinstance(x, DType) else x)

    def constant(self, values: Any) -> Term:
        if not self._builder:
            return Term(self, NONE)
        return Term(self, self._builder.literal(asarray(values, device=self.device)))

    def tensor(self, x: Any) -> Term:
        """A number as a scalar, which adopts the dtype of the tensor that it meets."""
        if isinstance(x, Term):
            return x
        if isinstance(x, bool | float):
            return self.call("scalar_bool" if isinstance(x, bool) else "scalar_f64", x)
        if isinstance(x, int) and x > MOST:
            return self.scalar_u64(x - 2**64)
        return self.scalar_i64(x)

    def cast(self, x: Any, dtype: DType) -> Term:
        return x.to(dtype) if isinstance(x, Operand) else self.astype(self.tensor(x), dtype)

    def filled(self, shape: Sequence[Integer], value: Any, dtype: DType) -> Term:
        return self.full(dtype, shape, self.cast(value, dtype))

    def iota(self, count: Integer) -> Term:
        return self.arange(_dtypes.int64, 0, count, 1)

    def total(self, x: Term, axes: Sequence[int] | None, keep: bool = False) -> Term:
        return self.sum(x, axes, 0, keep)

    def subscript(self, x: Term, key: Sequence[Any]) -> Term:
        """As in NumPy, but the step of a slice is fixed."""
        return self.index(x, [field for item in key for field in _fields_of(item)])

    def pullback(
        self, function: Callable[..., Term], operands: Sequence[Term], cotangent: Term
    ) -> list[Term]:
        """The operands' gradients, given the result's, which is computed only if they need it."""
        leaves = [self.require_grad(x) for x in operands]
        loss = self.total(function(*leaves) * cotangent, None)
        return self.results(len(leaves), "grad", loss, leaves, 0)


def _fields_of(item: Any) -> list[Any]:
    if item is None or item is Ellipsis:
        return [NEW_AXIS if item is None else ELLIPSIS, None, None, None, None]
    if isinstance(item, Term):
        return [TENSOR, None, None, None, item]
    if not isinstance(item, slice):
        return [INTEGER, item, None, None, None]
    step = 1 if item.step is None else item.step
    first, end = (MOST, LEAST) if isinstance(step, int) and step < 0 else (LEAST, MOST)
    start = first if item.start is None else item.start
    return [SLICE, start, end if item.stop is None else item.stop, step, None]
