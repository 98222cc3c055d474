"""The array API's inspection interface."""

from __future__ import annotations

from typing import Any

from .. import _core
from .._base.devices import Device, DeviceLike, devices, to_device
from .._base.dtypes import BY_CODE, DType, bfloat16, complex128, float16, float64, int64, isdtype


class __array_namespace_info__:
    """The capabilities, devices and dtypes of the namespace."""

    def capabilities(self) -> dict[str, Any]:
        """The optional features that are supported."""
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": 64}

    def default_device(self) -> Device:
        """The device of new arrays."""
        return Device(_core.default_device())

    def devices(self) -> tuple[Device, ...]:
        """Every device."""
        return tuple(devices())

    def default_dtypes(self, *, device: DeviceLike | None = None) -> dict[str, DType]:
        """The dtype that each kind of Python number gets."""
        to_device(device)
        return {
            "real floating": float64,
            "complex floating": complex128,
            "integral": int64,
            "indexing": int64,
        }

    def dtypes(
        self, *, device: DeviceLike | None = None, kind: str | tuple[str, ...] | None = None
    ) -> dict[str, DType]:
        """The standard's dtypes by name, or only those of the given kinds."""
        to_device(device)
        return {
            dtype.name: dtype
            for dtype in BY_CODE.values()
            if dtype not in (float16, bfloat16) and (kind is None or isdtype(dtype, kind))
        }
