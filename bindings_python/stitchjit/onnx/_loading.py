"""Reads an ONNX model as a program."""

from __future__ import annotations

import os
from typing import Protocol

from .. import _core
from .._base.devices import DeviceLike, to_device
from .._deferred import Program


class _Message(Protocol):
    def SerializeToString(self) -> bytes: ...


def load(
    model: str | os.PathLike[str] | bytes | bytearray | memoryview | _Message,
    /,
    *,
    device: DeviceLike | None = None,
) -> Program:
    """Read a model from its path, from the bytes of its file, or from an ``onnx.ModelProto``.

    Only a path will do for a model with external data, which must be inside the model's folder.
    If the model needs anything that is unsupported, the ValueError lists all of it.
    """
    is_path = isinstance(model, str | os.PathLike)
    if isinstance(model, str | os.PathLike):
        source = os.fsencode(model)
    elif isinstance(model, bytes | bytearray | memoryview):
        source = bytes(model)
    elif hasattr(model, "SerializeToString"):
        source = model.SerializeToString()
    else:
        raise TypeError(
            f"load: needs a path, bytes or a ModelProto, but got a {type(model).__name__}"
        )
    return Program(_core.load_onnx(source, is_path, to_device(device)))
