"""Random numbers, with NumPy's names but not its streams.

A draw depends only on its generator's seed and counter, which advances when the draw is recorded.
It is the same however it is fused, and on any number of threads.
"""

from __future__ import annotations

import operator
import os
import threading
from collections.abc import Callable, MutableSequence
from typing import Any

import numpy as np

from . import _core, _elementwise
from ._base import dtypes
from ._base.axes import resolve_axes, resolve_axis, to_tuple
from ._base.conversion import asarray, is_array
from ._base.dtypes import DTypeLike, to_dtype
from ._base.publishing import publish
from ._base.sizes import Size, to_integer
from ._dispatch.outputs import store, target_of
from ._ops.creation import arange
from ._ops.generated import random as _generated
from ._ops.generated.random import *
from ._ops.manipulation import broadcast_shapes
from ._typing import Array, ArrayLike, Integers, Output, Target

__all__ = [
    "Generator", "bernoulli", "categorical", "choice", "default_generator", "default_rng",
    "integers", "normal", "permutation", "rand", "randint", "randn", "random", "seed", "shuffle",
    "standard_normal", "uniform",
]  # fmt: skip
__all__ += _generated.__all__

_NUMBERS = frozenset({int, float})


def _shape(size: Integers | None, *parameters: ArrayLike) -> tuple[int, ...]:
    """``size``, or by default the shape that the parameters broadcast to."""
    if size is None and _NUMBERS.issuperset(map(type, parameters)):
        return ()
    shapes = [
        x.shape if is_array(x) else np.shape(x) for x in parameters if type(x) not in _NUMBERS
    ]
    if size is None:
        return broadcast_shapes(*shapes)
    shape = to_tuple(size)
    if any(shapes) and broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(f"parameters of shapes {shapes} do not broadcast to the size {shape}")
    return shape


def _in_dtype_of(x: Array, parameter: ArrayLike) -> ArrayLike:
    return parameter if type(parameter) in _NUMBERS else asarray(parameter, x.dtype)


def _population(name: str, x: int | ArrayLike) -> Array:
    """What to draw from: an array, or for one integer ``arange`` of it."""
    if isinstance(x, int | np.integer | Size):
        return arange(to_integer(x))
    x = asarray(x)
    if not x.ndim and x.dtype.kind not in "iu":
        raise ValueError(f"{name}: needs an integer or an array with axes, but got one {x.dtype}")
    return x if x.ndim else arange(int(x))


class _ThisThread(threading.local):
    generator: Generator | None = None  # In place of the default one, if the thread is a rank.


_this_thread = _ThisThread()


class Generator:
    """A stream of random numbers. Without a seed, the operating system supplies one.

    Floats are float64 unless ``dtype`` says otherwise.
    """

    _stream: tuple[int, _core.Generator]
    _is_default = False

    def __init__(self, seed: int | None = None) -> None:
        self.seed(seed)

    def seed(self, seed: int | None = None) -> None:
        """Start again from a seed."""
        seed = int.from_bytes(os.urandom(8), "little") if seed is None else operator.index(seed)
        if not 0 <= seed < 2**64:
            raise ValueError(f"the seed is {seed}, but must be from 0 to 2**64 - 1")
        self.state = seed, 0

    @property
    def state(self) -> tuple[int, int]:
        """The seed and the counter. Assign them back to repeat the draws that followed."""
        seed, native = self._in_use()._stream
        return seed, native.counter

    @state.setter
    def state(self, state: tuple[int, int]) -> None:
        native = _core.Generator(state[0])
        native.counter = state[1]
        self._in_use()._stream = state[0], native

    @property
    def _native(self) -> _core.Generator:
        return (self._in_use() if self._is_default else self)._stream[1]

    def _in_use(self) -> Generator:
        return (self._is_default and _this_thread.generator) or self

    def __getstate__(self) -> tuple[int, int]:
        return self.state

    def __setstate__(self, state: tuple[int, int]) -> None:
        self.state = state

    def _draw(
        self,
        name: str,
        op: Callable[..., Array],
        size: Integers | None,
        dtype: DTypeLike | None,
        out: Output,
    ) -> Array:
        if out is None or (target := target_of(name, out)) is None:
            shape = () if size is None else size if type(size) is int else to_tuple(size)
            return op(None, to_dtype(dtype)._code, shape, self._native)
        shape = target.shape if size is None else _shape(size)
        return store(name, op(None, to_dtype(dtype)._code, shape, self._native), target, "no")

    def random(
        self, size: Integers | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Uniform in [0, 1)."""
        return self._draw("random", _core.random_uniform, size, dtype, out)

    def standard_normal(
        self, size: Integers | None = None, dtype: DTypeLike | None = None, out: Output = None
    ) -> Array:
        """Normal, with mean 0 and variance 1."""
        return self._draw("standard_normal", _core.random_normal, size, dtype, out)

    def uniform(
        self,
        low: ArrayLike = 0.0,
        high: ArrayLike = 1.0,
        size: Integers | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Uniform from ``low`` to ``high``."""
        unit = self.random(_shape(size, low, high), dtype)
        if dtype is None and type(low) in _NUMBERS and type(high) in _NUMBERS:
            first, last = float(low), float(high)  # type: ignore[arg-type]
            return unit * (last - first) + first
        start = asarray(low, unit.dtype)
        return unit * (asarray(high, unit.dtype) - start) + start

    def normal(
        self,
        loc: ArrayLike = 0.0,
        scale: ArrayLike = 1.0,
        size: Integers | None = None,
        dtype: DTypeLike | None = None,
    ) -> Array:
        """Normal, with mean ``loc`` and standard deviation ``scale``."""
        unit = self.standard_normal(_shape(size, loc, scale), dtype)
        if type(scale) not in _NUMBERS or scale != 1:
            unit = unit * _in_dtype_of(unit, scale)
        return unit + _in_dtype_of(unit, loc)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Integers | None = None,
        dtype: DTypeLike | None = None,
        endpoint: bool = False,
    ) -> Array:
        """Integers from ``low`` up to but without ``high``. With one bound, from 0 up to that."""
        low, high = (0, low) if high is None else (low, high)
        low, high = to_integer(low), int(high) + bool(endpoint)
        dtype, shape = to_dtype(dtype, dtypes.int64), _shape(size)
        if dtype.kind not in "iu":
            raise TypeError(f"integers: needs an integer dtype, but got {dtype}")
        if low >= high:
            raise ValueError(f"integers: there is no integer from {low} up to {high}")
        count = 256**dtype.itemsize
        least = 0 if dtype.kind == "u" else -count // 2
        if low < least or high > least + count:
            raise ValueError(f"integers: those from {low} to {high - 1} do not all fit {dtype}")
        if high < 2**63:  # The C interface's bounds are int64.
            return _core.random_integers(None, dtype._code, shape, self._native, low, high)
        return (self._below(high - int(low), shape) + int(low) % 2**64).astype(dtype)

    def _below(self, count: int, shape: tuple[int, ...]) -> Array:
        """Uniform uint64 below a count of up to 2**64."""
        if count == 2**64:
            return self._below(2**63, shape) * 2 + self._below(2, shape)
        return self.integers(-(2**63), count - 2**63, shape).astype(dtypes.uint64) + 2**63

    def bernoulli(self, p: ArrayLike = 0.5, size: Integers | None = None) -> Array:
        """Bools that are true with probability ``p``."""
        return self.random(_shape(size, p)) < p

    def categorical(self, logits: ArrayLike, axis: int = -1) -> Array:
        """A position along an axis, with the probabilities that softmax gives the logits."""
        logits = asarray(logits)
        return (logits.detach() + self._gumbel(logits.shape)).argmax(axis)

    def permutation(self, x: int | ArrayLike, axis: int = 0) -> Array:
        """An array in a random order along an axis, or for a number ``arange`` of it."""
        if type(x) is int and axis == 0:
            return self.random(max(x, 0)).argsort()
        x = _population("permutation", x)
        return x.take(self.random(x.shape[resolve_axis(axis, x.ndim)]).argsort(), axis)

    def shuffle(self, x: Target | MutableSequence[Any], axis: int = 0) -> None:
        """Put an array or a list in a random order along an axis, in place."""
        if is_array(x) or isinstance(x, np.ndarray):
            order = self.permutation(x.shape[resolve_axis(axis, x.ndim)])
            x[...] = x.take(order, axis) if is_array(x) else x.take(order.numpy(), axis)
        elif isinstance(x, MutableSequence):
            resolve_axes(axis, 1)
            for place, item in enumerate([x[i] for i in self.permutation(len(x)).tolist()]):
                x[place] = item
        else:
            raise TypeError(f"shuffle: needs an array or a list, but got a {type(x).__name__}")

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Output = None) -> Array:
        """Each line along an axis in a random order of its own, or by default all the elements."""
        x = asarray(x)
        if axis is None:
            result = self.permutation(x.reshape(x.size)).reshape(x.shape)
        else:
            result = _core.take_along_axis(x, self.random(x.shape).argsort(axis), axis)
        return store("permuted", result, out, "safe")

    def choice(
        self,
        a: int | ArrayLike,
        size: Integers | None = None,
        replace: bool = True,
        p: ArrayLike | None = None,
    ) -> Array:
        """Draw from the first axis of ``a``, or from ``arange(a)``, in proportion to any ``p``."""
        a = _population("choice", a)
        shape = _shape(size)
        weights = None if p is None else asarray(p, dtypes.float64)
        if weights is not None:
            if weights.shape != (len(a),):
                raise ValueError(f"choice: p has shape {weights.shape}, but needs ({len(a)},)")
            total = weights.sum()
            if not (weights.min() >= 0) & (total > 0) & _elementwise.isfinite(total):
                raise ValueError(
                    "choice: p must be finite and at least 0 everywhere, and above 0 somewhere"
                )
        if not replace:
            if any(n < 0 for n in shape):
                raise ValueError(f"choice: shape {shape} has a negative size")
            count = int(np.prod(shape))
            available = len(a) if weights is None else int((weights > 0).sum())
            if count > available:
                raise ValueError(f"choice: cannot draw {count} of {available} without replacement")
            keys = self._gumbel(len(a)) + (0 if weights is None else _elementwise.log(weights))
            return a[(-keys).argsort()[:count].reshape(shape)]
        if weights is None:
            return a[self.integers(len(a), size=shape)]
        totals = weights.cumsum()
        return a[totals.searchsorted(self.random(shape) * totals[-1], "right")]

    def _gumbel(self, size: Integers) -> Array:
        """Noise that makes the greatest of some logits a draw from their softmax."""
        return -_elementwise.log(-_elementwise.log(self.random(size)))


def default_rng(seed: int | Generator | None = None) -> Generator:
    """A new generator, or the one given."""
    return seed if isinstance(seed, Generator) else Generator(seed)


default_generator = Generator()
"""What this module's functions, dropout and the initial weights of layers draw from."""
default_generator._is_default = True

seed = default_generator.seed
random = default_generator.random
standard_normal = default_generator.standard_normal
uniform = default_generator.uniform
normal = default_generator.normal
integers = randint = default_generator.integers
bernoulli = default_generator.bernoulli
categorical = default_generator.categorical
permutation = default_generator.permutation
shuffle = default_generator.shuffle
choice = default_generator.choice


def rand(*shape: Any, dtype: DTypeLike | None = None) -> Array:
    """Uniform in [0, 1), with the sizes as arguments."""
    return random(shape, dtype)


def randn(*shape: Any, dtype: DTypeLike | None = None) -> Array:
    """Standard normal, with the sizes as arguments."""
    return standard_normal(shape, dtype)


publish(globals())
