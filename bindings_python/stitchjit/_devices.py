"""Where arrays live."""

from __future__ import annotations

from . import _core
from ._typing import DeviceLike

__all__ = ["Device", "devices"]


class Device(str):
    """A device, which equals its name: ``"cpu"``."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"


def devices() -> list[Device]:
    """The devices that arrays can live on."""
    return [Device(name) for name in _core.device_names()]


def to_device(device: DeviceLike | None) -> Device | None:
    """Check a ``device=`` argument. None stays None, for the default."""
    if device is None:
        return None
    name = "cpu" if str(device) == "cpu:0" else str(device)
    if name not in _core.device_names():
        raise ValueError(f"there is no device {device!r}; there is {', '.join(devices())}")
    return Device(name)
