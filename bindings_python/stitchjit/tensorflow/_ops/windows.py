"""Convolution and pooling."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from ..._plugins.formulas import part, wide
from ..._plugins.writer import Count, Integer, Operand, Term, Unsupported, Writer, greatest
from .._checks import require, require_all, require_equal, require_range
from .._sizes import vector
from .formulas import adjoint, contender, gradient
from .table import lowers

Shape = Sequence[Integer]

_TIE = 1e-5  # In MaxPool3DGrad, an element this close to the maximum counts as one.


class _Windows:
    """How an op's windows slide over a tensor of a given shape. Our ops take channels first."""

    def __init__(self, g: Writer, shape: Shape, attributes: Mapping[str, Any]) -> None:
        self._g, self._shape, self._attributes = g, shape, attributes
        self._channel = 1 if attributes["data_format"].startswith(b"NC") else len(shape) - 1
        self._axes = [a for a in range(1, len(shape)) if a != self._channel]

    def convolve(self, x: Term, weight: Term, weight_shape: Shape, is_depthwise: bool) -> Term:
        *sizes, inputs, outputs = weight_shape
        if is_depthwise:
            require_equal(self._g, [inputs], [self._shape[self._channel]])
            weight, inputs = self._g.reshape(weight, [*sizes, 1, inputs * outputs]), 1
        weight = self._g.moveaxis(weight, [-1, -2], [0, 1])
        require(self._g, inputs > 0, "its filter has no channels")
        groups = self._shape[self._channel] // inputs
        return self._apply("conv", x, sizes, [weight, None], [groups])

    def pool(self, x: Term, op: str) -> Term:
        sizes = self._spatial("ksize")
        if self._attributes["padding"] == b"EXPLICIT":
            for side in self._sliding(sizes)[2:]:
                for amount, size in zip(side, sizes, strict=True):
                    require_range(self._g, amount, 0, size - 1)
        counts_padding = [False] if op == "average_pool" else []
        return self._apply(op, x, sizes, [sizes], [False, *counts_padding])

    def share_among_maxima(self, x: Operand, pooled: Operand, grad: Operand) -> Term:
        """Each element gets the whole gradient of every window whose maximum it ties."""
        g, sizes = self._g, self._spatial("ksize")
        strides, _, before, _ = self._sliding(sizes)
        shape = list(self._shape)
        for axis, room, stride in zip(self._axes, self._rooms(sizes), strides, strict=True):
            shape[axis] = room // stride + 1
        require_equal(g, [*pooled.shape, *grad.shape], shape * 2)
        # After each spatial axis comes a new one, of the windows that may hold the element.
        elements: Term = x
        maxima: Term = pooled
        shares: Term = wide(grad)
        rows = list(zip(self._axes, sizes, strides, before, strict=True))
        for axis, size, stride, padding in reversed(rows):
            places = g.iota(self._shape[axis])[:, None] + padding
            windows = places // stride - g.iota((size + stride - 1) // stride)
            holds = (windows >= 0) & (windows < shape[axis]) & (places - windows * stride < size)
            later = len(shape) - 1 - axis + sum(a > axis for a in self._axes)
            windows = g.where(holds, windows, 0)
            elements, maxima = g.expand_dims(elements, axis + 1), g.take(maxima, windows, axis)
            shares = g.where(holds[(..., *[None] * later)], g.take(shares, windows, axis), 0)
        ties = g.abs(elements - maxima) < _TIE
        return g.total(g.where(ties, shares, 0), [a + 1 + i for i, a in enumerate(self._axes)])

    def _apply(self, op: str, x: Term, sizes: Shape, first: list[Any], last: list[Any]) -> Term:
        """``first`` and ``last`` are the op's arguments around those that say how windows slide.

        Our ops refuse an axis that no window fits. It is padded to fit one, which is then cut off.
        """
        g, rooms = self._g, self._rooms(sizes)
        strides, dilations, before, after = self._sliding(sizes)
        after = [n + greatest(-room, 0) for n, room in zip(after, rooms, strict=True)]
        x = g.moveaxis(x, [self._channel], [1])
        result = g.call(op, x, *first, strides, dilations, before, after, *last)
        for axis, (room, stride) in enumerate(zip(rooms, strides, strict=True), 2):
            if isinstance(room, Count) or room < 0:
                require(g, room > -2 * stride, "its window is larger than its input")
                result = part(g, result, axis, 0, greatest(room // stride + 1, 0))
        return g.moveaxis(result, [1], [self._channel])

    def _rooms(self, sizes: Shape) -> Shape:
        """By how much each padded axis is longer than a window."""
        rows = zip(self._axes, sizes, *self._sliding(sizes)[1:], strict=True)
        return [
            before + self._shape[axis] + after - (size - 1) * dilation - 1
            for axis, size, dilation, before, after in rows
        ]

    def _spatial(self, name: str) -> list[int]:
        numbers = self._attributes.get(name, [1] * len(self._shape))
        if numbers[0] != 1 or numbers[self._channel] != 1:
            raise Unsupported("it slides over the batch or the channels")
        return [numbers[axis] for axis in self._axes]

    def _sliding(self, sizes: Shape) -> list[Shape]:
        """The strides, the dilations, and the padding before and after."""
        strides, dilations = self._spatial("strides"), self._spatial("dilations")
        if self._attributes["padding"] != b"SAME":
            given = self._attributes.get("explicit_paddings") or [0, 0] * len(self._shape)
            before, after = ([given[2 * a + side] for a in self._axes] for side in (0, 1))
            return [strides, dilations, before, after]
        totals = []
        for axis, size, stride, dilation in zip(self._axes, sizes, strides, dilations, strict=True):
            spare = (self._shape[axis] - 1) % stride if stride > 1 else 0
            totals.append(greatest((size - 1) * dilation - spare, 0))
        return [strides, dilations, [n // 2 for n in totals], [n - n // 2 for n in totals]]


def _convolve(depthwise: bool, g: Writer, x: Operand, weight: Operand, **options: Any) -> Term:
    return _Windows(g, x.shape, options).convolve(x, weight, weight.shape, depthwise)


def _input_grad(
    depthwise: bool, g: Writer, sizes: Operand, weight: Operand, grad: Operand, **options: Any
) -> Term:
    shape = vector(sizes)
    if len(shape) != grad.ndim:
        raise Unsupported("it is given only the spatial sizes")
    windows = _Windows(g, shape, options)
    return adjoint(
        g, lambda x: windows.convolve(x, wide(weight), weight.shape, depthwise), shape, wide(grad)
    )


def _weight_grad(
    depthwise: bool, g: Writer, x: Operand, sizes: Operand, grad: Operand, **options: Any
) -> Term:
    shape, windows = vector(sizes), _Windows(g, x.shape, options)
    return adjoint(g, lambda w: windows.convolve(wide(x), w, shape, depthwise), shape, wide(grad))


for _op, _version in ("Conv2D", ""), ("Conv3D", "V2"), ("DepthwiseConv2dNative", ""):
    _depthwise = _op.startswith("Depthwise")
    lowers(_op)(functools.partial(_convolve, _depthwise))
    lowers(f"{_op}BackpropInput{_version}")(functools.partial(_input_grad, _depthwise))
    lowers(f"{_op}BackpropFilter{_version}")(functools.partial(_weight_grad, _depthwise))


@lowers("MaxPool", "MaxPool3D")
def _max_pool(g: Writer, x: Operand, **options: Any) -> Term:
    return _Windows(g, x.shape, options).pool(contender(g, x), "max_pool")


@lowers("MaxPoolGrad")
def _max_pool_grad(g: Writer, x: Operand, _pooled: Operand, grad: Operand, **options: Any) -> Term:
    """In TensorFlow, a NaN gets the gradient only if it is the first of its window."""
    require_all(g, x > -math.inf, "it meets a NaN or -inf")
    windows = _Windows(g, x.shape, options)
    return gradient(g, lambda y: windows.pool(y, "max_pool"), wide(x), wide(grad))


@lowers("MaxPool3DGrad")
def _max_pool_3d_grad(
    g: Writer, x: Operand, pooled: Operand, grad: Operand, **options: Any
) -> Term:
    return _Windows(g, x.shape, options).share_among_maxima(x, pooled, grad)


@lowers("AvgPool", "AvgPool3D")
def _average_pool(g: Writer, x: Operand, **options: Any) -> Term:
    return _Windows(g, x.shape, options).pool(wide(x), "average_pool")


@lowers("AvgPoolGrad", "AvgPool3DGrad")
def _average_pool_grad(g: Writer, sizes: Operand, grad: Operand, **options: Any) -> Term:
    shape = vector(sizes)
    windows = _Windows(g, shape, options)
    return adjoint(g, lambda x: windows.pool(x, "average_pool"), shape, wide(grad))
