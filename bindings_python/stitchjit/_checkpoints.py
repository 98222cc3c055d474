"""Named arrays in safetensors files."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from . import _core
from ._conversion import asarray
from ._devices import to_device
from ._typing import ArrayLike, DeviceLike

if TYPE_CHECKING:
    from ._array import Array

__all__ = ["load_safetensors", "safetensors_metadata", "save_safetensors"]


def save_safetensors(
    path: str | os.PathLike[str],
    arrays: Mapping[str, ArrayLike],
    metadata: Mapping[str, str] | None = None,
) -> None:
    """Write arrays by name, such as a module's ``state_dict()``.

    Whatever happens, the path holds either what it held or the whole new file.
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
