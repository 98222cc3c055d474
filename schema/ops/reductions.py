"""Reductions and scans.

A reduction without `axes` reduces every axis. With `keepdims`, the reduced axes stay, with size 1.
The order of a sum depends on its sizes and the device, and on nothing else.
"""

from ..kinds import Axes, Axis, DType, Flag, Real, Tensor
from ..model import Family, Layout

family = Family(__name__)


@family.op(c_order="x axes dtype keepdims", by_hand="python")
def sum(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The sum over some axes, or over all. Without `dtype`, integers are widened to 64 bits."""


@family.op(c_order="x axes dtype keepdims", by_hand="python")
def prod(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The product over some axes, or over all. Without `dtype`, integers are widened to 64 bits."""


@family.op(by_hand="python")
def max(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The greatest element over some axes, or over all. NaN wins."""


@family.op(by_hand="python")
def min(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The least element over some axes, or over all. NaN wins."""


@family.op(by_hand="python")
def all(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """Whether every element is true, over some axes or over all."""


@family.op(by_hand="python")
def any(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """Whether an element is true, over some axes or over all."""


@family.op(by_hand="python")
def count_nonzero(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """How many elements are not zero, over some axes or over all."""


@family.op(by_hand="python")
def mean(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The mean over some axes, or over all."""


@family.op(c_order="x axes correction keepdims", definition="Variance", by_hand="python")
def var(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, correction: Real = 0.0
) -> Tensor:
    """The variance over some axes, or over all. It divides by the count less `correction`."""


@family.op(c_order="x axes correction keepdims", definition="StandardDeviation", by_hand="python")
def std(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, correction: Real = 0.0
) -> Tensor:
    """The square root of `var`."""


@family.op(definition="ArgMax", by_hand="python")
def argmax(x: Tensor, axis: Axis | None = None, *, keepdims: Flag = False) -> Tensor:
    """The first position of the maximum, or of a NaN, along an axis or in the flattened tensor."""


@family.op(definition="ArgMin", by_hand="python")
def argmin(x: Tensor, axis: Axis | None = None, *, keepdims: Flag = False) -> Tensor:
    """The first position of the minimum, or of a NaN, along an axis or in the flattened tensor."""


@family.op(c_order="x axis dtype include_initial", layout=Layout.LIKE_OPERANDS, by_hand="python")
def cumulative_sum(
    x: Tensor, axis: Axis, *, include_initial: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The running sum along an axis, in the dtype of `sum`. `include_initial` prepends 0."""


@family.op(c_order="x axis dtype include_initial", layout=Layout.LIKE_OPERANDS, by_hand="python")
def cumulative_prod(
    x: Tensor, axis: Axis, *, include_initial: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The running product along an axis, in the dtype of `prod`. `include_initial` prepends 1."""
