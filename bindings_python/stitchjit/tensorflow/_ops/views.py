"""Views, and the ops that join, split, repeat and pad."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..._plugins import formulas
from ..._plugins.terms import Integer, Operand, Term, Unsupported
from ..._plugins.writer import Writer
from ..._programs import MOST
from .._sizes import Sizes, fixed, integers, listed, strided_key
from .table import lowers, ranked

_MIRRORS = {b"REFLECT": 2, b"SYMMETRIC": 3}  # As in the C interface.


@lowers("Shape")
def _shape(g: Writer, x: Operand) -> Sizes:
    return Sizes(g, x.shape, g.result_dtype)


@lowers("EnsureShape")
def _ensure_shape(g: Writer, x: Operand, *, shape: Sequence[int | None] | None) -> Term:
    if shape is not None and len(shape) != x.ndim:
        raise Unsupported("its ranks differ")
    for axis, size in enumerate(shape or ()):
        if size is not None and x.dims[axis] != size:
            is_right = g.count("size_equal", x.size(axis), size)
            g.results(0, "require", is_right, f"axis {axis} needs size {size}")
    return x


@lowers("Reshape")
def _reshape(g: Writer, x: Operand, shape: Operand) -> Term:
    sizes = listed(integers(shape))
    return ranked(g, g.reshape(x, sizes), len(sizes))


@lowers("Transpose")
def _transpose(g: Writer, x: Operand, axes: Operand) -> Term:
    return ranked(g, g.permute_dims(x, integers(axes)), x.ndim)


@lowers("BroadcastTo")
def _broadcast(g: Writer, x: Operand, shape: Operand) -> Term:
    return ranked(g, g.broadcast_to(x, sizes := integers(shape)), len(sizes))


@lowers("ExpandDims")
def _expand_dims(g: Writer, x: Operand, axis: Operand) -> Term:
    return g.expand_dims(x, *listed(fixed(axis)))


@lowers("Squeeze")
def _squeeze(g: Writer, x: Operand, *, squeeze_dims: Sequence[int]) -> Term:
    if not squeeze_dims and not all(isinstance(size, int) for size in x.dims):
        raise Unsupported("its result's rank depends on sizes that vary")
    ones = squeeze_dims or [axis for axis, size in enumerate(x.dims) if size == 1]
    return g.squeeze(x, ones) if ones else x


@lowers("ReverseV2")
def _reverse(g: Writer, x: Operand, axes: Operand) -> Term:
    return g.flip(x, fixed(axes)) if fixed(axes) else x


@lowers("StridedSlice")
def _strided_slice(
    g: Writer, x: Term, begin: Operand, end: Operand, steps: Operand, **masks: Any
) -> Term:
    return x[strided_key(integers(begin), integers(end), fixed(steps), masks)]


@lowers("StridedSliceGrad")
def _strided_slice_grad(g: Writer, shape: Operand, *rest: Operand, **masks: Any) -> Term:
    *bounds, grad = rest
    zeros = g.filled(integers(shape), 0, grad.dtype)
    return g.pullback(lambda x: _strided_slice(g, x, *bounds, **masks), [zeros], grad)[0]


@lowers("Slice")
def _slice(g: Writer, x: Operand, begin: Operand, sizes: Operand) -> Term:
    starts = integers(begin)
    # A size of -1 reaches the end.
    stops = [a + n + (n < 0) * (MOST // 2) for a, n in zip(starts, integers(sizes), strict=True)]
    return g.slice(x, range(x.ndim), starts, stops, None)


@lowers("Split")
def _split(g: Writer, axis: Operand, x: Operand, *, num_split: int) -> list[Term]:
    size = x.size(fixed(axis))
    g.results(0, "require", size % num_split < 1, f"the axis does not divide into {num_split}")
    return formulas.split(g, x, fixed(axis), [size // num_split] * num_split)


@lowers("SplitV")
def _split_unevenly(g: Writer, x: Operand, sizes: Operand, axis: Operand) -> list[Term]:
    given: list[Integer] = integers(sizes)
    rest = x.size(fixed(axis)) - sum(given)  # One more than a size of -1 stands for.
    return formulas.split(g, x, fixed(axis), [n + (n < 0) * rest for n in given])


@lowers("Unpack")
def _unpack(g: Writer, x: Operand, *, num: int, axis: int) -> list[Term]:
    return [x[(*[slice(None)] * x.axis(axis), number)] for number in range(num)]


@lowers("Pack")
def _pack(g: Writer, *parts: Operand, axis: int) -> Term:
    return g.stack(parts, axis)


@lowers("ConcatV2")
def _concat(g: Writer, *operands: Operand) -> Term:
    return g.concat(operands[:-1], fixed(operands[-1]))


@lowers("Tile")
def _tile(g: Writer, x: Operand, counts: Operand) -> Term:
    """A reduction's gradient tiles axes of size 1, which is a view."""
    pairs = list(zip(x.dims, integers(counts), strict=True))
    if all(size == 1 or count == 1 for size, count in pairs):
        return g.broadcast_to(
            x, [n if size == 1 else x.size(i) for i, (size, n) in enumerate(pairs)]
        )
    return g.tile(x, integers(counts))


def _sides(amounts: Operand) -> list[list[Integer]]:
    sides: list[list[Integer]] = np.array(integers(amounts), object).reshape(-1, 2).T.tolist()
    return sides


@lowers("Pad", "PadV2")
def _pad(g: Writer, x: Operand, amounts: Operand, value: Operand | None = None) -> Term:
    return g.pad(x, *_sides(amounts), 0, value)


@lowers("MirrorPad")
def _mirror_pad(g: Writer, x: Term, amounts: Operand, *, mode: bytes) -> Term:
    return g.pad(x, *_sides(amounts), _MIRRORS[mode], None)


@lowers("MirrorPadGrad")
def _mirror_pad_grad(g: Writer, grad: Operand, amounts: Operand, *, mode: bytes) -> Term:
    shape = [n - a - b for n, a, b in zip(grad.shape, *_sides(amounts), strict=True)]
    zeros = g.filled(shape, 0, grad.dtype)
    return g.pullback(lambda x: _mirror_pad(g, x, amounts, mode=mode), [zeros], grad)[0]
