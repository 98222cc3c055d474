"""The conditions under which a translation computes what TensorFlow does.

Our ops broadcast, clip and count from the end where TensorFlow's often refuse. Where a condition
fails, TensorFlow runs the op, and so gives its own result or error. That is decided once if the
condition is fixed, and otherwise by each run.
"""

from __future__ import annotations

from collections.abc import Sequence

from .._plugins.writer import Count, Integer, Operand, Term, Unsupported, Writer


class CheckedWriter(Writer):
    """Its program's first outputs are conditions. ``reasons`` has the text for each that fails."""

    def __init__(self, device: str | None) -> None:
        super().__init__(device)
        self.reasons: list[str] = []


def require(g: Writer, condition: Integer, otherwise: str) -> None:
    """``otherwise`` says what is the case if the condition is 0."""
    if isinstance(condition, Count):
        g.require(condition, otherwise)
    elif not condition:
        raise Unsupported(otherwise)


def require_all(g: Writer, condition: Term, otherwise: str) -> None:
    """For a condition that is a tensor. It becomes an output, so a run need not stop to wait."""
    assert isinstance(g, CheckedWriter)
    require(g, g.block is None, "it checks its values, which a loop cannot")
    g.output(g.all(condition, None, False))
    g.reasons.append(f"({g.label}): {otherwise}")


def require_equal(g: Writer, a: Sequence[Integer], b: Sequence[Integer]) -> None:
    require(g, len(a) == len(b), "its ranks do not match")
    for m, n in zip(a, b, strict=True):
        varies = isinstance(m, Count) or isinstance(n, Count)
        require(g, g.count("size_equal", m, n) if varies else m == n, "its sizes do not match")


def require_one_shape(g: Writer, first: Operand, *others: Operand) -> None:
    for x in others:
        if x.dims != first.dims:
            require_equal(g, first.shape, x.shape)


def require_rank(g: Writer, rank: int, *operands: Operand) -> None:
    require(g, all(x.ndim == rank for x in operands), f"an operand's rank is not {rank}")


def require_range(g: Writer, n: Integer, low: Integer, high: Integer | None = None) -> None:
    """Both bounds are included."""
    require(g, n > low - 1, "an argument is out of range")
    if high is not None:
        require(g, n < high + 1, "an argument is out of range")


def axis_of(x: Operand, axis: object) -> int:
    """The axis, checked, with a negative one resolved."""
    if not isinstance(axis, int) or not -x.ndim <= axis < x.ndim:
        raise Unsupported("its axis is out of range")
    return x.axis(axis)
