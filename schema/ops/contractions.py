"""Contractions."""

from ..kinds import Axis, Integers, Tensor, Tensors, Text
from ..model import Family, Layout

family = Family(__name__)


@family.op(is_ufunc=True)
def matmul(a: Tensor, b: Tensor) -> Tensor:
    """The matrix product. Axes before the last two broadcast."""


@family.op(
    definition="VecDot",
    python="a as x1, b as x2, /, out, *, axis, dtype, casting",
    slow_path="vecdot",
)
def vecdot(a: Tensor, b: Tensor, axis: Axis = -1) -> Tensor:
    """The sum of conj(a) * b along an axis. The other axes broadcast."""


@family.op(equal_lengths=True, definition="TensorDot", by_hand="python")
def tensordot(a: Tensor, b: Tensor, a_axes: Integers, b_axes: Integers) -> Tensor:
    """The sum of products over pairs of axes, one of `a` and one of `b`."""


@family.op(layout=Layout.PERMUTED_VIEW, by_hand="shim python")
def einsum(subscripts: Text, operands: Tensors) -> Tensor:
    """A sum of products in NumPy's Einstein notation, such as "bij,bjk->bik" or "...ii".

    Of several operands, the pair with the smallest product is contracted first.
    """
