"""Loops whose body is recorded and planned once, for any number of turns."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from .. import _core
from .._base.conversion import as_uncommitted, asarray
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

    ``f`` is not called for each turn, but once or twice in all, on arrays that stand for those of
    every turn. So it must not keep them, or change anything but its arguments. If it reads their
    elements, draws random numbers, or changes the dtype or shape of the carry, then it is called
    for each turn too, which is slower.
    """
    body = _Body(f, init, xs)
    rows = [as_uncommitted(x) for x in leaves_of(xs)]
    if scalars := [x for x in rows if x.ndim == 0]:
        raise ValueError(f"scan: xs needs an axis to scan, but has a {scalars[0].dtype} with none")
    if not rows and length is None:
        raise ValueError("scan: needs xs or a length")
    carries = body.first_carries(rows)
    flags = LOOP_REVERSE if reverse else 0
    if (tracer := _core.tracer()) is not None:
        results = iter(tracer.loop(body, carries, rows, length, flags))
    else:
        results = iter(_run(body, carries, rows, length, flags))
    return with_leaves(init, results), with_leaves(body.outputs, results)


class _Body:
    """A user's function as a function of lists: from carries and rows, to carries and outputs."""

    def __init__(self, function: Callable[[Any, Any], Any], init: Any, xs: Any) -> None:
        self._function, self._init, self._xs = function, init, xs
        self.outputs: Any = _UNKNOWN  # Their structure.

    def __call__(self, arguments: Sequence[Any]) -> list[Array]:
        given = iter(arguments)
        pair = self._function(with_leaves(self._init, given), with_leaves(self._xs, given))
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise TypeError(f"scan: f must return (carry, y), but returned {structure_of(pair)}")
        if self.outputs is _UNKNOWN:
            self.outputs = structure_of(pair[1])
        carries = _matched("carry", self._init, pair[0])
        carries = [_number_as(x, old) for x, old in zip(carries, arguments, strict=False)]
        return [as_uncommitted(x) for x in (*carries, *_matched("y", self.outputs, pair[1]))]

    def first_carries(self, rows: Sequence[Array]) -> list[Array]:
        """A Python number takes the dtype that it would have after one turn."""
        carries = [x if type(x) in _NUMBERS else as_uncommitted(x) for x in leaves_of(self._init)]
        if not any(type(x) in _NUMBERS for x in carries):
            return carries
        arguments = [x if type(x) in _NUMBERS else _core.copy(x) for x in carries]
        after = self([*arguments, *map(example_row, rows)])
        return [as_uncommitted(_number_as(x, y)) for x, y in zip(carries, after, strict=False)]


def _matched(what: str, model: Any, tree: Any) -> list[Any]:
    if (leaves := leaves_like(model, tree)) is None:
        raise TypeError(
            f"scan: f must return a {what} like {structure_of(model)}, "
            f"but returned {structure_of(tree)}"
        )
    return leaves


def _number_as(x: Any, other: Any) -> Any:
    """A Python number as an array, with the dtype that it has beside another. Else x as it is."""
    if type(x) not in _NUMBERS or type(other) in _NUMBERS:
        return x
    return as_uncommitted(x, (asarray(False, dtype=other.dtype) * x).dtype)


def example_row(rows: Array) -> Array:
    """The first row, or zeros if there is none. It compares no size, which would add a guard."""
    return _core.sum(rows[:1], 0, rows.dtype._code, False)


def _run(
    body: _Body, carries: list[Array], rows: list[Array], length: int | None, flags: int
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
