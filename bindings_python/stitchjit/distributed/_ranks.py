"""Which rank this thread is."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

from .. import _core, random
from .._base.devices import DeviceLike, default_device
from ..random._generators import give_thread_a_stream

__all__ = ["local_rank", "rank", "run", "seed", "size"]

_Result = TypeVar("_Result")


class _ThisThread(threading.local):
    group: _core.Group | None = None  # Set in the threads that run() starts.


_this_thread = _ThisThread()
_world: list[_core.Group] = []
_joining = threading.Lock()
_running = threading.Event()


def group() -> _core.Group:
    """This thread's group. The first call under mpirun waits for all ranks."""
    if _this_thread.group is not None:
        return _this_thread.group
    if _running.is_set():
        raise RuntimeError("this thread is none of the ranks of run; pass it what it needs to know")
    if not _world:
        with _joining:
            _world[:] = _world or [_core.join_group()]
    return _world[0]


def rank() -> int:
    """This rank's number, from 0."""
    return group().rank()


def local_rank() -> int:
    """This rank's number among the ranks on its machine, by which to choose a GPU."""
    return group().local_rank()


def size() -> int:
    """How many ranks there are."""
    return group().size()


def seed(seed: int) -> int:
    """Seed :mod:`stitchjit.random` with a stream of this rank's own.

    On rank 0 that is the stream of ``seed`` itself. It returns 32 bits, which differ on each rank,
    with which to seed other libraries.
    """
    if not 0 <= operator.index(seed) < 2**64:
        raise ValueError(f"the seed is {seed}, but must be from 0 to 2**64 - 1")
    own = group().seed(operator.index(seed))
    random.seed(own)
    return own % 2**32


def run(function: Callable[[], _Result], devices: Iterable[DeviceLike]) -> list[_Result]:
    """Call a function as one rank for each device, and return what each call gave.

    Each runs on a thread, with that device as its default and a default generator of its own. If
    one raises, the collectives of the others fail, and the first exception is raised here.
    """
    if isinstance(devices, str):
        raise TypeError(f"run: needs a list of devices, but got the name {devices!r}")
    names = [_core.find_device(str(device)) for device in devices]
    if not names:
        raise ValueError("run: needs at least one device")
    if size() > 1:
        raise ValueError(
            f"run: this is already one of {size()} ranks, so give it one device itself"
        )
    groups = _core.create_local_group(len(names))
    common_seed = int(random.integers(2**63 - 1))
    results: dict[int, _Result] = {}
    errors: list[BaseException] = []

    def play(number: int) -> None:
        try:
            _this_thread.group = groups[number]
            give_thread_a_stream(groups[number].seed(common_seed))
            with default_device(names[number]):
                results[number] = function()
        except BaseException as error:
            errors.append(error)
        finally:
            groups[number].leave()

    threads = [threading.Thread(target=play, args=[n], name=f"rank {n}") for n in range(len(names))]
    _running.set()
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:  # After Ctrl-C, this stops each thread at its next collective.
        for member in groups:
            member.leave()
        _running.clear()
    if errors:
        raise errors[0]
    return [results[number] for number in range(len(names))]
