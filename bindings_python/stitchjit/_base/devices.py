"""The devices that hold arrays, and each thread's default device."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import TypeAlias

from .. import _core

__all__ = ["Device", "default_device", "devices"]


class Device(str):
    """A device, which equals its name: ``"cpu"``, ``"cpu:1"``, ``"cuda:0"``, ``"opencl:0"``."""

    __slots__ = ()

    def __repr__(self) -> str:
        return f"Device({str(self)!r})"


DeviceLike: TypeAlias = Device | str


def devices() -> list[Device]:
    """The available devices. Calling this loads every GPU driver that is installed."""
    return [Device(name) for name in _core.device_names()]


@contextlib.contextmanager
def default_device(device: DeviceLike) -> Iterator[None]:
    """Set this thread's default device for new arrays, within a ``with`` block."""
    outer = _core.default_device()
    _core.set_default_device(str(device))
    try:
        yield
    finally:
        _core.set_default_device(outer)


def to_device(device: DeviceLike | None) -> Device | None:
    """Check a ``device=`` argument. None, which means the default device, stays None."""
    return None if device is None else Device(_core.find_device(str(device)))
