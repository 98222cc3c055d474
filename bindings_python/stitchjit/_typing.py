"""The kinds of argument that the package's functions take."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, TypeAlias

if TYPE_CHECKING:
    import numpy.typing as npt

    from ._array import Array
    from ._devices import Device
    from ._dtypes import DType

Scalar: TypeAlias = bool | int | float | complex
ArrayLike: TypeAlias = "Array | npt.ArrayLike | Sequence[Any]"
DTypeLike: TypeAlias = "DType | npt.DTypeLike"
DeviceLike: TypeAlias = "Device | str"
Integers: TypeAlias = SupportsIndex | Sequence[SupportsIndex]
Target: TypeAlias = "Array | npt.NDArray[Any]"
Output: TypeAlias = "Target | tuple[Target | None] | None"
Casting: TypeAlias = Literal["no", "equiv", "safe", "same_kind", "unsafe"]
IndexMode: TypeAlias = Literal["raise", "wrap", "clip"]
