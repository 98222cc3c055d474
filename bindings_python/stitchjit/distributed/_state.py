"""Keeping the ranks' models and optimisers the same, and saving them."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from .. import random
from .._base.conversion import asarray
from .._runtime.checkpoints import load_safetensors, save_safetensors
from .._runtime.evaluation import sync
from .._typing import Array, ArrayLike
from ._collectives import all_gather, broadcast
from ._ranks import group, rank, size

__all__ = ["broadcast_state", "load_checkpoint", "save_checkpoint"]

# Each rank's seed and counter. Every other name in a checkpoint has a dot.
_GENERATORS = "generators"
# The types that an error of rank 0 keeps on the other ranks. Others become RuntimeError.
_KINDS = [OSError, ValueError, TypeError, IndexError, MemoryError, RuntimeError]


class Stateful(Protocol):
    def state_dict(self) -> Mapping[str, Array]: ...
    def load_state_dict(self, state: Mapping[str, ArrayLike], /) -> None: ...


def broadcast_state(*objects: Stateful) -> None:
    """Give modules or optimisers, on every rank, the state that they have on rank 0."""
    if size() == 1:
        return
    states = [dict(sorted(holder.state_dict().items())) for holder in objects]
    names = [list(state) for state in states]
    first = _on_rank_0(lambda: names)
    if (odd := np.flatnonzero(all_gather(names != first))).size:
        own = {*itertools.chain(*names)} ^ {*itertools.chain(*first)}
        raise ValueError(
            f"broadcast_state: the names on rank {odd[0]} are not those on rank 0"
            + (f": only one side has {sorted(own)}" if own else "")
        )
    states = [{name: broadcast(x) for name, x in state.items()} for state in states]
    sync(states)
    for holder, state in zip(objects, states, strict=True):
        holder.load_state_dict(state)


def save_checkpoint(path: str | os.PathLike[str], /, **objects: Stateful) -> None:
    """Have rank 0 write its modules and optimisers, by name, and each rank's random stream.

    Every rank calls it, and returns once the file is whole or raises why it is not. The file is
    safetensors, with names such as ``model.head.weight``. A failure leaves the old one as it was.
    """
    generators = all_gather(np.array([random.default_generator.state], np.uint64))

    def write() -> None:
        arrays = {
            f"{prefix}.{name}": x
            for prefix, holder in objects.items()
            for name, x in holder.state_dict().items()
        }
        save_safetensors(path, {**arrays, _GENERATORS: generators})

    _on_rank_0(write)


def load_checkpoint(path: str | os.PathLike[str], /, **objects: Stateful) -> None:
    """Restore what :func:`save_checkpoint` wrote. Only rank 0 needs to see the file.

    If it is missing or does not fit, every rank raises and nothing changes. A rank that the saved
    run did not have gets a new random stream.
    """

    def read() -> Any:
        arrays = load_safetensors(path)
        generators = np.asarray(arrays.get(_GENERATORS, []))
        if generators.dtype != np.uint64 or generators.shape[1:] != (2,) or not len(generators):
            raise ValueError(f"load_checkpoint: save_checkpoint did not write {os.fspath(path)!r}")
        for prefix, holder in objects.items():
            start = prefix + "."
            own = {name[len(start) :]: x for name, x in arrays.items() if name.startswith(start)}
            holder.load_state_dict(own)
        return generators.tolist()

    before = [(holder, holder.state_dict()) for holder in objects.values()]
    try:
        states = _on_rank_0(read)
        broadcast_state(*objects.values())
    except BaseException:
        for holder, state in before:
            holder.load_state_dict(state)
        raise
    seed, counter = states[rank()] if rank() < len(states) else states[0]
    random.default_generator.state = seed if rank() < len(states) else group().seed(seed), counter


def _on_rank_0(action: Callable[[], Any]) -> Any:
    """Run the action on rank 0, and give every rank its result, as JSON, or its error."""
    if size() == 1:
        return action()
    outcome: dict[str, Any] = {}
    failure = None
    if rank() == 0:
        try:
            outcome["value"] = action()
        except Exception as error:
            failure = error
            outcome = _described(error)
    text = np.frombuffer(json.dumps(outcome).encode(), np.uint8)
    text = np.asarray(broadcast(np.resize(text, int(broadcast(asarray(len(text)))))))
    outcome = json.loads(text.tobytes())
    if "value" in outcome:
        return outcome["value"]
    raise failure or _KINDS[outcome["kind"]](*outcome["arguments"])


def _described(error: Exception) -> dict[str, Any]:
    kind = next((i for i, kind in enumerate(_KINDS) if isinstance(error, kind)), -1)
    if isinstance(error, OSError) and error.errno:
        return {"kind": kind, "arguments": [error.errno, f"on rank 0, {error.strerror}"]}
    return {"kind": kind, "arguments": [f"on rank 0, {error}"]}
