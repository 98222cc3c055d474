"""Convolution and pooling."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..._base import dtypes
from ..._base.dtypes import widened
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer, product
from ..._runtime.programs import INT64_MAX
from .table import lowers

Numbers = Sequence[Integer]


def _each(numbers: Numbers | int, count: int) -> list[Any]:
    """A list of ``count`` numbers. A single number is repeated."""
    given = [numbers] if isinstance(numbers, int) else list(numbers)
    return given * count if len(given) == 1 else given


@lowers("convolution")
def _convolution(
    g: Writer,
    x: Operand,
    weight: Term,
    bias: Term | None,
    strides: Numbers,
    padding: Numbers,
    dilations: Numbers,
    transposed: bool,
    extra: Numbers,
    groups: Integer,
) -> Term:
    count = x.ndim - 2
    before = after = _each(padding, count)
    if transposed:
        after = [pad - more for pad, more in zip(before, _each(extra, count), strict=True)]
    sliding = _each(strides, count), _each(dilations, count), before, after
    return g.call("conv_transpose" if transposed else "conv", x, weight, bias, *sliding, groups)


@lowers("convolution_backward")
def _convolution_backward(
    g: Writer, grad: Operand, x: Operand, weight: Operand, _bias_shape: Any, *rest: Any
) -> list[Term]:
    def convolve(x: Operand, weight: Term) -> Term:
        return _convolution(g, x, weight, None, *rest[:-1])

    by_bias = g.total(wide(grad), [0, *range(2, grad.ndim)])
    return [*g.pullback(convolve, [wide(x), wide(weight)], wide(grad)), by_bias]


def _pooled(g: Writer, op: str, count: int, x: Operand, *options: Any) -> Term:
    has_batch = x.ndim == count + 2
    return g.call(op, x, *options) if has_batch else g.call(op, x[None], *options)[0]


def _average_pool(
    count: int,
    g: Writer,
    x: Operand,
    sizes: Numbers,
    strides: Numbers,
    padding: Numbers,
    round_up: bool,
    count_padding: bool,
    divisor: int | None,
) -> Term:
    if x.dtype.kind != "f":
        raise Unsupported("it averages integers")
    if divisor is not None and round_up:
        raise Unsupported("it has both ceil_mode and a divisor")
    sizes, padding = _each(sizes, count), _each(padding, count)
    sliding = sizes, _each(strides or sizes, count), None, padding, padding, round_up
    mean = _pooled(
        g, "average_pool", count, wide(x), *sliding, count_padding or divisor is not None
    )
    return mean if divisor is None else mean * product(sizes) / divisor


def _average_pool_backward(count: int, g: Writer, grad: Operand, x: Operand, *options: Any) -> Term:
    return g.pullback(lambda y: _average_pool(count, g, y, *options), [wide(x)], wide(grad))[0]


@lowers("_adaptive_avg_pool2d", "_adaptive_avg_pool3d")
def _adaptive_average_pool(g: Writer, x: Operand, counts: Numbers) -> Term:
    """One axis at a time."""
    if 0 in counts or x.dtype.kind != "f":
        raise Unsupported("it averages integers, or has no windows")
    y: Term = wide(x)
    shape = x.shape
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        length, spare = shape[axis], [None] * (x.ndim - axis - 1)
        shape[axis] = count
        if isinstance(length, int) and isinstance(count, int) and length % count == 0:
            windows = g.reshape(y, [*shape[: axis + 1], length // count, *shape[axis + 1 :]])
            y = g.mean(windows, [axis + 1], False)
            continue
        numbers = g.iota(count)
        starts, stops = numbers * length // count, ((numbers + 1) * length + (count - 1)) // count
        places = starts[:, None] + g.iota(length // count + 2)
        taken = g.take(y, g.minimum(places, length - 1), axis)
        sums = g.total(g.where((places < stops[:, None])[(..., *spare)], taken, 0), [axis + 1])
        y = sums / g.cast(stops - starts, widened(x.dtype))[(..., *spare)]
    return y


def _adaptive_average_pool_backward(count: int, g: Writer, grad: Operand, x: Operand) -> Term:
    counts = grad.shape[-count:]
    return g.pullback(lambda y: _adaptive_average_pool(g, y, counts), [wide(x)], wide(grad))[0]


def _max_pool(
    count: int,
    g: Writer,
    x: Operand,
    sizes: Numbers,
    strides: Numbers,
    padding: Numbers,
    dilations: Numbers,
    round_up: bool,
) -> tuple[Term, Term]:
    """The maxima, and the flat spatial position of each window's first maximum or last NaN."""
    sizes, padding, dilations = (_each(n, count) for n in (sizes, padding, dilations))
    strides = _each(strides or sizes, count)
    first = x.ndim - count
    for length, pad, gap in zip(x.dims[first:], padding, dilations, strict=True):
        if pad and gap > (length if isinstance(length, int) else 2):  # Dynamo fixes a 1.
            raise Unsupported("a window may hold nothing but padding")
    best = _pooled(g, "max_pool", count, x, sizes, strides, dilations, padding, padding, round_up)

    # The windows are [..., (window, position)..., channel].
    windows, peaks = (g.moveaxis(y, [first - 1], [-1]) for y in (x, best))
    flat, exists = g.cast(0, dtypes.int64), g.cast(True, dtypes.bool)
    for number in range(count):
        length, axis = x.size(first + number), first - 1 + 2 * number
        starts = g.iota(g.count("size", best, first + number)) * strides[number] - padding[number]
        places = starts[:, None] + g.iota(sizes[number]) * dilations[number]
        windows = g.take(windows, g.clip(places, 0, length - 1), axis)
        peaks = g.expand_dims(peaks, axis + 1)
        flat = flat[..., None, None] * length + places
        exists = exists[..., None, None] & (places >= 0) & (places < length)
    # The complement of a NaN's place is negative, and least for the last.
    ranks = g.where(g.equal(windows, peaks), flat[..., None], INT64_MAX)
    ranks = g.where(g.isnan(windows), g.bitwise_invert(flat)[..., None], ranks)
    positions = range(first, first + 2 * count, 2)
    found = g.min(g.where(exists[..., None], ranks, INT64_MAX), positions, False)
    return best, g.moveaxis(g.maximum(found, g.bitwise_invert(found)), [-1], [first - 1])


def _max_pool_backward(count: int, g: Writer, grad: Operand, x: Operand, *rest: Any) -> Term:
    def flat(y: Operand) -> Term:
        return g.reshape(y, [*y.shape[:-count], product(y.shape[-count:])])

    zeros = g.zeros_like(flat(wide(x)))
    return g.reshape(g.add_along_axis(zeros, flat(rest[-1]), flat(wide(grad)), -1), x.shape)


_BY_RANK: dict[str, Callable[..., Any]] = {
    "avg_pool{}d": _average_pool,
    "avg_pool{}d_backward": _average_pool_backward,
    "_adaptive_avg_pool{}d_backward": _adaptive_average_pool_backward,
    "max_pool{}d_with_indices": _max_pool,
    "max_pool{}d_with_indices_backward": _max_pool_backward,
}
for _name, _lowering in _BY_RANK.items():
    for _count in 2, 3:
        lowers(_name.format(_count))(functools.partial(_lowering, _count))
