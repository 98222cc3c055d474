"""Distributions of integers."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, is_array, to_numpy
from .._base.dtypes import DType, DTypeLike, to_dtype
from .._base.sizes import Size
from .._elementwise import add, log1p
from .._ops.arguments import on_host
from .._typing import Array, ArrayLike
from ._in_numpy import draw_in_numpy
from ._primitives import (
    Shape,
    Values,
    draw_arguments,
    draw_binomial,
    draw_exponential,
    draw_gamma,
    draw_integers,
    draw_poisson,
    draw_uniform,
    finished,
    fitted,
    refuse,
    sizes_of,
)
from ._stream import Stream

_INT64_END = 2**63
# Within these bounds, a remainder of 63 random bits is uniform to one part in a billion.
_MOST_FOR_REMAINDER = 2**32


def _check_bounds(least: int, last: int, dtype: DType) -> None:
    count = 2 if dtype.kind == "b" else 256**dtype.itemsize
    start = -count // 2 if dtype.kind == "i" else 0
    if least < start or last >= start + count:
        raise ValueError(f"integers: those from {least} to {last} do not all fit {dtype}")


def as_counts(n: Values) -> Values:
    """As in NumPy, a number of trials may be written as a float."""
    return as_uncommitted(n, dtypes.int64) if is_array(n) else int(n)


class Discrete(Stream):
    def integers(
        self,
        low: ArrayLike,
        high: ArrayLike | None = None,
        size: Shape = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Integers from ``low`` up to but without ``high``. With one bound, from 0 up to that."""
        x = self._integers(low, high, size, dtype, endpoint)
        return add(x, 0) if type(x) is int else x  # NumPy gives a scalar of its own here.

    def _integers(
        self, low: Any, high: Any, size: Shape, dtype: DTypeLike | None, endpoint: bool
    ) -> Values:
        """A single draw with no dtype is a Python int."""
        if high is None:
            low, high = 0, low
        if type(low) is type(high) is int and dtype is None:
            if -_INT64_END <= low < high + endpoint < _INT64_END:
                return draw_integers(self._native, size, low, high + endpoint)
        kind = to_dtype(dtype, dtypes.int64)
        if kind.kind not in "biu":
            raise TypeError(f"integers: needs an integer dtype, but got {kind}")
        if np.ndim(low) or np.ndim(high):
            return self._between_arrays(low, high, size, kind, endpoint)
        shape = sizes_of(size)
        low, high = low if isinstance(low, Size) else int(low), int(high) + bool(endpoint)
        if low >= high:
            if 0 in shape:
                return _core.zeros(None, kind._code, shape)
            raise ValueError(f"integers: there is no integer from {low} up to {high}")
        _check_bounds(low, high - 1, kind)
        if high < _INT64_END:  # The op's bounds are int64.
            x = draw_integers(self._native, shape, low, high)
        else:
            x = self._below(high - int(low), shape) + int(low) % 2**64
        return finished(x.astype(kind), size if dtype in (None, int) else shape, int)

    def _below(self, count: int, shape: tuple[int, ...]) -> Values:
        """Uniform uint64 below a count of up to 2**64."""
        if count == 2**64:
            return self._below(2**63, shape) * 2 + self._below(2, shape)
        x = draw_integers(self._native, shape, -_INT64_END, count - _INT64_END)
        return x.astype(dtypes.uint64) + _INT64_END

    def _between_arrays(
        self, low: Any, high: Any, size: Shape, dtype: DType, endpoint: bool
    ) -> Values:
        bounds = on_host(low), on_host(high)
        shape = fitted(size, *(x.shape for x in bounds))
        if math.prod(shape) == 0:
            return _core.zeros(None, dtype._code, shape)
        least, last = int(bounds[0].min()), int(bounds[1].max()) - (not endpoint)
        if max(-least, last) > _MOST_FOR_REMAINDER:
            return draw_in_numpy(self._native, "integers", *bounds, shape, dtype.dtype, endpoint)
        start, end = (as_uncommitted(x.astype(np.int64)) for x in bounds)
        count = end - start + int(endpoint)
        refuse(count <= 0, "integers: low >= high")
        _check_bounds(least, last, dtype)
        return (draw_integers(self._native, shape, 0, _INT64_END - 1) % count + start).astype(dtype)

    def bytes(self, length: int) -> bytes:
        """A string of random bytes."""
        words = draw_integers(self._native, -(-length // 4), 0, 2**32).astype(dtypes.uint32)
        return to_numpy(words).tobytes()[:length]

    def bernoulli(self, p: ArrayLike = 0.5, size: Shape = None) -> Values:
        """Bools that are true with probability ``p``."""
        shape, probability = draw_arguments(size, p)
        return draw_uniform(self._native, sizes_of(shape)) < probability

    def geometric(self, p: ArrayLike, size: Shape = None) -> Values:
        """The number of trials up to and with the first success."""
        shape, chance = draw_arguments(size, p)
        refuse((chance <= 0) | (chance > 1) | (chance != chance), "geometric: needs 0 < p <= 1")
        trials = draw_exponential(self._native, shape) / -log1p(-1.0 * chance) + 1
        if shape is None and _core.tracer() is None and trials < 2**62:
            return int(trials)
        return finished(_core.astype(trials, dtypes.int64._code), shape, int)  # It saturates.

    def poisson(self, lam: ArrayLike = 1.0, size: Shape = None) -> Values:
        """The number of independent events, whose mean is ``lam``."""
        shape, rate = draw_arguments(size, lam)
        return draw_poisson(self._native, shape, rate)

    def binomial(self, n: ArrayLike, p: ArrayLike, size: Shape = None) -> Values:
        """The number of successes in ``n`` trials."""
        shape, trials, chance = draw_arguments(size, n, p)
        trials = trials if type(trials) is int else as_counts(trials)
        return draw_binomial(self._native, shape, trials, chance)

    def negative_binomial(self, n: ArrayLike, p: ArrayLike, size: Shape = None) -> Values:
        """The number of failures before ``n`` successes."""
        shape, count, chance = draw_arguments(size, n, p)
        refuse(
            (count <= 0) | (chance <= 0) | (chance > 1),
            "negative_binomial: needs n > 0 and 0 < p <= 1",
        )
        rate = draw_gamma(self._native, shape, count) * ((1 - chance) / chance)
        return draw_poisson(self._native, shape, rate)
