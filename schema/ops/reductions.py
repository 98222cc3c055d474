"""Reductions and scans.

A reduction without `axes` reduces every axis. With `keepdims`, the reduced axes stay, with size 1.
The order of a sum depends on its sizes and the device, and on nothing else.
"""

from ..kinds import Axes, Axis, DType, Flag, Real, Tensor
from ..model import Family, Layout

family = Family(__name__)

# NumPy's signatures, for the ops that come in pairs.
_TOTAL = "x as a, axes as axis, dtype, out, keepdims, initial, where"
_EXTREME = "x as a, axes as axis, out, keepdims, initial, where"
_TRUTH = "x as a, axes as axis, out, keepdims, *, where"
_DISPERSION = (
    "asarray(x) as a, axes as axis, dtype, out, ddof, keepdims, *, where, mean, correction"
)
_POSITION = "x as a, axis, out, keepdims"
_SCAN = {
    "layout": Layout.LIKE_OPERANDS,
    "python": "x, /, axis=None, dtype, out, *, include_initial",
    "slow_path": "scan",
}


@family.op(c_order="x axes dtype keepdims", python=_TOTAL, slow_path="total")
def sum(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The sum over some axes, or over all. Without `dtype`, integers are widened to 64 bits."""


@family.op(c_order="x axes dtype keepdims", python=_TOTAL, slow_path="total")
def prod(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The product over some axes, or over all. Without `dtype`, integers are widened to 64 bits."""


@family.op(python=_EXTREME, slow_path="extreme")
def max(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The greatest element over some axes, or over all. NaN wins."""


@family.op(python=_EXTREME, slow_path="extreme")
def min(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The least element over some axes, or over all. NaN wins."""


@family.op(python=_TRUTH, slow_path="truth")
def all(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """Whether every element is true, over some axes or over all."""


@family.op(python=_TRUTH, slow_path="truth")
def any(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """Whether an element is true, over some axes or over all."""


@family.op(python="x, /, axes as axis, *, keepdims")
def logsumexp(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """log(sum(exp(x))) over some axes, or over all, without overflow."""


@family.op(python="x as a, axes as axis, *, keepdims")
def count_nonzero(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """How many elements are not zero, over some axes or over all."""


@family.op(python="x as a, axes as axis, dtype, out, keepdims, *, where", slow_path="mean")
def mean(x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False) -> Tensor:
    """The mean over some axes, or over all. That of integers is float64."""


@family.op(
    c_order="x axes correction keepdims",
    definition="Variance",
    python=_DISPERSION,
    slow_path="dispersion",
)
def var(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, correction: Real = 0.0
) -> Tensor:
    """The variance over some axes, or over all. It divides by the count less `correction`."""


@family.op(
    c_order="x axes correction keepdims",
    definition="StandardDeviation",
    python=_DISPERSION,
    slow_path="dispersion",
)
def std(
    x: Tensor, axes: Axes | None = None, *, keepdims: Flag = False, correction: Real = 0.0
) -> Tensor:
    """The square root of `var`."""


@family.op(definition="ArgMax", python=_POSITION, slow_path="position")
def argmax(x: Tensor, axis: Axis | None = None, *, keepdims: Flag = False) -> Tensor:
    """The first position of the maximum, or of a NaN, along an axis or in the flattened tensor."""


@family.op(definition="ArgMin", python=_POSITION, slow_path="position")
def argmin(x: Tensor, axis: Axis | None = None, *, keepdims: Flag = False) -> Tensor:
    """The first position of the minimum, or of a NaN, along an axis or in the flattened tensor."""


@family.op(c_order="x axis dtype include_initial", **_SCAN)
def cumulative_sum(
    x: Tensor, axis: Axis, *, include_initial: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The running sum along an axis, in the dtype of `sum`. `include_initial` prepends 0."""


@family.op(c_order="x axis dtype include_initial", **_SCAN)
def cumulative_prod(
    x: Tensor, axis: Axis, *, include_initial: Flag = False, dtype: DType | None = None
) -> Tensor:
    """The running product along an axis, in the dtype of `prod`. `include_initial` prepends 1."""


@family.op(python_name="maximum.accumulate")
def cumulative_max(x: Tensor, axis: Axis) -> Tensor:
    """The running maximum along an axis. From the first NaN on, it is NaN."""


@family.op(python_name="minimum.accumulate")
def cumulative_min(x: Tensor, axis: Axis) -> Tensor:
    """The running minimum along an axis. From the first NaN on, it is NaN."""
