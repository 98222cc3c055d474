"""Compositions that both frameworks have as ops."""

from __future__ import annotations

import platform
from collections.abc import Callable, Sequence
from typing import Any

from .._base.dtypes import DType, widened
from .._runtime.programs import INT64_MAX
from .writer import Count, Integer, Operand, Term, Writer

IS_X86 = platform.machine().lower() in ("x86_64", "amd64")


def same_as(op: str) -> Callable[..., Term]:
    """The lowering of a framework's op that has the arguments and the meaning of our ``op``."""
    return lambda g, *arguments: g.call(op, *arguments)


def wide(x: Operand) -> Operand:
    return x.to(widened(x.dtype))


def checked(g: Writer, indices: Term, size: Integer) -> Term:
    """The indices, checked so that a negative index fails. Our ops would count it from the end."""
    return g.embedding(indices, g.iota(size)[:, None])[..., 0]


def require_divisor(g: Writer, a: Operand | Integer, b: Operand | Integer, text: str) -> None:
    """Fail a run in which the integer division of a by b meets a 0, where our ops would give 0.

    An empty dividend never fails. Only a divisor that is a varying tensor makes a run wait.
    """
    if isinstance(b, int) and b != 0:
        return
    is_nonzero: Integer
    if isinstance(b, Operand):
        is_nonzero = g.count("item", g.all(g.not_equal(b, 0), None, False))
    else:
        is_nonzero = (b < 0) + (b > 0) if isinstance(b, Count) else 0
    sizes = a.shape if isinstance(a, Operand) else []
    g.require(sum((size < 1 for size in sizes), is_nonzero), text)


def floored_remainder(g: Writer, a: Any, b: Any, dtype: DType) -> Term:
    """As our remainder, but a zero has the sign of a, where ours has the sign of b."""
    rest = g.remainder(a, b)
    return g.where(g.equal(rest, 0), g.copysign(rest, a), rest) if dtype.kind == "f" else rest


def truncated_remainder(g: Writer, a: Any, b: Any, dtype: DType) -> Term:
    """The remainder with the sign of a, as in C."""
    a, b = g.cast(a, dtype), g.cast(b, dtype)
    if dtype.kind == "f":
        return g.copysign(g.abs(a) % g.abs(b), a)
    floored = a % b
    return g.where(g.not_equal(floored, 0) & ((a < 0) ^ (b < 0)), floored - b, floored)


def truncated_quotient(g: Writer, a: Any, b: Any, dtype: DType) -> Term:
    if dtype.kind == "f":
        return g.trunc(g.divide(a, b))
    return g.floor_divide(g.cast(a, dtype) - truncated_remainder(g, a, b, dtype), b)


def part(g: Writer, x: Term, axis: int, start: Integer, stop: Integer = INT64_MAX) -> Term:
    return g.slice(x, [axis], [start], [stop], None)


def split(g: Writer, x: Term, axis: int, sizes: Sequence[Integer]) -> list[Term]:
    parts = []
    start: Integer = 0
    for size in sizes:
        parts.append(part(g, x, axis, start, start := start + size))
    return parts
