"""Copies and scalars.

A scalar adopts the device and the dtype of the tensor that it meets in an op, unless the scalar is
of a higher kind (bool, integer, float, complex).
"""

from ..kinds import Device, Flag, Integer, Real, Tensor, Unsigned
from ..model import Family, Layout

family = Family(__name__, header=None)


@family.op(definition="Unborrowed", by_hand="python")
def copy(x: Tensor) -> Tensor:
    """Another tensor with the same value and tape, which does not follow assignments to `x`.

    Only borrowed memory is copied.
    """


@family.op(python_name="ascontiguousarray")
def dense_copy(x: Tensor) -> Tensor:
    """The same value, in row-major memory that no other tensor shares."""


@family.op(layout=Layout.LIKE_OPERANDS, in_programs=False, python_name="Array.to_device")
def to_device(x: Tensor, device: Device) -> Tensor:
    """The same value on a device. The transfer runs at a sync, and passes gradients back."""


_SCALAR = {"by_hand": "definition shim native hosts", "python_name": "asarray"}


@family.op(**_SCALAR)
def scalar_bool(value: Flag) -> Tensor:
    """A bool as an operand."""


@family.op(**_SCALAR)
def scalar_i64(value: Integer) -> Tensor:
    """A signed integer as an operand."""


@family.op(**_SCALAR)
def scalar_u64(value: Unsigned) -> Tensor:
    """An unsigned integer as an operand."""


@family.op(**_SCALAR)
def scalar_f64(value: Real) -> Tensor:
    """A real number as an operand."""


@family.op(**_SCALAR)
def scalar_c128(real: Real, imag: Real) -> Tensor:
    """A complex number as an operand."""
