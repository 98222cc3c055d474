"""Sharing memory with a framework: borrowing its tensors, and exporting our results to it."""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Sequence

from .. import _core
from .._typing import Array

# Flags for _core.from_capsule. The caller keeps the capsule until all reads of it have ended.
FOR_THIS_CALL = _core.DLPACK_SHARE | _core.DLPACK_UNOWNED

# By the id of a weight's owner: its state when it was borrowed, and the array.
_weights: dict[int, tuple[object, Array]] = {}


def weight(owner: object, state: object, capsule_of: Callable[[], object]) -> Array:
    """A constant on the CPU, which keeps its packed forms until ``owner`` dies.

    It is borrowed again whenever ``state`` has changed. The capsule must not keep ``owner`` alive.
    """
    key = id(owner)
    known = _weights.get(key)
    if known is None:
        weakref.finalize(owner, _weights.pop, key, None)
    if known is None or known[0] != state:
        array = _core.from_capsule(capsule_of(), "cpu", _core.DLPACK_SHARE | _core.DLPACK_CONSTANT)
        known = _weights[key] = state, array
    return known[1]


def export_result(x: Array, stream: int | None = None) -> object:
    """A capsule that shares a result's memory. The caller waits for it, or else ``stream`` does."""
    return _core.to_capsule(x, True, _core.DLPACK_SHARE, False, stream)


def start(results: Sequence[Array]) -> None:
    """Start computing a run's results. Once they are exported, the run reads no borrowed memory.

    Exporting an empty result waits for nothing, so if all are empty this waits for the run.
    """
    if results:
        _core.evaluate(results)
    if not any(x.size for x in results):
        _core.wait_for_all()


def wait_for_reads() -> None:
    """Wait, even through Ctrl-C, as the framework may free its tensors once it gets an error."""
    while True:
        with contextlib.suppress(KeyboardInterrupt):
            return _core.wait_for_all()
