"""Sampled signals."""

from ..kinds import Integer, Operand, Tensor
from ..model import Family

family = Family(__name__)


@family.op(by_hand="python")
def correlate(x: Tensor, taps: Tensor, *, before: Integer = 0, after: Integer = 0) -> Tensor:
    """The dot product of `taps` with each window of the vector `x`. Nothing is conjugated.

    The windows start `before` elements ahead of `x`, and end `after` elements past it. Taps that
    fall outside `x` are left out of the sum. There is at least one tap, and `x` is no shorter.
    """


@family.op(by_hand="python")
def interp(
    x: Tensor,
    knots: Tensor,
    values: Tensor,
    *,
    left: Operand | None = None,
    right: Operand | None = None,
) -> Tensor:
    """Interpolates linearly, in double precision, between `values` at the ascending `knots`.

    Outside the knots the result is `left` or `right`, or without those the nearest value.
    """
