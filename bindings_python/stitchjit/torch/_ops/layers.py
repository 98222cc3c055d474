"""Softmax and the norms."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..._base.dtypes import widened
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Writer
from .casts import is_on_cpu
from .table import lowers


def _along(g: Writer, op: str, x: Operand, axis: int) -> Term:
    x = x.to(widened(g.result_dtype))
    return g.call(op, x, axis) if x.ndim else g.call(op, x[None], 0)[0]


@lowers("_softmax")
def _softmax(g: Writer, x: Operand, axis: int, _widens: bool) -> Term:
    return _along(g, "softmax", x, axis)


@lowers("_log_softmax")
def _log_softmax(g: Writer, x: Operand, axis: int, _widens: bool) -> Term:
    return _along(g, "log_softmax", x, axis)


def safe_exponentials(g: Writer, scores: Term, axis: int) -> tuple[Term, Term, Term]:
    """Those of a softmax, their shift and their sum. A line of -inf has zeros, 0 and 1."""
    peak = g.max(scores, [axis], True)
    is_hidden = g.equal(peak, -math.inf)
    shift = g.where(is_hidden, 0, peak)
    weights = g.exp(scores - shift)
    return weights, shift, g.where(is_hidden, 1, g.total(weights, [axis], True))


@lowers("_safe_softmax")
def _safe_softmax(g: Writer, x: Operand, axis: int) -> Term:
    weights, _, total = safe_exponentials(g, wide(x.to(g.result_dtype)), x.axis(axis))
    return weights * g.reciprocal(total)


def _standardised(
    g: Writer, x: Term, axes: Sequence[int], epsilon: float
) -> tuple[Term, Term, Term]:
    """The standardised ``x``, its mean, and the inverse of its standard deviation."""
    mean = g.mean(x, axes, True)
    centred = x - mean
    scale = g.rsqrt(g.mean(centred * centred, axes, True) + epsilon)
    return centred * scale, mean, scale


def _affine(
    g: Writer, x: Term, weight: Operand | None, bias: Operand | None, spare: int = 0
) -> Term:
    """``x * weight + bias``, where the weight and the bias gain ``spare`` trailing axes."""
    for op, given in ("multiply", weight), ("add", bias):
        if given is not None:
            x = g.call(op, x, given.to(widened(g.result_dtype))[(..., *[None] * spare)])
    return x


@lowers("native_layer_norm")
def _layer_norm(
    g: Writer, x: Operand, shape: Sequence[Integer], weight: Any, bias: Any, epsilon: float
) -> list[Term]:
    unit, mean, scale = _standardised(g, wide(x), range(-len(shape), 0), epsilon)
    return [_affine(g, unit, weight, bias), mean, scale]


@lowers("native_group_norm")
def _group_norm(
    g: Writer,
    x: Operand,
    weight: Any,
    bias: Any,
    batch: Integer,
    channels: Integer,
    area: Integer,
    groups: int,
    epsilon: float,
) -> list[Term]:
    grouped = g.reshape(wide(x), [batch, groups, channels // groups, area])
    unit, *statistics = _standardised(g, grouped, [2, 3], epsilon)
    result = _affine(g, g.reshape(unit, x.shape), weight, bias, x.ndim - 2)
    return [result, *(g.squeeze(s, [2, 3]) for s in statistics)]


@lowers("_native_batch_norm_legit_no_training")
def _batch_norm(
    g: Writer,
    x: Operand,
    weight: Any,
    bias: Any,
    mean: Operand,
    variance: Operand,
    _momentum: float,
    epsilon: float,
) -> list[Term]:
    by_channel = (..., *[None] * (x.ndim - 2))
    inverse = g.rsqrt(wide(variance) + epsilon)
    scale = _affine(g, inverse, weight, None)
    scaled = (wide(x) - wide(mean)[by_channel]) * scale[by_channel]
    saved = [g.filled([0], 0, x.dtype)] * 2 if is_on_cpu(g) else [mean, inverse]
    return [_affine(g, scaled, None, bias, x.ndim - 2), *saved]
