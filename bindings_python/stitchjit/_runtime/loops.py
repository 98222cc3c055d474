"""Loops whose body is recorded and planned once, for any number of turns."""

from __future__ import annotations

import contextlib
import itertools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .. import _core
from .._base.conversion import as_uncommitted, unless_scalar
from .._base.dtypes import DType, result_type
from .._base.trees import leaves_like, leaves_of, structure_of, with_leaves
from .._typing import Array
from .programs import DYNAMIC, LOOP_REVERSE

__all__ = ["scan"]

_Carry = TypeVar("_Carry")
_NUMBERS = bool, int, float, complex
_UNKNOWN = object()


def scan(
    f: Callable[[_Carry, Any], tuple[_Carry, Any]],
    init: _Carry,
    xs: Any = None,
    length: int | None = None,
    reverse: bool = False,
) -> tuple[_Carry, Any]:
    """Carry a state along the first axis of ``xs``. It gives what this loop would::

        carry, ys = init, []
        for x in xs:
            carry, y = f(carry, x)
            ys.append(y)
        return carry, stack(ys)

    The carry, ``xs`` and ``y`` may each be an array, None, or nested tuples, lists and dicts of
    those. Without ``xs``, ``length`` gives the number of turns. With ``reverse`` the turns go from
    the last row to the first. Gradients reach ``init``, ``xs`` and any other array that ``f`` uses.

    ``f`` is not called for each turn, but at most three times in all, on arrays that stand for
    those of every turn. So it must not keep them, or change Python objects from outside. If it
    reads their elements, draws random numbers, writes to an array from outside, or changes the
    dtype or shape of the carry, then it is called for each turn too, which is slower.
    """
    body = _Body(f, init, xs)
    rows = [as_uncommitted(x) for x in leaves_of(xs)]
    if scalars := [x for x in rows if x.ndim == 0]:
        raise ValueError(f"scan: xs needs an axis to scan, but has a {scalars[0].dtype} with none")
    if not rows and length is None:
        raise ValueError("scan: needs xs or a length")
    carries = list(map(unless_scalar, leaves_of(init)))
    flags = LOOP_REVERSE if reverse else 0
    has_numbers = any(type(x) in _NUMBERS for x in carries)
    if (tracer := _core.tracer()) is not None:
        if has_numbers:
            after, _ = body.turn([*_copies(carries), *map(example_row, rows)])
            carries = _as_arrays(carries, _dtypes(after))
        results = tracer.loop(body, carries, rows, length, flags)
    elif not has_numbers:
        results = _run(body, carries, rows, length, flags)
    elif (arrays := _like_numbers(body, carries, rows)) is not None:
        results = _run(body, arrays, rows, length, flags)
    else:
        results = _run_in_python(body, carries, rows, length, reverse)
    leaves = iter(results)
    return with_leaves(init, leaves), with_leaves(body.outputs, leaves)


class _Body:
    """A user's function as a function of lists: from carries and rows, to carries and outputs."""

    def __init__(self, function: Callable[[Any, Any], Any], init: Any, xs: Any) -> None:
        self._function, self._init, self._xs = function, init, xs
        self.outputs: Any = _UNKNOWN  # Their structure.

    def turn(self, arguments: Sequence[Any]) -> tuple[list[Any], list[Any]]:
        """The next carries and the outputs: arrays, or Python numbers."""
        given = iter(arguments)
        pair = self._function(with_leaves(self._init, given), with_leaves(self._xs, given))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"scan: f must return (carry, y), but returned {structure_of(pair)}")
        if self.outputs is _UNKNOWN:
            self.outputs = structure_of(pair[1])
        carries, outputs = (
            _matched("carry", self._init, pair[0]),
            _matched("y", self.outputs, pair[1]),
        )
        return list(map(unless_scalar, carries)), list(map(unless_scalar, outputs))

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        carries, outputs = self.turn(arguments)
        return [*_as_arrays(carries, _dtypes(arguments)), *map(as_uncommitted, outputs)]


def _matched(what: str, model: Any, tree: Any) -> list[Any]:
    if (leaves := leaves_like(model, tree)) is None:
        raise TypeError(
            f"scan: f must return a {what} like {structure_of(model)}, "
            f"but returned {structure_of(tree)}"
        )
    return leaves


def _dtypes(values: Sequence[Any]) -> list[DType | None]:
    return [None if type(x) in _NUMBERS else x.dtype for x in values]


def _copies(values: Sequence[Any]) -> list[Any]:
    return [x if type(x) in _NUMBERS else _core.copy(x) for x in values]


def _as_arrays(values: Sequence[Any], beside: Sequence[DType | None]) -> list[Array]:
    """Each Python number takes the dtype that it has beside an array of the matching dtype."""
    return [
        as_uncommitted(x, result_type(dtype, x) if dtype and type(x) in _NUMBERS else None)
        for x, dtype in zip(values, beside, strict=False)
    ]


def _dtypes_after(body: _Body, carries: list[Any], rows: list[Array]) -> list[DType | None] | None:
    """Those of a turn's results, or None. The turn is only recorded, and so has no effects."""
    found: list[list[DType | None] | None] = []

    def turn(arguments: list[Array]) -> list[Array]:
        if not found:
            found.append(None)
            given = iter(arguments)
            values = [x if type(x) in _NUMBERS else next(given) for x in carries]
            found[0] = _dtypes([*itertools.chain(*body.turn([*values, *given]))])
        raise ValueError

    arrays = [x for x in carries if type(x) not in _NUMBERS]
    with contextlib.suppress(Exception):
        _run(turn, arrays, rows, None if rows else 1, 0)
    return found[0] if found else None


def _like_numbers(body: _Body, carries: list[Any], rows: list[Array]) -> list[Array] | None:
    """The carries as arrays, if the results then have the dtypes that Python numbers give them.

    A counter, for one, would promote float32 once it is an array of int64.
    """
    if (wanted := _dtypes_after(body, carries, rows)) is None:
        return None
    arrays = _as_arrays(carries, wanted)
    if (found := _dtypes_after(body, arrays, rows)) is None:
        return None
    return arrays if all(a is None or a is b for a, b in zip(wanted, found, strict=True)) else None


def _run_in_python(
    body: _Body, carries: list[Any], rows: list[Array], length: int | None, reverse: bool
) -> list[Array]:
    lengths = {len(x) for x in rows} | ({operator.index(length)} if length is not None else set())
    if len(lengths) > 1 or min(lengths) <= 0:  # No turn runs, so a number's dtype cannot matter.
        return _run(body, list(map(as_uncommitted, carries)), rows, length, 0)
    order = slice(None, None, -1 if reverse else 1)
    carries, outputs = _copies(carries), []
    for turn in range(min(lengths))[order]:
        carries, ys = body.turn([*carries, *(_core.copy(x[turn]) for x in rows)])
        outputs.append(_copies(ys))
    rows_as_arrays = [_as_arrays(ys, _dtypes(outputs[-1])) for ys in outputs[order]]
    stacks = (_core.stack(ys, 0) for ys in zip(*rows_as_arrays, strict=True))
    return [*map(as_uncommitted, carries), *stacks]


def example_row(rows: Array) -> Array:
    """The first row, or zeros if there is none. It compares no size, which would add a guard."""
    return _core.sum(rows[:1], 0, rows.dtype._code, False)


def _run(
    body: Callable[[list[Array]], list[Array]],
    carries: list[Array],
    rows: list[Array],
    length: int | None,
    flags: int,
) -> list[Array]:
    """The C interface needs room for the outputs before it is known how many there are."""
    turns = DYNAMIC if length is None else operator.index(length)
    if length is not None and turns < 0:
        raise ValueError(f"scan: the length {length} is negative")
    room = len(carries) + 8
    needed, failure = room, None

    def turn(arguments: list[Array]) -> list[Array] | None:
        nonlocal needed, failure
        if needed > room or (failure is not None and not isinstance(failure, Exception)):
            return None
        failure = None
        try:
            results = body(arguments)
        except BaseException as error:
            failure = error
            return None
        needed = len(results)
        return results if needed <= room else None

    while True:
        try:
            return _core.scan(turn, carries, rows, turns, flags, room)
        except ValueError:
            if needed <= room and failure is None:
                raise
        if failure is not None:
            try:
                raise failure
            finally:
                failure = None  # Its traceback refers to this frame.
        room = needed
