"""Type aliases for the arguments of the package's functions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

from ._array_type import Array as Array

if TYPE_CHECKING:
    import numpy.typing as npt

Scalar: TypeAlias = bool | int | float | complex
ArrayLike: TypeAlias = "Array | npt.ArrayLike | Sequence[Any]"
Integers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Target: TypeAlias = "Array | npt.NDArray[Any]"
Output: TypeAlias = "Target | tuple[Target | None] | None"
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
Order: TypeAlias = Literal["C", "F", "A", "K"] | None
IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]
