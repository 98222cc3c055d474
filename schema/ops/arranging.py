"""Joining, padding and repeating."""

from typing import Annotated

from ..kinds import Axis, Integer, Integers, Operand, Tensor, Tensors, enumeration
from ..model import Family, Layout

family = Family(__name__)


PadMode = Annotated[
    str,
    enumeration(
        "PadMode",
        "mode",
        "SJ_PAD_",
        "What `pad` puts before the elements 1 2 3.",
        constant="A given value.",
        edge="1 1.",
        reflect="3 2.",
        symmetric="2 1.",
        wrap="2 3.",
    ),
]


@family.op(
    layout=Layout.LIKE_OPERANDS,
    python="tensors as arrays, /, axis | None, out, *, dtype, casting",
    slow_path="join",
)
def concat(tensors: Tensors, axis: Axis = 0) -> Tensor:
    """Joins tensors along an axis that they have."""


@family.op(python="tensors as arrays, /, axis, out, *, dtype, casting", slow_path="join")
def stack(tensors: Tensors, axis: Axis = 0) -> Tensor:
    """Joins tensors along a new axis."""


@family.op(equal_lengths=True, by_hand="python")
def pad(
    x: Tensor,
    before: Integers,
    after: Integers,
    *,
    mode: PadMode = "constant",
    value: Operand | None = None,
) -> Tensor:
    """Adds `before[i]` and `after[i]` elements around each axis i.

    The constant mode fills with the scalar `value`, or with 0 if that is left out.
    """


@family.op(python="asarray(x) as A, repetitions as reps")
def tile(x: Tensor, repetitions: Integers) -> Tensor:
    """Repeats the whole tensor along each axis."""


@family.op(layout=Layout.LIKE_OPERANDS, by_hand="python")
def roll(x: Tensor, shift: Integer, axis: Axis | None = None) -> Tensor:
    """Rotates the elements along an axis. Without `axis`, it rotates them in row-major order."""


@family.op(sized_by_data=True, by_hand="python")
def repeat(x: Tensor, repeats: Operand, axis: Axis | None = None) -> Tensor:
    """Repeats each element along an axis, or of the flattened tensor.

    Unless `repeats` is a scalar, the op waits for its values.
    """


@family.op(layout=Layout.LIKE_OPERANDS, by_hand="python")
def diff(x: Tensor, order: Integer = 1, axis: Axis = -1) -> Tensor:
    """The differences between neighbours, taken `order` times."""
