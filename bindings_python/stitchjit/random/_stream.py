"""A generator's seed and counter."""

from __future__ import annotations

import operator
import os
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np

from .. import _core

if TYPE_CHECKING:
    from numpy.random import SeedSequence

Seed: TypeAlias = Any  # None, integers, or a seed sequence, bit generator or generator.
_Stream = TypeVar("_Stream", bound="Stream")


class Stream:
    _native: _core.Generator
    _seeds: SeedSequence | None = None  # What children are spawned from, once that is needed.

    def __init__(self, seed: Seed = None) -> None:
        self.seed(seed)

    def seed(self, seed: Seed = None) -> None:
        """Start again from a seed, which is anything that ``numpy.random.default_rng`` takes."""
        self._seeds = None
        if isinstance(seed, Stream):
            self._native = seed._native
        else:
            self._native = _core.Generator(self._key_of(seed))

    def _key_of(self, seed: Seed) -> int:
        """Only a seed that is no 64-bit integer imports ``numpy.random``, which takes a while."""
        if seed is None:
            return int.from_bytes(os.urandom(8), "little")
        if hasattr(seed, "__index__") and not getattr(seed, "ndim", 0):
            if (key := operator.index(seed)) < 0:
                raise ValueError(f"the seed is {key}, but must be at least 0")
            if key < 2**64:
                return key
        theirs = np.random.default_rng(seed.tolist() if hasattr(seed, "tolist") else seed)
        if isinstance(seeds := theirs.bit_generator.seed_seq, np.random.SeedSequence):
            self._seeds = seeds
        return int(theirs.integers(2**64, dtype=np.uint64))

    @property
    def state(self) -> tuple[int, int]:
        """The seed and the counter. Assign them back to repeat the draws that followed."""
        native = self._native
        return native.seed, native.counter

    @state.setter
    def state(self, state: tuple[int, int]) -> None:
        native = _core.Generator(state[0])
        native.counter = state[1]
        self._native = native

    @property
    def bit_generator(self: _Stream) -> _Stream:
        """The generator itself, since it has the ``state`` that NumPy keeps there."""
        return self

    @property
    def seed_seq(self) -> SeedSequence:
        """The seed, as one of NumPy's seed sequences."""
        if self._seeds is None:
            self._seeds = np.random.SeedSequence(self._native.seed)
        return self._seeds

    def __getstate__(self) -> tuple[Any, ...]:
        return self.state if self._seeds is None else (*self.state, self._seeds)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.state = state[0], state[1]
        self._seeds = state[2] if len(state) > 2 else None
