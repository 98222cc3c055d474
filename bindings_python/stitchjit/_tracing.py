"""Traces a Python function into a program.

The function runs on example arrays, which are lazy, so nothing is computed. The native module hands
each op call to a Tracer, which makes the call on the examples and appends it to a program builder.
A term is the number that the builder gives to a value of the program.
"""

from __future__ import annotations

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from . import _core, _elementwise
from ._base.axes import resolve_axes
from ._base.conversion import as_index, as_uncommitted, asarray, is_array
from ._base.devices import Device, to_device
from ._base.sizes import Size, example_of, to_integer
from ._ops.generated import SIZED_BY_DATA
from ._runtime import programs
from ._runtime.evaluation import caller
from ._runtime.loops import example_row
from ._runtime.programs import ABSENT, INT64_MAX, INT64_MIN, Program
from ._typing import Array, ArrayLike

__all__ = ["trace_program"]


@dataclasses.dataclass
class _ViewSource:
    """The call that made a view. It is replayed to locate a write, and after one."""

    parent: _Value
    op: str
    terms: list[int]  # The arguments, with _PARENT for the parent.
    key: Any = None  # The subscripts, if op is "index".


_PARENT = -(2**31)
_PARTS = ("real", "imag")


@dataclasses.dataclass(eq=False)
class _Value:
    """What the program knows of an example array."""

    array: Array  # Held so that its id is not reused.
    term: int
    varies: bool = False  # Whether its values may differ between runs.
    resizes: bool = False  # Whether its shape may differ between runs.
    off_tape: bool = False  # It was made under no_grad, and is yet to be detached.
    shape: tuple[Any, ...] | None = None
    origin: _ViewSource | None = None  # Set for a view.
    is_stale: bool = False  # Its base has been written since its term was made.
    views: list[_Value] = dataclasses.field(default_factory=list)  # For a base: every view of it.

    def view_chain(self) -> list[_Value]:
        """The base array, and then each view that leads from the base to this value."""
        values = [self]
        while origin := values[-1].origin:
            values.append(origin.parent)
        return values[::-1]


class _Call:
    """Collects one call's arguments: as examples, and as terms of the builder."""

    def __init__(self, tracer: Tracer) -> None:
        self.tracer = tracer
        self.terms: list[int] = []
        self.varies = self.resizes = False
        self.reads_scalars = False  # Whether it takes a scalar among subscripts as an integer.

    def add(self, kind: str, given: Any) -> Any:
        """Add an argument, and return its example. ``kind`` is a letter of native/base/arguments.h:

        x an operand, o an optional one, X several; i an integer, n an optional axis, I integers,
        A optional axes, L lists of integers; r a real, f a flag, t text, d a device, g a generator.
        """
        if given is None and kind in "oAn":
            self.terms.append(self.tracer.literal(INT64_MIN) if kind == "n" else ABSENT)
            return None
        if kind == "d":
            return self.tracer.require_device(given)
        if kind == "g":
            self.varies = True
            return _core.Generator(0)
        if kind == "L":
            return [self.add("I", item) for item in given]
        if kind == "X":
            with self.tracer.resumed():  # An iterator may call ops.
                given = list(given)
        if kind in "IAX":
            many = kind == "X" or isinstance(given, tuple | list) or np.ndim(given)
            convert = self.operand if kind == "X" else self.integer
            pairs = [convert(item) for item in (given if many else [given])]
            self.terms.append(self.tracer.literal([term for _, term in pairs]))
            return [example for example, _ in pairs]
        if kind in "xo":
            example, term = self.operand(given)
        elif kind in "in" or isinstance(given, Size):
            example, term = self.integer(given)
        else:
            with self.tracer.resumed():  # An array would be read.
                example = (
                    given if kind == "t" else float(given) if kind == "r" else int(bool(given))
                )
            term = self.tracer.literal(example)
        self.terms.append(term)
        return example

    def integer(self, given: Any) -> tuple[int, int]:
        if isinstance(given, Size):
            self.varies = self.resizes = True
            return example_of(given), self.tracer.term_of_size(given)
        if is_array(given) and (value := self.tracer.value_of(given)).varies:
            self.varies = self.resizes = True
            return to_integer(given), self.tracer.append("item", [value.term])[0]
        example = to_integer(given)
        return example, self.tracer.literal(max(INT64_MIN, min(example, INT64_MAX)))

    def operand(self, given: Any) -> tuple[Any, int]:
        literal, append = self.tracer.literal, self.tracer.append
        if isinstance(given, Size):
            self.varies = True
            return example_of(given), append("scalar_i64", [self.tracer.term_of_size(given)])[0]
        if type(given) is bool:
            return given, append("scalar_bool", [literal(int(given))])[0]
        if type(given) is int and given <= INT64_MAX:
            return given, append("scalar_i64", [literal(max(INT64_MIN, given))])[0]
        if type(given) is int:
            return given, append("scalar_u64", [literal(min(given - 2**64, INT64_MAX))])[0]
        if type(given) is float:
            return given, append("scalar_f64", [literal(given)])[0]
        if type(given) is complex:
            return given, append("scalar_c128", [literal(given.real), literal(given.imag)])[0]
        if not is_array(given):
            with self.tracer.resumed():  # A list may hold arrays.
                given = as_uncommitted(given)
        value = self.tracer.value_of(given)
        self.varies |= value.varies
        self.resizes |= value.resizes
        return given, value.term

    def key(self, key: Any) -> tuple[Any, ...]:
        """Add the subscripts of ``x[key]``, and return their examples."""
        items = [self.subscript(item) for item in (key if isinstance(key, tuple) else (key,))]
        self.terms.append(self.tracer.literal([term for _, fields in items for term in fields]))
        return tuple(example for example, _ in items)

    def subscript(self, item: Any) -> tuple[Any, list[int]]:
        def fields(kind: int, *bounds: int, tensor: int = ABSENT) -> list[int]:
            return [self.tracer.literal(kind), *bounds, *[ABSENT] * (3 - len(bounds)), tensor]

        if item is None or item is Ellipsis:
            return item, fields(programs.NEW_AXIS if item is None else programs.ELLIPSIS)
        if isinstance(item, slice):
            step = 1 if item.step is None else item.step
            with self.tracer.resumed():
                first, end = (INT64_MAX, INT64_MIN) if step < 0 else (INT64_MIN, INT64_MAX)
            start = first if item.start is None else item.start
            stop = end if item.stop is None else item.stop
            examples, terms = zip(*map(self.integer, (start, stop, step)), strict=True)
            return slice(*examples), fields(programs.SLICE, *terms)
        if not is_array(item) and not isinstance(item, Size):
            with self.tracer.resumed():
                item = as_index(item)
        if not is_array(item) or (self.reads_scalars and _is_integer_scalar(item)):
            example, term = self.integer(item)
            return example, fields(programs.INTEGER, term)
        return item, fields(programs.TENSOR, tensor=self.operand(item)[1])


class Tracer:
    """Writes one program. It is called with tracing on, and turns that off while it works."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._builder = _core.Builder(device)
        self._number = _core.next_trace_number()
        self._values: dict[int, _Value] = {}
        self._inputs: set[int] = set()
        self._sizes: dict[str, Size] = {}
        self._guards: set[tuple[int, int]] = set()
        self._outside_loop: set[int] = (
            set()
        )  # The arrays from before the body that is being traced.
        self._began_with_grad = _core.grad_enabled()
        self._is_open = True

    def run(
        self,
        function: Callable[..., Any],
        examples: Mapping[str, Array],
        dynamic: Mapping[str, Mapping[int, str]],
    ) -> Program:
        try:
            inputs = {k: self._input(k, x, dynamic.get(k, {})) for k, x in examples.items()}
            with self.resumed():
                outputs = {k: asarray(x) for k, x in _named(function(**inputs)).items()}
            for name, x in outputs.items():
                self._builder.output(os.fsencode(name), self.value_of(x).term)
            return Program(self._builder.finish())
        finally:
            self._is_open = False
            for value in self._values.values():
                if value.varies:
                    _core.set_traced(value.array, False)
            self._values.clear()

    def resumed(self) -> contextlib.AbstractContextManager[None]:
        return _tracing_with(self)

    # Called by the native module.

    def apply(self, op: str, kinds: str, arguments: Sequence[Any]) -> Any:
        with _tracing_with(None):
            if op == "to_device":
                self.require_device(arguments[1])
                return self.apply("copy", "x", arguments[:1])
            call = _Call(self)
            examples = [call.add(kind, x) for kind, x in zip(kinds, arguments, strict=True)]
            if op == "grad" and any(map(self._is_from_outside, examples[1])):
                self.refuse("a gradient for a leaf that was made outside the function")
            function = getattr(_core, op, None) or getattr(_elementwise, op)
            result = self._record(op, call, function(*examples))
            if op == "einsum" and len(examples[1]) == 1:
                self._note_view(result, examples[1][0], op, [call.terms[0], _PARENT])
            elif op != "einsum" and examples:
                self._note_view(result, examples[0], op, [_PARENT, *call.terms[1:]])
            return result

    def get_item(self, x: Array, key: Any) -> Array:
        with _tracing_with(None):
            call = _Call(self)
            example = call.add("x", x)
            key = call.key(given := key)
            result: Array = self._record("index", call, example[key])
            self._note_view(result, x, "index", [_PARENT, call.terms[1]], given)
            return result

    def set_item(self, x: Array, key: Any, values: Any) -> None:
        with _tracing_with(None):
            base, *views = self.value_of(x).view_chain()
            if self._is_from_outside(base.array):
                self.refuse("changing an argument, or an array from outside the function,")
            if id(base.array) in self._outside_loop:
                self.refuse("changing an array from outside the body of a scan")
            call = _Call(self)
            call.add("x", x)
            subscripts = call.key(key)
            example = call.add("x", values)
            base_term = self.value_of(base.array).term
            x[subscripts] = example
            if not views:
                (base.term,) = self.append("index_update", call.terms)
            elif any(is_array(item) and not _is_integer_scalar(item) for item in subscripts):
                (changed,) = self.append("index_update", call.terms)
                base.term = self._write(base_term, views, ..., changed)
            else:
                base.term = self._write(base_term, views, key, call.terms[2])
            base.off_tape = self._began_with_grad and not _core.grad_enabled()
            for value in (base, *base.views):
                value.is_stale = value is not base
                self._note_variation(value, call.varies)

    def assign(self, target: Array, x: Array) -> None:
        self.set_item(target, ..., x)

    def shape(self, x: Array) -> tuple[Any, ...]:
        with _tracing_with(None):
            value = self._values.get(id(x))
            if value is None or not value.resizes:
                return x.shape
            if value.shape is None:
                value.shape = tuple(
                    Size(self, self.append("size", [value.term, self.literal(axis)])[0], n)
                    for axis, n in enumerate(x.shape)
                )
            return value.shape

    def size(self, x: Array) -> Any:
        return math.prod(self.shape(x))

    def read(self, x: Array) -> None:
        if id(x) in self._values and self._values[id(x)].varies:
            raise TypeError(
                "trace_program: the values of this array depend on the inputs, so they cannot be "
                "read while tracing; use where in place of if"
            )

    def refuse(self, what: str) -> NoReturn:
        raise TypeError(f"trace_program: {what} cannot be part of a program")

    # Called by scan.

    def loop(
        self,
        body: Callable[[list[Array]], list[Array]],
        carries: list[Array],
        scanned: list[Array],
        length: Any,
        flags: int,
    ) -> list[Array]:
        """Trace the body once. The examples of the results are made from that one turn."""
        with _tracing_with(None):
            sources = [self.value_of(x) for x in (*carries, *scanned)]
            terms = [x.term for x in sources]
            given = ABSENT if length is None else self.term_of_size(length)
            turns = self.shape(scanned[0])[0] if length is None else length
            if odd := [x.shape for x in scanned if len(x) != example_of(turns)]:
                raise ValueError(f"scan: the length is {example_of(turns)}, but xs has {odd[0]}")
            shapes = [None] * len(carries) + [self.shape(x)[1:] for x in scanned]
            examples = [*map(_core.copy, carries), *map(example_row, scanned)]
            with self._block():
                terms = self._builder.loop(
                    terms[: len(carries)], terms[len(carries) :], given, flags
                )
                for x, term, source, shape in zip(examples, terms, sources, shapes, strict=True):
                    self._add_varying(x, term, source.resizes, shape)
                with self.resumed():
                    outputs = body(examples)
                values = [self.value_of(x) for x in outputs]
                terms = self._builder.end_loop([x.term for x in values], _label())
            results = []
            for first, last, term in zip(sources[: len(carries)], values, terms, strict=False):
                x, y = first.array, last.array
                if (x.dtype, x.shape) != (y.dtype, y.shape):
                    self.refuse(
                        f"a carry that changes from {x.dtype} {x.shape} to {y.dtype} {y.shape}"
                    )
                results.append(
                    self._add_varying(_core.copy(y), term, first.resizes or last.resizes)
                )
            for row, term in zip(values[len(carries) :], terms[len(carries) :], strict=True):
                stack = _core.copy(
                    _core.broadcast_to(row.array, (example_of(turns), *row.array.shape))
                )
                shape = None if row.resizes else (turns, *row.array.shape)
                results.append(
                    self._add_varying(stack, term, row.resizes or isinstance(turns, Size), shape)
                )
            return results

    @contextlib.contextmanager
    def _block(self) -> Iterator[None]:
        """Terms made in a block end with it, so the values from outside must forget them."""
        saved = [
            (x, x.term, x.shape, x.is_stale, x.off_tape, x.views[:]) for x in self._values.values()
        ]
        outer = self._outside_loop, self._guards
        self._outside_loop, self._guards = set(self._values), set(self._guards)
        try:
            yield
        finally:
            self._outside_loop, self._guards = outer
            for x, *fields in saved:
                x.term, x.shape, x.is_stale, x.off_tape, x.views = fields  # type: ignore[assignment]

    def _add_varying(
        self, x: Array, term: int, resizes: bool, shape: tuple[Any, ...] | None = None
    ) -> Array:
        off_tape = self._began_with_grad and not _core.grad_enabled()
        self._values[id(x)] = _Value(x, term, True, resizes, off_tape, shape)
        _core.set_traced(x, True)
        return x

    # Called by Size and _Call.

    def literal(self, value: Any) -> int:
        return self._builder.literal(value)

    def append(self, op: str, terms: list[int], count: int = 1) -> list[int]:
        if not self._is_open:
            raise TypeError("a size of a traced function is used after its trace has ended")
        return self._builder.append(op, terms, count, _label())

    def term_of_size(self, size: Any) -> int:
        if not isinstance(size, Size):
            return self.literal(example_of(size))
        if size._tracer is not self:
            raise TypeError("trace_program: a size from another trace is used")
        return size._term

    def size_op(self, op: str, a: Any, b: Any) -> int:
        return self.append(op, [self.term_of_size(a), self.term_of_size(b)])[0]

    def guard(self, term: int, expected: int, what: str) -> None:
        if (term, expected) in self._guards:
            return
        same = self.append("size_equal", [term, self.literal(expected)])[0]
        text = f"{what} other than when the function was traced; trace it again at these sizes"
        self.append("require", [same, self.literal(text)], 0)
        self._guards.add((term, expected))

    def require_device(self, given: Any) -> Device:
        if given is not None and to_device(given) != self._device:
            self.refuse(f"using {given} beside {self._device}")
        return self._device

    def value_of(self, x: Array) -> _Value:
        """An array that the trace has not made is a constant."""
        if id(x) not in self._values:
            self._values[id(x)] = _Value(x, self.literal(x))
        value = self._values[id(x)]
        for view in value.view_chain() if value.is_stale else ():
            if view.is_stale and view.origin:
                parent = self.value_of(view.origin.parent.array)
                view.term = self._replay_view(view.origin, parent.term)
                view.is_stale = False
        if value.off_tape and _core.grad_enabled():
            value.term, value.off_tape = self.append("detach", [value.term])[0], False
        return value

    def _input(self, name: str, example: Array, dynamic: Mapping[int, str]) -> Array:
        shape: list[Any] = list(example.shape)
        axes = resolve_axes(list(dynamic), example.ndim)
        for axis, size in zip(axes, dynamic.values(), strict=True):
            if not isinstance(size, str) or not size:
                raise TypeError(
                    f"trace_program: axis {axis} of {name!r} needs a name, but got {size!r}"
                )
            shape[axis] = size
        term = self._builder.input(name, example.dtype._code, shape)
        for axis in axes:
            size, n = shape[axis], example.shape[axis]
            new = Size(self, self._builder.named_size(size), n, size)
            shape[axis] = self._sizes.setdefault(size, new)
            if example_of(shape[axis]) != n:
                raise ValueError(
                    f"trace_program: {size!r} is {n} in the example of {name!r}, "
                    f"but {example_of(shape[axis])} in an earlier one"
                )
        x = _core.copy(example)
        self._values[id(x)] = _Value(x, term, True, bool(axes), shape=tuple(shape))
        self._inputs.add(id(x))
        _core.set_traced(x, True)
        return x

    def _record(self, op: str, call: _Call, result: Any) -> Any:
        arrays = result if isinstance(result, list) else [result]
        resizes = call.resizes or (call.varies and op in SIZED_BY_DATA)
        off_tape = self._began_with_grad and not _core.grad_enabled()
        for x, term in zip(arrays, self.append(op, call.terms, len(arrays)), strict=True):
            self._values[id(x)] = _Value(x, term, resizes=resizes, off_tape=off_tape)
            self._note_variation(self._values[id(x)], call.varies)
        return result

    def _note_variation(self, value: _Value, varies: bool) -> None:
        if varies and not value.varies:
            value.varies = True
            _core.set_traced(value.array, True)

    def _note_view(self, x: Any, parent: Any, op: str, terms: list[int], key: Any = None) -> None:
        if _core.same_base(x, parent):
            view = self._values[id(x)]
            view.origin = _ViewSource(self._values[id(parent)], op, terms, key)
            view.view_chain()[0].views.append(view)

    def _replay_view(self, origin: _ViewSource, parent: int) -> int:
        parent = self.literal([parent]) if origin.op == "einsum" else parent
        return self.append(origin.op, [parent if x == _PARENT else x for x in origin.terms])[0]

    def _write(self, base: int, views: list[_Value], key: Any, values: int) -> int:
        """The term of the base array, after an assignment to the last view in a chain."""
        origins = [view.origin for view in views if view.origin]
        parts = [x.op for x in origins if x.op in _PARTS and x.parent.array.dtype.kind == "c"]
        target = self.append(parts[0], [base])[0] if parts else base
        (positions,) = self.append("index_map", [target])
        for origin in origins:
            if origin.op == "index":
                positions = self._index_by_integers(positions, origin.key)
            elif origin.op not in _PARTS:
                positions = self._replay_view(origin, positions)
        (written,) = self.append("write", [target, self._index_by_integers(positions, key), values])
        if not parts:
            return written
        pair = [written if part == parts[0] else self.append(part, [base])[0] for part in _PARTS]
        return self.append("complex", pair)[0]

    def _index_by_integers(self, positions: int, key: Any) -> int:
        call = _Call(self)
        call.reads_scalars = True
        call.key(key)
        return self.append("index", [positions, *call.terms])[0]

    def _is_from_outside(self, x: Array) -> bool:
        return _core.trace_number_of(x) < self._number or id(x) in self._inputs


def _label() -> bytes:
    path, _, line = caller().rpartition(b":")
    return os.path.basename(path) + b":" + line


def _is_integer_scalar(x: Array) -> bool:
    return _core.is_scalar_value(x) and x.dtype.kind in "iu"


@contextlib.contextmanager
def _tracing_with(tracer: Tracer | None) -> Iterator[None]:
    outer = _core.tracer()
    _core.set_tracer(tracer)
    try:
        yield
    finally:
        _core.set_tracer(outer)


def _named(results: Any) -> Mapping[str, Any]:
    if results is None:
        raise TypeError("trace_program: the function returned None, but must return arrays")
    if isinstance(results, Mapping):
        if odd := [name for name in results if not isinstance(name, str)]:
            raise TypeError(f"trace_program: an output's name must be a str, but one is {odd[0]!r}")
        return results
    if isinstance(results, tuple | list):
        return {f"output_{i}": x for i, x in enumerate(results)}
    return {"output": results}


def trace_program(
    function: Callable[..., Any],
    inputs: Mapping[str, ArrayLike],
    /,
    *,
    dynamic: Mapping[str, Mapping[int, str]] | None = None,
) -> Program:
    """Call ``function(**inputs)`` once, and make a program of the ops that it calls.

    ``dynamic`` names, for each input, the axes whose size a run may choose:
    ``{"x": {0: "batch"}}``. While the function is traced, shapes that may depend on those hold a
    :class:`Size` in place of each integer. Using a named size as a plain number is an error.
    Using a derived size as one, or comparing sizes, adds a guard: the program refuses a run in
    which the number or the comparison would differ.

    The function returns an array, or a tuple, list or dict of them. Other arrays that it uses
    become constants, with the values that they have now.
    """
    if _core.tracer() is not None:
        raise TypeError(
            "trace_program: this thread is already tracing; call the inner function directly"
        )
    if not isinstance(inputs, Mapping):
        raise TypeError(
            f"trace_program: needs a dict of example inputs, but got a {type(inputs).__name__}"
        )
    if unknown := [name for name in dynamic or {} if name not in inputs]:
        raise ValueError(
            f"trace_program: dynamic names {unknown}, but the inputs are {list(inputs)}"
        )
    placed = [x.device for x in inputs.values() if is_array(x)]
    device = placed[0] if placed else Device(_core.default_device())
    examples = {name: asarray(x, device=device) for name, x in inputs.items()}
    return Tracer(device).run(function, examples, dynamic or {})
