"""NumPy's two kinds of generator, and the one behind the module's functions."""

from __future__ import annotations

import operator
import threading
from typing import Any

from .. import _core
from .._base.dtypes import DTypeLike
from .._base.publishing import add_methods
from .._typing import ArrayLike
from ._discrete import Discrete
from ._in_numpy import InNumpy
from ._multivariate import Multivariate
from ._primitives import Shape, Values, draw_normal, draw_uniform
from ._selection import Selection
from ._stream import Seed

_ALGORITHM = "Threefry"


class Generator(Discrete, Multivariate, Selection, InNumpy):
    """A stream of random numbers. Without a seed, the operating system supplies one.

    Floats are float64 unless ``dtype`` says otherwise.
    """

    def spawn(self, n_children: int) -> list[Generator]:
        """New generators, whose streams are independent of this one and of each other."""
        return [Generator(seeds) for seeds in self.seed_seq.spawn(n_children)]


# So that its methods are published, and pickle, under its own name.
for _part in Generator.__mro__[1:-1]:
    add_methods(Generator, _part)


class RandomState(Generator):
    """A generator that also has the names of NumPy's older interface."""

    def rand(self, *shape: Any, dtype: DTypeLike | None = None) -> Values:
        """Uniform in [0, 1), with the sizes as arguments."""
        if dtype is None:
            return draw_uniform(self._native, shape or None)
        return self.random(shape or None, dtype)

    def randn(self, *shape: Any, dtype: DTypeLike | None = None) -> Values:
        """Standard normal, with the sizes as arguments."""
        if dtype is None:
            return draw_normal(self._native, shape or None)
        return self.standard_normal(shape or None, dtype)

    def random_sample(self, size: Shape = None) -> Values:
        """Uniform in [0, 1)."""
        return draw_uniform(self._native, size)

    def randint(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Values:
        """As ``integers``, but a single draw is a Python int."""
        return self._integers(low, high, size, dtype, endpoint)

    def random_integers(
        self, low: ArrayLike, high: ArrayLike | None = None, size: Shape = None
    ) -> Values:
        """Integers from ``low`` to ``high``, with both. With one bound, from 1 to that."""
        low, high = (1, low) if high is None else (low, high)
        return self._integers(low, high, size, None, True)

    def tomaxint(self, size: Shape = None) -> Values:
        """Integers from 0 to the greatest int64."""
        return self._integers(0, 2**63, size, None, False)

    def get_state(self, legacy: bool = True) -> Any:
        """What ``set_state`` takes, to repeat the draws that follow: a tuple, or else a dict."""
        state = {"bit_generator": _ALGORITHM, "state": self.state}
        return tuple(state.values()) if legacy else state

    def set_state(self, state: Any) -> None:
        """Go back to what ``get_state`` gave."""
        name, value = (state["bit_generator"], state["state"]) if type(state) is dict else state[:2]
        if name != _ALGORITHM:
            raise ValueError(f"set_state: needs a state of {_ALGORITHM}, but got one of {name}")
        self.state = value


class _DefaultStream(threading.local):
    """The class has the stream that threads share. A thread that is a rank has its own."""

    native: _core.Generator


class _StateByThread(RandomState):
    """The default generator's class once a thread is a rank.

    Until then it is a plain RandomState, since this lookup doubles the time of a single draw.
    """

    _stream = _DefaultStream()

    def _replace_stream(self, native: _core.Generator) -> None:
        owner = self._stream if vars(self._stream) else _DefaultStream
        owner.native = native

    _native: Any = property(operator.attrgetter("_stream.native"), _replace_stream)

    def __reduce__(self) -> tuple[Any, ...]:
        return RandomState, (0,), self.__getstate__()


default_generator = RandomState()


def give_thread_a_stream(seed: int) -> None:
    """From now on, this thread's draws from the default generator are its own."""
    if type(default_generator) is RandomState:
        _DefaultStream.native = vars(default_generator)["_native"]
        default_generator.__class__ = _StateByThread
    _StateByThread._stream.native = _core.Generator(seed)


def default_rng(seed: Seed = None) -> Generator:
    """A new generator, or the one given."""
    return seed if isinstance(seed, Generator) else Generator(seed)
