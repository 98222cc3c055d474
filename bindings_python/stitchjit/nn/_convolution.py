"""Convolution and pooling, on ``[batch, channel, spatial...]`` with any number of spatial axes.

Sizes, strides and dilations are one number, or one for each spatial axis. So is padding, where each
may also be a pair (before, after).
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

from .. import _core, random
from .._base.conversion import asarray
from .._base.dtypes import DTypeLike, float32
from .._typing import Array, ArrayLike
from ._module import Module

__all__ = [
    "AveragePool", "Conv", "ConvTranspose", "MaxPool", "average_pool", "conv", "conv_transpose",
    "max_pool",
]  # fmt: skip

PerAxis: TypeAlias = int | Sequence[int]
Padding: TypeAlias = int | Sequence[int | Sequence[int]]


def _each(name: str, given: Any, count: int) -> list[Any]:
    if not isinstance(given, Sequence):
        return [given] * count
    if isinstance(given, str) or len(given) != count:
        raise ValueError(f"{name} is {given!r}, but must be one number or {count}")
    return list(given)


def _sliding(x: Array, stride: PerAxis, dilation: PerAxis, padding: Padding) -> list[list[Any]]:
    """Strides, dilations, and the padding before and after."""
    count = max(x.ndim - 2, 0)
    pairs = [_each("the padding of an axis", p, 2) for p in _each("padding", padding, count)]
    return [
        _each("stride", stride, count),
        _each("dilation", dilation, count),
        [before for before, _ in pairs],
        [after for _, after in pairs],
    ]


def conv(
    x: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Array:
    """Correlate with a weight of ``[output channel, input channel / groups, spatial...]``."""
    x = asarray(x)
    return _core.conv(x, weight, bias, _sliding(x, stride, dilation, padding), groups)


def conv_transpose(
    x: ArrayLike,
    weight: ArrayLike,
    bias: ArrayLike | None = None,
    *,
    stride: PerAxis = 1,
    padding: Padding = 0,
    output_padding: PerAxis = 0,
    dilation: PerAxis = 1,
    groups: int = 1,
) -> Array:
    """The adjoint of :func:`conv`, with ``[input channel, output channel / groups, spatial...]``.

    The padding is cut off the result, and ``output_padding`` less of it at the end.
    """
    x = asarray(x)
    *lists, after = _sliding(x, stride, dilation, padding)
    extra = _each("output_padding", output_padding, len(after))
    after = [a - b for a, b in zip(after, extra, strict=True)]
    return _core.conv_transpose(x, weight, bias, [*lists, after], groups)


def _pooling(
    x: Array, size: PerAxis, stride: PerAxis | None, dilation: PerAxis, padding: Padding
) -> list[list[Any]]:
    sizes = _each("size", size, max(x.ndim - 2, 0))
    return [sizes, *_sliding(x, sizes if stride is None else stride, dilation, padding)]


def max_pool(
    x: ArrayLike,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
) -> Array:
    """The greatest element of each window. The stride is by default the size.

    With ``round_up``, a last window may reach past the padding, if it starts before the input ends.
    """
    x = asarray(x)
    return _core.max_pool(x, _pooling(x, size, stride, dilation, padding), round_up)


def average_pool(
    x: ArrayLike,
    size: PerAxis,
    *,
    stride: PerAxis | None = None,
    padding: Padding = 0,
    dilation: PerAxis = 1,
    round_up: bool = False,
    count_padding: bool = True,
) -> Array:
    """As :func:`max_pool`, but the mean. The padding counts, as zeros, if ``count_padding``."""
    x = asarray(x)
    lists = _pooling(x, size, stride, dilation, padding)
    return _core.average_pool(x, lists, round_up, count_padding)


class _Filters(Module):
    """The weight and the bias of a convolution, transposed or not."""

    _options: dict[str, Any]

    def _initialise(
        self, channels: tuple[int, int], size: Sequence[int], outputs: int | None, dtype: DTypeLike
    ) -> None:
        """``channels`` are in the weight's order. ``outputs`` is the size of the bias, if any."""
        name, groups = type(self).__name__, self._options["groups"]
        if not isinstance(size, Sequence):
            raise TypeError(f"{name}: the size needs a number for each spatial axis, as in (3, 3)")
        if groups < 1 or channels[0] % groups or channels[1] % groups:
            raise ValueError(f"{name}: {groups} groups cannot share {channels} channels equally")
        shape = (channels[0], channels[1] // groups, *size)
        bound = 1 / math.sqrt(max(math.prod(shape[1:]), 1))

        def parameter(shape: Sequence[int]) -> Array:
            return asarray(random.uniform(-bound, bound, shape, dtype), requires_grad=True)

        self.weight = parameter(shape)
        self.bias = None if outputs is None else parameter([outputs])


class Conv(_Filters):
    """:func:`conv` as a layer. ``size`` has a number for each spatial axis."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        size: Sequence[int],
        *,
        stride: PerAxis = 1,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._options = dict(stride=stride, padding=padding, dilation=dilation, groups=groups)
        self._initialise((out_channels, in_channels), size, out_channels if bias else None, dtype)

    def forward(self, x: ArrayLike) -> Array:
        return conv(x, self.weight, self.bias, **self._options)


class ConvTranspose(_Filters):
    """:func:`conv_transpose` as a layer. ``size`` has a number for each spatial axis."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        size: Sequence[int],
        *,
        stride: PerAxis = 1,
        padding: Padding = 0,
        output_padding: PerAxis = 0,
        dilation: PerAxis = 1,
        groups: int = 1,
        bias: bool = True,
        dtype: DTypeLike = float32,
    ) -> None:
        self._options = dict(stride=stride, padding=padding, dilation=dilation, groups=groups)
        self._options["output_padding"] = output_padding
        self._initialise((in_channels, out_channels), size, out_channels if bias else None, dtype)

    def forward(self, x: ArrayLike) -> Array:
        return conv_transpose(x, self.weight, self.bias, **self._options)


class MaxPool(Module):
    """:func:`max_pool` as a layer, with the same options."""

    def __init__(
        self,
        size: PerAxis,
        *,
        stride: PerAxis | None = None,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        round_up: bool = False,
    ) -> None:
        self._size = size
        self._options: dict[str, Any] = dict(
            stride=stride, padding=padding, dilation=dilation, round_up=round_up
        )

    def forward(self, x: ArrayLike) -> Array:
        return max_pool(x, self._size, **self._options)


class AveragePool(Module):
    """:func:`average_pool` as a layer, with the same options."""

    def __init__(
        self,
        size: PerAxis,
        *,
        stride: PerAxis | None = None,
        padding: Padding = 0,
        dilation: PerAxis = 1,
        round_up: bool = False,
        count_padding: bool = True,
    ) -> None:
        self._size = size
        self._options: dict[str, Any] = dict(
            stride=stride,
            padding=padding,
            dilation=dilation,
            round_up=round_up,
            count_padding=count_padding,
        )

    def forward(self, x: ArrayLike) -> Array:
        return average_pool(x, self._size, **self._options)
