"""The ops of stitchjit.nn that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.conversion import asarray
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._dispatch.delegation import fast_path
from ..._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from .. import slow_paths
from ..arguments import *

__all__: list[str] = [
    "AttentionGradients",
    "AttentionResults",
    "attention",
    "embedding",
    "layer_norm",
    "leaky_relu",
    "log_softmax",
    "relu",
    "rms_norm",
    "scaled_dot_product_attention",
    "scaled_dot_product_attention_backward",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]


class AttentionResults(NamedTuple):
    """The output of attention, and the log-sum-exp of each query's scores."""

    output: Array
    log_sum_exp: Array


class AttentionGradients(NamedTuple):
    """The gradients of attention's operands."""

    query_gradient: Array
    key_gradient: Array
    value_gradient: Array


def relu(x: ArrayLike) -> Array:
    """``max(x, 0)``."""
    return _core.relu(x)


def leaky_relu(x: ArrayLike, negative_slope: float = 0.01) -> Array:
    """``x`` where it is positive, and ``slope * x`` elsewhere."""
    return _core.leaky_relu(x, negative_slope)


def softplus(x: ArrayLike) -> Array:
    """``log(1 + exp(x))``."""
    return _core.softplus(x)


def sigmoid(x: ArrayLike) -> Array:
    """The logistic function, ``1 / (1 + exp(-x))``."""
    return _core.sigmoid(x)


def silu(x: ArrayLike) -> Array:
    """``x * sigmoid(x)``."""
    return _core.silu(x)


def softmax(x: ArrayLike, axis: int = -1) -> Array:
    """``exp(x)``, scaled to sum to 1 along an axis."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, axis: int = -1) -> Array:
    """The logarithm of ``softmax``, without its underflow."""
    return _core.log_softmax(x, axis)


def layer_norm(x: ArrayLike, weight: ArrayLike | None = None, bias: ArrayLike | None = None,
               eps: float = 1e-05) -> Array:
    """Gives the last axis a mean of 0 and a variance of 1, and then scales and shifts it."""
    return _core.layer_norm(x, weight, bias, eps)


def rms_norm(x: ArrayLike, weight: ArrayLike | None = None, eps: float = 1e-06) -> Array:
    """Gives the last axis a mean square of 1, and then scales it."""
    return _core.rms_norm(x, weight, eps)


def embedding(indices: ArrayLike, weight: ArrayLike) -> Array:
    """The rows of ``weight`` that the indices name. A negative index makes the result fail."""
    return _core.embedding(indices, weight)


def attention(query: ArrayLike, key: ArrayLike, value: ArrayLike, mask: ArrayLike | None = None, *,
              causal: bool = False) -> Array:
    """Scaled dot-product attention on [..., position, depth].

    ``mask`` broadcasts to [..., query, key]: bools say which keys are seen, and floats are
    added to the scores. If ``causal``, the queries are the last positions of the keys, and
    see none after their own. A query that sees no key gives zeros.
    """
    return _core.attention(query, key, value, mask, causal)


def scaled_dot_product_attention(query: ArrayLike, key: ArrayLike, value: ArrayLike, *,
                                 scale: ArrayLike | None = None, bias: ArrayLike | None = None,
                                 mask: ArrayLike | None = None, mask_value: ArrayLike | None = None,
                                 causal: Literal["none", "top_left", "bottom_right"] = 'none',
                                 grouped_heads: bool = False,
                                 zero_empty_rows: bool = False) -> AttentionResults:
    """The general form of ``attention``, on [..., m, d], [..., n, d] and [..., n, e].

    The scores, [..., m, n], are multiplied by ``scale``, or else by ``1 / sqrt(d)``. Then
    ``bias`` is added, and where the bools of ``mask`` are false they become ``mask_value``,
    or else -inf. Both broadcast to the scores, and ``scale`` and ``mask_value`` have no axes.
    With ``grouped_heads``, axis -3 holds heads, and adjacent query heads share a head of keys
    and values. A query whose scores are all -inf gives NaN, or zeros if ``zero_empty_rows``.
    The log-sum-exp has at least 32 bits.
    """
    return AttentionResults(*_core.scaled_dot_product_attention(query, key, value, scale, bias, mask, mask_value, position_in(["none", "top_left", "bottom_right"], causal, "scaled_dot_product_attention: causal"), grouped_heads, zero_empty_rows))


def scaled_dot_product_attention_backward(
    gradient: ArrayLike, query: ArrayLike, key: ArrayLike, value: ArrayLike, output: ArrayLike,
    log_sum_exp: ArrayLike, *, scale: ArrayLike | None = None, bias: ArrayLike | None = None,
    causal: Literal["none", "top_left", "bottom_right"] = 'none',
    grouped_heads: bool = False) -> AttentionGradients:
    """The backward pass of ``scaled_dot_product_attention``, from the gradient of its output.

    It computes the weights again from the forward pass's results, so no tape need keep them.
    If the forward pass had a ``mask``, pass it as a ``bias`` of 0 and -inf.
    """
    return AttentionGradients(*_core.scaled_dot_product_attention_backward(gradient, query, key, value, output, log_sum_exp, scale, bias, position_in(["none", "top_left", "bottom_right"], causal, "scaled_dot_product_attention_backward: causal"), grouped_heads))
