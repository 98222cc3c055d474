"""Named arrays: saving and loading safetensors files, and restoring a state dict."""

from __future__ import annotations

import os
from collections.abc import Mapping

from .. import _core
from .._base.conversion import asarray
from .._base.devices import DeviceLike, to_device
from .._typing import Array, ArrayLike
from .evaluation import sync

__all__ = ["load_safetensors", "safetensors_metadata", "save_safetensors"]


def save_safetensors(
    path: str | os.PathLike[str],
    arrays: Mapping[str, ArrayLike],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write arrays by name, such as a module's ``state_dict()``.

    The write is atomic: the path holds either the old file or the whole new file.
    """
    if not isinstance(arrays, Mapping):
        raise TypeError(
            f"save_safetensors: needs a dict of arrays, but got a {type(arrays).__name__}"
        )
    metadata = dict(metadata or {})
    for text in (*arrays, *metadata, *metadata.values()):
        if not isinstance(text, str):
            raise TypeError(
                f"save_safetensors: names and metadata must be strings, but got {text!r}"
            )
    _core.save_safetensors(
        os.fsencode(path), {name: asarray(x) for name, x in arrays.items()}, metadata
    )


def load_safetensors(
    path: str | os.PathLike[str], *, device: DeviceLike | None = None
) -> dict[str, Array]:
    """Read all of a file's arrays, by name.

    The path may also be a sharded checkpoint's index file, or a folder with one checkpoint. Floats
    of 8 or 4 bits become bfloat16, which holds them exactly.
    """
    return _core.load_safetensors(os.fsencode(path), to_device(device))


def safetensors_metadata(path: str | os.PathLike[str]) -> dict[str, str]:
    """Read a file's metadata, and none of its arrays."""
    return _core.safetensors_metadata(os.fsencode(path))


def restore(targets: Mapping[str, Array], state: Mapping[str, ArrayLike], strict: bool) -> None:
    """Assign ``state[name]`` to ``targets[name]``. If a value does not fit, none is assigned."""
    missing = sorted(targets.keys() - state.keys())
    unexpected = sorted(state.keys() - targets.keys())
    if strict and (missing or unexpected):
        raise ValueError(f"load_state_dict: missing {missing}, and unexpected {unexpected}")
    values = {
        name: asarray(state[name], x.dtype, copy=True).detach()
        for name, x in targets.items()
        if name in state
    }
    for name, value in values.items():
        if value.shape != (shape := targets[name].shape):
            raise ValueError(
                f"load_state_dict: {name!r} has shape {value.shape}, but needs {shape}"
            )
    sync(values)  # A value that fails raises here, before any target changes.
    for name, value in values.items():
        _core.assign(targets[name], value)
