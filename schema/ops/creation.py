"""Creation.

A tensor that is made from numbers alone takes no memory until a sync stores it.
"""

from ..kinds import Device, DType, Flag, Integer, Operand, Real, Shape, Tensor
from ..model import Family

family = Family(__name__)


@family.op(c_order="device dtype shape", by_hand="python")
def zeros(shape: Shape, *, dtype: DType = "float32", device: Device | None = None) -> Tensor:
    """A tensor of zeros."""


@family.op(c_order="device dtype shape", by_hand="python")
def ones(shape: Shape, *, dtype: DType = "float32", device: Device | None = None) -> Tensor:
    """A tensor of ones."""


@family.op(c_order="device dtype shape value", by_hand="python")
def full(
    shape: Shape, value: Operand, *, dtype: DType = "float32", device: Device | None = None
) -> Tensor:
    """A tensor with one value throughout: a number, or a tensor with no axes."""


@family.op(by_hand="python")
def zeros_like(x: Tensor) -> Tensor:
    """Zeros, with the shape, dtype and device of `x`."""


@family.op(by_hand="python")
def ones_like(x: Tensor) -> Tensor:
    """Ones, with the shape, dtype and device of `x`."""


@family.op(c_order="device dtype start stop step", by_hand="python")
def arange(
    start: Integer,
    stop: Integer,
    step: Integer = 1,
    *,
    dtype: DType = "int64",
    device: Device | None = None,
) -> Tensor:
    """The integers from `start` up to, but without, `stop`."""


@family.op(c_order="device dtype start stop step", python_name="arange")
def arange_real(
    start: Real,
    stop: Real,
    step: Real = 1.0,
    *,
    dtype: DType = "float32",
    device: Device | None = None,
) -> Tensor:
    """The real numbers from `start` up to, but without, `stop`."""


@family.op(c_order="device dtype start stop count endpoint", by_hand="python")
def linspace(
    start: Real,
    stop: Real,
    count: Integer,
    *,
    endpoint: Flag = True,
    dtype: DType = "float32",
    device: Device | None = None,
) -> Tensor:
    """Evenly spaced numbers. With `endpoint`, the last is `stop`."""


@family.op(c_order="device dtype rows columns k", by_hand="python")
def eye(
    rows: Integer,
    columns: Integer,
    *,
    k: Integer = 0,
    dtype: DType = "float32",
    device: Device | None = None,
) -> Tensor:
    """Ones on diagonal `k`, and zeros elsewhere. Diagonal 0 is the main one, and 1 is above it."""


@family.op(by_hand="python")
def tril(x: Tensor, k: Integer = 0) -> Tensor:
    """Each matrix, with zeros above diagonal `k`."""


@family.op(by_hand="python")
def triu(x: Tensor, k: Integer = 0) -> Tensor:
    """Each matrix, with zeros below diagonal `k`."""
