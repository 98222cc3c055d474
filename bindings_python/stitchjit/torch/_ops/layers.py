"""Softmax, attention and the norms."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

from ..._base.dtypes import widened
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from .casts import is_on_cpu
from .table import lowers

_TOP_LEFT = 1  # SJ_CAUSAL_TOP_LEFT.


def _along(op: str, g: Writer, x: Operand, axis: int, _widens: bool) -> Term:
    x = x.to(widened(g.result_dtype))
    return g.call(op, x, axis) if x.ndim else g.call(op, x[None], 0)[0]


for _op in "softmax", "log_softmax":
    lowers(f"_{_op}")(functools.partial(_along, _op))


@lowers("_safe_softmax")
def _safe_softmax(g: Writer, x: Operand, axis: int) -> Term:
    """A row of -inf gives zeros."""
    scores, axes = wide(x.to(g.result_dtype)), [x.axis(axis)]
    peak = g.max(scores, axes, True)
    is_empty = g.equal(peak, -math.inf)
    powers = g.exp(scores - g.where(is_empty, 0, peak))
    return powers * g.reciprocal(g.where(is_empty, 1, g.total(powers, axes, True)))


def _attention_options(
    g: Writer, query: Operand, key: Operand, dropout: float, causal: bool, bias: Any, scale: Any
) -> tuple[Term, Any, int, bool]:
    """Our scale, bias, causality and grouping of heads."""
    if dropout or query.ndim != 4:
        raise Unsupported("it has dropout, or no batch")
    dtype, depth = widened(query.dtype), query.size(-1)
    if scale is None:
        scale = depth**-0.5 if isinstance(depth, int) else g.rsqrt(g.cast(depth, dtype))
    return g.cast(scale, dtype), bias, _TOP_LEFT if causal else 0, query.dims[1] != key.dims[1]


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def _attention(g: Writer, query: Operand, key: Operand, value: Operand, *rest: Any) -> list[Term]:
    scale, bias, causal, grouped = _attention_options(g, query, key, *rest)
    options = scale, bias, None, None, causal, grouped, True
    return g.results(2, "scaled_dot_product_attention", query, key, value, *options)


@lowers("_scaled_dot_product_flash_attention_for_cpu_backward")
def _attention_backward(g: Writer, grad: Operand, *rest: Any) -> list[Term]:
    query, key, value, output, log_sum_exp, *given = rest
    operands = grad, query, key, value, output, log_sum_exp
    options = _attention_options(g, query, key, *given)
    return g.results(3, "scaled_dot_product_attention_backward", *operands, *options)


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
