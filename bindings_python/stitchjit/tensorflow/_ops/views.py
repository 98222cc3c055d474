"""Views, and the ops that join, split, repeat and pad."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..._base import dtypes
from ..._plugins import formulas
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from ..._runtime.programs import INT64_MAX
from .._checks import axis_of, require, require_equal, require_range
from .._sizes import Sizes, fixed, integers, listed, vector
from .formulas import adjoint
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
        if size is not None:
            require_equal(g, [x.size(axis)], [size])
    return x


@lowers("Reshape")
def _reshape(g: Writer, x: Operand, shape: Operand) -> Term:
    sizes = listed(integers(shape))
    return ranked(g, g.reshape(x, sizes), len(sizes))


@lowers("Transpose")
def _transpose(g: Writer, x: Operand, axes: Operand) -> Term:
    return ranked(g, g.permute_dims(x, vector(axes)), x.ndim)


@lowers("BroadcastTo")
def _broadcast(g: Writer, x: Operand, shape: Operand) -> Term:
    return ranked(g, g.broadcast_to(x, sizes := vector(shape)), len(sizes))


@lowers("ExpandDims")
def _expand_dims(g: Writer, x: Operand, axis: Operand) -> Term:
    require(g, axis.dims in ((), (1,)), "it takes several axes")
    return g.expand_dims(x, *listed(fixed(axis)))


@lowers("Squeeze")
def _squeeze(g: Writer, x: Operand, *, squeeze_dims: Sequence[int]) -> Term:
    if not squeeze_dims and not all(isinstance(size, int) for size in x.dims):
        raise Unsupported("its result's rank depends on sizes that vary")
    ones = squeeze_dims or [axis for axis, size in enumerate(x.dims) if size == 1]
    return g.squeeze(x, ones) if ones else x


@lowers("ReverseV2")
def _reverse(g: Writer, x: Operand, axes: Operand) -> Term:
    along = [axis_of(x, axis) for axis in vector(axes)]
    return g.flip(x, along) if along else x


@lowers("Slice")
def _slice(g: Writer, x: Operand, begin: Operand, sizes: Operand) -> Term:
    starts, lengths = vector(begin), vector(sizes)
    require(g, len(starts) == len(lengths) == x.ndim, "its bounds do not match its rank")
    for start, length, size in zip(starts, lengths, x.shape, strict=True):
        require_range(g, start, 0, size)
        require_range(g, length, -1, size - start)
    # A length of -1 reaches the end.
    stops = [a + n + (n < 0) * (INT64_MAX // 2) for a, n in zip(starts, lengths, strict=True)]
    return g.slice(x, range(x.ndim), starts, stops, None)


@lowers("Split")
def _split(g: Writer, axis: Operand, x: Operand, *, num_split: int) -> list[Term]:
    along = axis_of(x, fixed(axis))
    size = x.size(along)
    require(g, size % num_split < 1, "its axis does not divide evenly")
    return formulas.split(g, x, along, [size // num_split] * num_split)


@lowers("SplitV")
def _split_unevenly(
    g: Writer, x: Operand, sizes: Operand, axis: Operand, *, num_split: int
) -> list[Term]:
    given, along = vector(sizes), axis_of(x, fixed(axis))
    rest = x.size(along) - sum(given)  # One more than a size of -1 stands for.
    lengths = [n + (n < 0) * rest for n in given]
    for n, length in zip(given, lengths, strict=True):
        require_range(g, n, -1)
        require_range(g, length, 0)
    require_equal(g, [len(lengths), sum(lengths)], [num_split, x.size(along)])
    return formulas.split(g, x, along, lengths)


@lowers("Unpack")
def _unpack(g: Writer, x: Operand, *, num: int, axis: int) -> list[Term]:
    require_equal(g, [x.size(axis)], [num])
    return [x[(*[slice(None)] * x.axis(axis), number)] for number in range(num)]


@lowers("Pack")
def _pack(g: Writer, *parts: Operand, axis: int) -> Term:
    return g.stack(parts, axis)


@lowers("ConcatV2")
def _concat(g: Writer, *operands: Operand) -> Term:
    return g.concat(operands[:-1], axis_of(operands[0], fixed(operands[-1])))


@lowers("Tile")
def _tile(g: Writer, x: Operand, counts: Operand) -> Term:
    """A reduction's gradient tiles axes of size 1, which is a view."""
    require(g, x.dtype is not dtypes.uint16, "TensorFlow does not tile uint16")
    require(g, counts.dims == (x.ndim,), "its counts do not match its rank")
    pairs = list(zip(x.dims, integers(counts), strict=True))
    if all(size == 1 or count == 1 for size, count in pairs):
        return g.broadcast_to(
            x, [n if size == 1 else x.size(i) for i, (size, n) in enumerate(pairs)]
        )
    return g.tile(x, integers(counts))


def _sides(amounts: Operand, x: Operand) -> list[list[Integer]]:
    """The amounts of padding before each axis of x, and the amounts after."""
    require(x.writer, amounts.dims == (x.ndim, 2), "its padding does not match its rank")
    sides: list[list[Integer]] = np.array(integers(amounts), object).reshape(-1, 2).T.tolist()
    return sides


@lowers("Pad", "PadV2")
def _pad(g: Writer, x: Operand, amounts: Operand, value: Operand | None = None) -> Term:
    return g.pad(x, *_sides(amounts, x), 0, value)


def _mirrored(
    g: Writer, x: Term, shape: Sequence[Integer], sides: list[list[Integer]], mode: bytes
) -> Term:
    """TensorFlow mirrors an axis only once."""
    for side in sides:
        for amount, size in zip(side, shape, strict=True):
            require_range(g, amount, 0, size - int(mode == b"REFLECT"))
    return g.pad(x, *sides, _MIRRORS[mode], None)


@lowers("MirrorPad")
def _mirror_pad(g: Writer, x: Operand, amounts: Operand, *, mode: bytes) -> Term:
    return _mirrored(g, x, x.shape, _sides(amounts, x), mode)


@lowers("MirrorPadGrad")
def _mirror_pad_grad(g: Writer, grad: Operand, amounts: Operand, *, mode: bytes) -> Term:
    sides = _sides(amounts, grad)
    shape = [n - a - b for n, a, b in zip(grad.shape, *sides, strict=True)]
    return adjoint(g, lambda x: _mirrored(g, x, shape, sides, mode), shape, grad)
