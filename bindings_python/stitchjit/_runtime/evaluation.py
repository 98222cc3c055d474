"""Starting work, waiting for it, and the settings of the runtime."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Mapping, ValuesView
from typing import Any

from .. import _core
from .._base.conversion import is_array
from .._base.publishing import with_shortcut
from .._dispatch import fallback
from .._typing import Array

__all__ = ["configure", "eval", "sync"]


def array_leaves(tree: Any) -> Iterator[Array]:
    """The arrays among nested lists, tuples, dicts and modules."""
    if is_array(tree):
        yield tree
    elif hasattr(tree, "state_dict"):
        yield from tree.state_dict().values()
    elif isinstance(tree, list | tuple | Mapping | ValuesView | Iterator):
        for item in tree.values() if isinstance(tree, Mapping) else tree:
            yield from array_leaves(item)


def eval(*xs: Any) -> None:
    """Start computing these arrays together, and return at once.

    The arrays may be inside lists, tuples, dicts and modules. With no arguments, this starts every
    pending array that the calling thread made and that is still referenced.
    """
    if xs:
        _core.evaluate(array_leaves(xs))
    else:
        _core.evaluate_held()


@with_shortcut
def sync(*xs: Any) -> None:
    """As :func:`eval`, and then wait. It raises the error of any argument that failed."""
    if xs:
        arrays = list(array_leaves(xs))
        _core.evaluate(arrays)
        for x in arrays:
            _core.wait(x)
    else:
        _core.evaluate_held()
        _core.wait_for_all()


def configure(
    *,
    device: str | None = None,
    num_threads: int | None = None,
    cache_dir: str | os.PathLike[str] | None = None,
    log: str | None = None,
    hot_kernels: str | None = None,
    check: bool | None = None,
    cpu_devices: int | None = None,
    cublas: str | None = None,
    mpi_plugin: str | os.PathLike[str] | None = None,
    mpi_timeout: int | None = None,
    memory_limit: int | None = None,
    error_lines: bool | None = None,
) -> None:
    """Change settings. A setting left as None is unchanged.

    The first ten override the ``STITCHJIT_`` variables of the same names, and can be given only
    before the first array is made. ``memory_limit`` is in bytes for each device, with 0 for none.
    With ``error_lines``, an error that is found late, such as an index out of range, names the line
    that recorded the op.
    """
    counts = {"num_threads": num_threads, "cpu_devices": cpu_devices, "mpi_timeout": mpi_timeout}
    for name, count in counts.items():
        if count is not None and not 0 < count < 2**31:
            raise ValueError(f"configure: {name} is {count}, but must be from 1 to 2**31 - 1")
    at_startup = (device, cache_dir, log, hot_kernels, check, cublas, mpi_plugin, *counts.values())
    if any(setting is not None for setting in at_startup):
        folder = None if cache_dir is None else os.fspath(cache_dir)
        _core.start(
            device,
            folder,
            log,
            hot_kernels,
            cublas,
            num_threads or 0,
            cpu_devices or 0,
            None if check is None else bool(check),
            None if mpi_plugin is None else os.fspath(mpi_plugin),
            mpi_timeout or 0,
        )
    if log is not None:
        fallback.log_topics = log
    if memory_limit is not None:
        _core.set_memory_limit(int(memory_limit))
    if error_lines is not None:
        _core.set_error_lines(bool(error_lines))


def caller() -> bytes:
    """The file and line of the innermost call from outside this package."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] == "stitchjit":
        frame = frame.f_back
    return os.fsencode(f"{frame.f_code.co_filename}:{frame.f_lineno}")
