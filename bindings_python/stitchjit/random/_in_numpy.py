"""The rarer distributions, which NumPy samples from a seed that our stream supplies."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from .. import _core
from .._dispatch.fallback import run_in_numpy, wrap_result
from .._typing import ArrayLike
from ._primitives import Shape, Values, draw_integers
from ._stream import Stream

# Each thread keeps one of NumPy's generators, since making one takes ten times as long as seeding.
_this_thread = threading.local()
_PLAIN = frozenset({int, float, type(None)})


def draw_in_numpy(stream: _core.Generator, name: str, *arguments: Any) -> Values:
    """Call a method of NumPy's ``Generator``."""
    if tracer := _core.tracer():
        tracer.refuse(f"random.{name}, which NumPy computes")
    if not hasattr(_this_thread, "generator"):
        _this_thread.generator = np.random.Generator(np.random.PCG64DXSM(0))
        _this_thread.state = _this_thread.generator.bit_generator.state
    generator, state = _this_thread.generator, _this_thread.state
    high, low = draw_integers(stream, None, 0, 2**40), draw_integers(stream, None, 0, 2**40)
    state["state"]["state"] = high << 88 | low
    generator.bit_generator.state = state
    sample = getattr(generator, name)
    if _PLAIN.issuperset(map(type, arguments)):
        return wrap_result(sample(*arguments))
    return wrap_result(run_in_numpy(f"random.{name}", sample, arguments, {}))


class InNumpy(Stream):
    def hypergeometric(
        self, ngood: ArrayLike, nbad: ArrayLike, nsample: ArrayLike, size: Shape = None
    ) -> Values:
        """The number of good items among ``nsample`` that are drawn without replacement."""
        return draw_in_numpy(self._native, "hypergeometric", ngood, nbad, nsample, size)

    def multivariate_hypergeometric(
        self, colors: ArrayLike, nsample: int, size: Shape = None, method: str = "marginals"
    ) -> Values:
        """The number of items of each colour among ``nsample`` drawn without replacement."""
        name = "multivariate_hypergeometric"
        return draw_in_numpy(self._native, name, colors, nsample, size, method)

    def logseries(self, p: ArrayLike, size: Shape = None) -> Values:
        """Counts from 1, with probabilities in proportion to ``p ** k / k``."""
        return draw_in_numpy(self._native, "logseries", p, size)

    def vonmises(self, mu: ArrayLike, kappa: ArrayLike, size: Shape = None) -> Values:
        """Angles around ``mu``, which lie closer for a greater ``kappa``."""
        return draw_in_numpy(self._native, "vonmises", mu, kappa, size)

    def zipf(self, a: ArrayLike, size: Shape = None) -> Values:
        """Counts from 1, with probabilities in proportion to ``k ** -a``."""
        return draw_in_numpy(self._native, "zipf", a, size)
