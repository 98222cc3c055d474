"""Both sides of the DLPack protocol: which device, which stream, and whether to copy."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from .. import _core
from .._typing import Array

_VERSION = (1, 0)
# DLPack names a device by a kind and a number.
_CPU = (1, 0)
_GPU_KINDS = {2: "cuda", 10: "hip"}


def is_on_host(obj: Any) -> bool:
    return not hasattr(obj, "__dlpack_device__") or obj.__dlpack_device__()[0] not in _GPU_KINDS


def is_torch_tensor(obj: object) -> bool:
    return isinstance(obj, getattr(sys.modules.get("torch"), "Tensor", ()))


def receive(x: Any, device: str | None, copy: bool | None) -> Array:
    """Import another library's array, for ``from_dlpack``."""
    kind, number = x.__dlpack_device__()
    if copy is False and device is not None and kind in (_CPU[0], *_GPU_KINDS):
        own = f"{_GPU_KINDS[kind]}:{number}" if kind in _GPU_KINDS else "cpu"
        if device != own and not (own == "cpu" and device.startswith("cpu")):
            raise BufferError(f"from_dlpack: moving from {own} to {device} needs a copy")
    capsule = _capsule_of(x, kind, number, device, copy)
    try:
        return _core.from_capsule(capsule, device, _core.DLPACK_SHARE if copy is False else 0)
    except ValueError as error:
        raise BufferError(str(error)) from None


def _capsule_of(x: Any, kind: int, number: int, device: str | None, copy: bool | None) -> Any:
    """Ask the producer for its memory. On a GPU, our stream waits for the producer's work."""
    options: dict[str, Any] = {"max_version": _VERSION}
    on_gpu = kind in _GPU_KINDS
    if kind != _CPU[0] and device is not None and (not on_gpu or device.startswith("cpu")):
        options |= {"dl_device": _CPU, "copy": copy}

    def ordering() -> dict[str, Any]:
        return {"stream": _core.stream_of(f"{_GPU_KINDS[kind]}:{number}")} if on_gpu else {}

    if on_gpu and type(x).__module__.startswith("tensorflow."):  # Its __dlpack__ takes no stream.
        sys.modules["tensorflow"].test.experimental.sync_devices()
        return x.__dlpack__()
    # PyTorch exports only from its current GPU.
    is_torch = on_gpu and is_torch_tensor(x)
    with sys.modules["torch"].cuda.device(number) if is_torch else contextlib.nullcontext():
        try:
            return x.__dlpack__(**options, **({} if "dl_device" in options else ordering()))
        except TypeError:  # A producer from before DLPack 1.
            return x.__dlpack__(**ordering())


def export(
    x: Array,
    /,
    *,
    stream: Any = None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    """Export the array as a DLPack capsule."""
    own = x.__dlpack_device__()
    wanted = own if dl_device is None else tuple(dl_device)
    to_host = wanted == _CPU
    if wanted != own and not to_host:
        raise BufferError(f"__dlpack__: cannot export from {x.device} to {dl_device}")
    if copy is False and to_host and not x.device.startswith("cpu"):
        raise BufferError(f"__dlpack__: moving from {x.device} to the host needs a copy")
    if stream is not None and (own == _CPU or stream < -1):
        raise ValueError(f"__dlpack__: {x.device} has no stream {stream!r}")
    # None is the default stream. With -1 the consumer has no stream, so this thread waits.
    waiting = None if stream == -1 else stream or 0
    legacy = max_version is None or max_version[0] < 1
    # Copy by default: the consumer must not write shared memory, and PyTorch ignores the read-only
    # flag.
    if copy is not False:
        return _core.to_capsule(x, legacy, 0, to_host, waiting)
    sharing = _core.DLPACK_SHARE | _core.DLPACK_NEVER_COPY
    try:
        return _core.to_capsule(x, legacy, sharing, to_host, waiting)
    except ValueError as error:
        if "without a copy" in str(error):
            raise BufferError(str(error)) from None
        raise
