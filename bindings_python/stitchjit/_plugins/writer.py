"""Writes a program, one op call at a time. Operators on its values append calls too."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Sequence
from typing import Any, NoReturn

from .. import _core
from .._base import dtypes
from .._base.conversion import asarray
from .._base.dtypes import DType
from .._runtime.programs import (
    ABSENT,
    ELLIPSIS,
    INT64_MAX,
    INT64_MIN,
    INTEGER,
    LOOP_REVERSE,
    LOOP_WHILE,
    NEW_AXIS,
    SLICE,
    TENSOR,
)

# Every argument of these ops is a tensor, so a Python number is converted to a scalar tensor.
_ELEMENTWISE = frozenset(
    "add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor clip "
    "copysign divide equal floor_divide greater greater_equal hypot less less_equal logaddexp "
    "logical_and logical_or logical_xor maximum minimum multiply nextafter not_equal pow "
    "remainder subtract where".split()
)


class Unsupported(Exception):
    """An op must be left to its framework. The message says why."""


class Value:
    varies = False  # Whether it depends on what changes from turn to turn of a loop.

    def __init__(self, writer: Writer, number: int, varies: bool = False) -> None:
        self.writer, self.number, self.varies = writer, number, varies

    def __bool__(self) -> NoReturn:
        raise Unsupported("an argument that must be fixed is not")

    __index__ = __bool__


def _tensor_op(op: str, reflected: bool = False) -> Callable[[Any, Any], Term]:
    def method(a: Term, b: Any) -> Term:
        return a.writer.call(op, *((b, a) if reflected else (a, b)))

    return method


class Term(Value):
    """A tensor of the program that is being written."""

    __add__, __radd__ = _tensor_op("add"), _tensor_op("add", True)
    __sub__, __rsub__ = _tensor_op("subtract"), _tensor_op("subtract", True)
    __mul__, __rmul__ = _tensor_op("multiply"), _tensor_op("multiply", True)
    __truediv__, __rtruediv__ = _tensor_op("divide"), _tensor_op("divide", True)
    __floordiv__, __mod__ = _tensor_op("floor_divide"), _tensor_op("remainder")
    __and__, __or__ = _tensor_op("bitwise_and"), _tensor_op("bitwise_or")
    __xor__ = _tensor_op("bitwise_xor")
    __lshift__, __rshift__ = _tensor_op("bitwise_left_shift"), _tensor_op("bitwise_right_shift")
    __lt__, __le__ = _tensor_op("less"), _tensor_op("less_equal")
    __gt__, __ge__ = _tensor_op("greater"), _tensor_op("greater_equal")
    __matmul__ = _tensor_op("matmul")

    def __neg__(self) -> Term:
        return self.writer.negative(self)

    def __getitem__(self, key: Any) -> Term:
        """As in NumPy, but the step of a slice is fixed."""
        items = key if isinstance(key, tuple) else (key,)
        return self.writer.index(self, [field for item in items for field in _fields_of(item)])

    @property
    def mT(self) -> Term:
        return self.writer.matrix_transpose(self)


def _size_op(op: str, reflected: bool = False) -> Callable[[Any, Any], Count]:
    def method(a: Count, b: Any) -> Count:
        if not isinstance(b, int | Count):
            return NotImplemented  # type: ignore[no-any-return]
        return a.writer.count(f"size_{op}", *((b, a) if reflected else (a, b)))

    return method


class Count(Value):
    """An integer that each run computes on the host, such as a size."""

    __add__, __radd__ = _size_op("add"), _size_op("add", True)
    __sub__, __rsub__ = _size_op("subtract"), _size_op("subtract", True)
    __mul__, __rmul__ = _size_op("multiply"), _size_op("multiply", True)
    __floordiv__, __rfloordiv__ = _size_op("floor_divide"), _size_op("floor_divide", True)
    __mod__, __rmod__ = _size_op("remainder"), _size_op("remainder", True)
    __lt__, __gt__ = _size_op("less"), _size_op("less", True)

    def __neg__(self) -> Count:
        return 0 - self


Integer = int | Count


def _extreme(op: str, of_fixed: Callable[[Any, Any], int], a: Integer, b: Integer) -> Integer:
    for x in (a, b):
        if isinstance(x, Count):
            return x.writer.count(op, a, b)
    return of_fixed(a, b)


least = functools.partial(_extreme, "size_minimum", min)
greatest = functools.partial(_extreme, "size_maximum", max)
product: Callable[[Sequence[Any]], Integer] = math.prod


class Operand(Term):
    """A tensor whose dtype and rank the framework's graph gives.

    Each of ``dims`` is a fixed size, or a symbolic key. Equal keys mean equal sizes.
    """

    def __init__(self, term: Term, dtype: DType, dims: Sequence[Hashable]) -> None:
        super().__init__(term.writer, term.number, term.varies)
        self.dtype = dtype
        self.dims = tuple(dims)
        self.ndim = len(self.dims)

    def axis(self, axis: int) -> int:
        """The axis, with a negative one resolved."""
        if self.ndim == 0:
            raise Unsupported("it takes an axis of a tensor that has none")
        return axis % self.ndim

    def size(self, axis: int) -> Integer:
        size = self.dims[axis]
        return size if isinstance(size, int) else self.writer.count("size", self, axis)

    @property
    def shape(self) -> list[Integer]:
        return [self.size(axis) for axis in range(self.ndim)]

    def to(self, dtype: DType) -> Operand:
        if dtype is self.dtype:
            return self
        return Operand(self.writer.astype(self, dtype), dtype, self.dims)


class Writer:
    """Builds a program. ``writer.add(a, b)`` appends any op, with the arguments of programs.h.

    A writer with no device writes nothing. Such a dry run shows whether an op can be translated.
    """

    def __init__(self, device: str | None) -> None:
        self._builder = None if device is None else _core.Builder(device)
        self.device = device
        self._inputs = self._outputs = 0
        self.block: object = None  # Tells which loop's body is being written, if any.
        self.label = ""  # Quoted in the errors of the calls that follow.
        self.result_dtype = dtypes.float32  # Of the framework's op that is being translated.
        self.result_dims: list[Sequence[Hashable]] = []  # Of each of that op's results.

    def __getattr__(self, op: str) -> Callable[..., Term]:
        return functools.partial(self.call, op)

    def input(self, dtype: DType, dims: Sequence[Hashable]) -> Operand:
        self._inputs += 1
        shape: list[int | str] = [n if isinstance(n, int) else -1 for n in dims]
        number = self._builder and self._builder.input(str(self._inputs), dtype._code, shape)
        return Operand(Term(self, number or ABSENT), dtype, dims)

    def input_count(self) -> Count:
        """An input that is given as a Python integer."""
        return self.count("item", self.input(dtypes.int64, ()))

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
        if op == "item" and _any_varies(arguments):  # The loop would wait in each turn.
            raise Unsupported("it needs a number that changes from turn to turn")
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
        numbers = [ABSENT] * count
        if self._builder:
            given = [self._number_of(x) for x in arguments]
            numbers = self._builder.append(op, given, count, self.label.encode())
        varies = self.block is not None and _any_varies(arguments)
        return [Term(self, n, varies) for n in numbers]

    def loop(
        self,
        body: Callable[[list[Term]], Sequence[Term]],
        carries: Sequence[Term],
        scanned: Sequence[Term] = (),
        turns: Integer | None = None,
        reverse: bool = False,
    ) -> list[Term]:
        """A loop, as in loops.h. With no ``turns``, it runs while its first carry is true."""
        label, outer, builder = self.label.encode(), self.block, self._builder
        numbers = [ABSENT] * (len(carries) + len(scanned))
        if builder:
            flags = LOOP_WHILE * (turns is None) | LOOP_REVERSE * reverse
            firsts, rows = ([x.number for x in terms] for terms in (carries, scanned))
            numbers = builder.loop(firsts, rows, self._number_of(turns), flags)
        try:
            self.block = object()
            results = [x.number for x in body([Term(self, n, True) for n in numbers])]
        finally:
            self.block = outer
        numbers = builder.end_loop(results, label) if builder else results
        return [Term(self, n, outer is not None) for n in numbers]

    def _number_of(self, x: Any) -> int:
        assert self._builder
        if x is None or isinstance(x, Value):
            return ABSENT if x is None else x.number
        if isinstance(x, list | tuple | range):
            return self._builder.literal([self._number_of(item) for item in x])
        return self._builder.literal(x._code if isinstance(x, DType) else x)

    def constant(self, values: Any) -> Term:
        if not self._builder:
            return Term(self, ABSENT)
        return Term(self, self._builder.literal(asarray(values, device=self.device)))

    def tensor(self, x: Any) -> Term:
        """A number as a scalar, which adopts the dtype of the tensor that it meets."""
        if isinstance(x, Term):
            return x
        if isinstance(x, bool | float):
            return self.call("scalar_bool" if isinstance(x, bool) else "scalar_f64", x)
        if isinstance(x, complex):
            return self.scalar_c128(x.real, x.imag)
        if isinstance(x, int) and x > INT64_MAX:
            return self.scalar_u64(x - 2**64)
        return self.scalar_i64(x)

    def cast(self, x: Any, dtype: DType) -> Term:
        return x.to(dtype) if isinstance(x, Operand) else self.astype(self.tensor(x), dtype)

    def filled(self, shape: Sequence[Integer], value: Any, dtype: DType) -> Term:
        return self.full(dtype, shape, self.cast(value, dtype))

    def iota(self, count: Integer) -> Term:
        return self.arange(dtypes.int64, 0, count, 1)

    def total(self, x: Term, axes: Sequence[int] | None, keep: bool = False) -> Term:
        return self.sum(x, axes, 0, keep)

    def pullback(
        self, function: Callable[..., Term], operands: Sequence[Term], cotangent: Term
    ) -> list[Term]:
        """The operands' gradients, given the result's gradient. The result itself stays lazy."""
        leaves = [self.require_grad(x) for x in operands]
        described = [
            Operand(leaf, x.dtype, x.dims) if isinstance(x, Operand) else leaf
            for x, leaf in zip(operands, leaves, strict=True)
        ]
        loss = self.total(function(*described) * cotangent, None)
        return self.results(len(leaves), "grad", loss, leaves, 0)


def _any_varies(arguments: Sequence[Any]) -> bool:
    return any(
        _any_varies(x) if isinstance(x, list | tuple) else isinstance(x, Value) and x.varies
        for x in arguments
    )


def _fields_of(item: Any) -> list[Any]:
    if item is None or item is Ellipsis:
        return [NEW_AXIS if item is None else ELLIPSIS, None, None, None, None]
    if isinstance(item, Term):
        return [TENSOR, None, None, None, item]
    if not isinstance(item, slice):
        return [INTEGER, item, None, None, None]
    step = 1 if item.step is None else item.step
    is_backwards = isinstance(step, int) and step < 0
    first, end = (INT64_MAX, INT64_MIN) if is_backwards else (INT64_MIN, INT64_MAX)
    start = first if item.start is None else item.start
    return [SLICE, start, end if item.stop is None else item.stop, step, None]
