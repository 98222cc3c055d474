"""Compositions that several lowerings use."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import tensorflow as tf

from ..._base.dtypes import DType
from ..._plugins.writer import Integer, Operand, Term, Writer
from .._checks import require, require_equal, require_one_shape


class Number(Operand):
    """A constant with no axes. As a scalar, it is a kernel argument and needs no load."""

    def __init__(self, g: Writer, value: float, dtype: DType) -> None:
        super().__init__(g.cast(value, dtype), dtype, ())
        self.value = value


class Sparse(Operand):
    """Zeros, except in a few rows, as the gradient of x[i] is. ``add_to`` touches only those.

    So a loop that sums such gradients takes linear time.
    """

    def __init__(self, dense: Operand, add_to: Callable[[Term], Term]) -> None:
        super().__init__(dense, dense.dtype, dense.dims)
        self.add_to = add_to


def add_all(g: Writer, first: Operand, *others: Operand) -> Operand:
    require_one_shape(g, first, *others)
    total: Term
    total, *rest = sorted([first, *others], key=lambda x: isinstance(x, Sparse))
    for x in rest:
        total = x.add_to(total) if isinstance(x, Sparse) else total + x
    return Operand(total, first.dtype, first.dims)


def contender(g: Writer, x: Operand, *, for_maximum: bool = True) -> Operand:
    """x as TensorFlow's search for an extreme sees it, in argmax, argmin and max pooling.

    The search starts from the furthest finite number, and moves on only to a better one. So a NaN
    or an infinity at that end counts as that number.
    """
    if x.dtype.kind != "f":
        return x
    most = float(tf.as_dtype(x.dtype.name).max)
    kept = g.where(x > -most, x, -most) if for_maximum else g.where(x < most, x, most)
    return Operand(kept, x.dtype, x.dims)


def gradient(g: Writer, function: Callable[[Term], Term], x: Term, grad: Operand) -> Term:
    """The gradient of x, given ``grad``, the gradient of the result. Its shape is checked."""
    require(g, grad.dtype.kind == "f", "it is a gradient of integers")

    def checked(leaf: Term) -> Term:
        y = function(leaf)
        require_equal(g, [g.count("size", y, axis) for axis in range(grad.ndim)], grad.shape)
        return y

    return g.pullback(checked, [x], grad)[0]


def adjoint(
    g: Writer, linear: Callable[[Term], Term], shape: Sequence[Integer], grad: Operand
) -> Term:
    """As :func:`gradient`, for a linear function, which needs only the shape of its operand."""
    return gradient(g, linear, g.filled(shape, 0, grad.dtype), grad)
