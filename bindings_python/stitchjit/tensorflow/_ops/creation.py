"""Ops that make tensors from numbers, or from a seed."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..._base import dtypes
from ..._plugins.writer import Operand, Term, Unsupported, Writer, product
from .._checks import require, require_equal, require_range, require_rank
from .._sizes import fixed, integers, listed, scalar, vector
from .table import lowers, ranked

# The constants of Philox 4x32 (Salmon and others, 2011), and TensorFlow's key for scrambling seeds.
_MULTIPLIERS = 0xD2511F53, 0xCD9E8D57
_KEY_STEPS = 0x9E3779B9, 0xBB67AE85
_SCRAMBLING_KEY = 0x3EC8F720, 0x02461E29
_PHILOX_ALGORITHMS = 1, 3  # By name, and as the choice for a CPU.


@lowers("Fill")
def _fill(g: Writer, shape: Operand, value: Operand) -> Term:
    require_rank(g, 0, value)
    return ranked(g, g.broadcast_to(value, sizes := listed(integers(shape))), len(sizes))


lowers("ZerosLike")(lambda g, x: ranked(g, g.filled(x.shape, 0, x.dtype), x.ndim))
lowers("OnesLike")(lambda g, x: g.filled(x.shape, 1, x.dtype))


@lowers("Range")
def _range(g: Writer, start: Operand, stop: Operand, step: Operand) -> Term:
    if start.dtype.kind != "f":
        first, end, stride = map(scalar, (start, stop, step))
        require(g, stride, "its step is 0")
        require_range(g, (end - first) // stride, 0)
        return g.arange(start.dtype, first, end, stride)
    steps = (stop - start) / step
    count = g.count("item", g.astype(g.where(steps >= 0, g.ceil(steps), -1), dtypes.int64))
    require_range(g, count, 0)
    return start + g.astype(g.iota(count), start.dtype) * step


@lowers("OneHot")
def _one_hot(
    g: Writer, x: Operand, depth: Operand, on: Operand, off: Operand, *, axis: int
) -> Term:
    require_rank(g, 0, on, off)
    require_range(g, count := scalar(depth), 0)
    is_hot = g.equal(x.to(dtypes.int64)[..., None], g.iota(count))
    return g.moveaxis(g.where(is_hot, on, off), [-1], [axis])


def _halves(g: Writer, x: Term) -> list[Term]:
    """The low and the high half of a 64-bit word."""
    return [g.astype(x, dtypes.uint32), g.astype(x >> 32, dtypes.uint32)]


def _joined(g: Writer, low: Term, high: Term) -> Term:
    return g.astype(low, dtypes.uint64) | g.astype(high, dtypes.uint64) << 32


def _philox(g: Writer, low: Term, high: Term, key: Sequence[Any]) -> list[Term]:
    """Four random words, for the 128-bit counter whose halves are ``low`` and ``high``."""
    words = _halves(g, low) + _halves(g, high)
    key = [g.cast(x, dtypes.uint32) for x in key]
    for _ in range(10):
        (low0, high0), (low1, high1) = (
            _halves(g, g.astype(x, dtypes.uint64) * multiplier)
            for x, multiplier in zip(words[::2], _MULTIPLIERS, strict=True)
        )
        words = [high1 ^ words[1] ^ key[0], low1, high0 ^ words[3] ^ key[1], low0]
        key = [x + step for x, step in zip(key, _KEY_STEPS, strict=True)]
    return words


@lowers("StatelessRandomGetKeyCounter")
def _key_and_counter(g: Writer, seed: Operand) -> list[Term]:
    require_equal(g, seed.shape, [2])
    wide = seed.to(dtypes.uint64)
    words = _philox(g, wide[0], wide[1], _SCRAMBLING_KEY)
    is_high = g.astype(g.iota(2), dtypes.uint64)
    return [_joined(g, *words[:2])[None], _joined(g, *words[2:]) * is_high]


@lowers("StatelessRandomUniformV2")
def _uniform(g: Writer, shape: Operand, key: Operand, counter: Operand, algorithm: Operand) -> Term:
    """Gives the same bits as TensorFlow."""
    if g.result_dtype is not dtypes.float32 or fixed(algorithm) not in _PHILOX_ALGORITHMS:
        raise Unsupported("it is not float32 from Philox")
    require_equal(g, [*key.shape, *counter.shape], [1, 2])
    sizes = vector(shape)
    count = product(sizes)
    groups = (count + 3) // 4
    low = counter[0] + g.astype(g.iota(groups), dtypes.uint64)
    high = counter[1] + g.astype(low < counter[0], dtypes.uint64)
    words = g.reshape(g.stack(_philox(g, low, high, _halves(g, key[0])), 1), [groups * 4])
    return g.reshape(g.astype(words[:count] & 0x7FFFFF, dtypes.float32) * 2.0**-23, sizes)
