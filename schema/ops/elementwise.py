"""Other elementwise ops."""

from ..kinds import DType, Operand, Tensor
from ..model import Family, Layout

family = Family(__name__)


_ELEMENTWISE = {"elementwise": True, "layout": Layout.LIKE_OPERANDS, "by_hand": "python"}


@family.op(definition="Cast", by_value=True, **_ELEMENTWISE)
def astype(x: Tensor, dtype: DType) -> Tensor:
    """Converts to a dtype.

    From a float to an integer it truncates and saturates, and NaN gives 0. The only real dtype that
    a complex number converts to is bool.
    """


@family.op(static=True, by_value=True, **_ELEMENTWISE)
def where(condition: Tensor, a: Operand, b: Operand) -> Tensor:
    """The elements of `a` where the condition holds, and of `b` elsewhere."""


@family.op(**_ELEMENTWISE)
def clip(x: Tensor, min: Operand | None, max: Operand | None = None) -> Tensor:
    """Limits each element to a range, either end of which may be left out.

    The result has the dtype of `x`, unless only a bound is a float.
    """


@family.op(primitive="kRound", **_ELEMENTWISE)
def round(x: Tensor) -> Tensor:
    """Rounds to the nearest integer, and halves to the even one."""


@family.op(static=True, elementwise=True, layout=Layout.LIKE_OPERANDS, python_name="Array.imag")
def complex(real: Tensor, imag: Operand) -> Tensor:
    """Complex numbers from their parts, which broadcast, and promote to float32 or float64."""
