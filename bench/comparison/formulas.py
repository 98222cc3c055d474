"""What the workloads compute, in plain array code. `xp` is any library's namespace."""

import math
from typing import Any

Array = Any
HEADS = 4
ENCODER_HEADS = 12
BETA1, BETA2, EPSILON, WEIGHT_DECAY = 0.9, 0.999, 1e-8, 0.01


def gelu(xp: Any, x: Array) -> Array:
    return 0.5 * x * (1 + xp.erf(x * math.sqrt(0.5)))


def normalise(xp: Any, x: Array, axis: int = -1) -> Array:
    centred = x - xp.mean(x, axis=axis, keepdims=True)
    return centred / xp.sqrt(xp.mean(centred * centred, axis=axis, keepdims=True) + 1e-5)


def softmax(xp: Any, x: Array) -> Array:
    weights = xp.exp(x - xp.max(x, axis=-1, keepdims=True))
    return weights / xp.sum(weights, axis=-1, keepdims=True)


def gated_rms_norm(xp: Any, x: Array, gate: Array, weight: Array) -> Array:
    normal = x / xp.sqrt(xp.mean(x * x, axis=-1, keepdims=True) + 1e-6) * weight
    return normal * (gate / (1 + xp.exp(-gate)))


def label_log_probability(xp: Any, logits: Array, labels: Array) -> Array:
    shifted = logits - xp.max(logits, axis=-1, keepdims=True)
    logs = shifted - xp.log(xp.sum(xp.exp(shifted), axis=-1, keepdims=True))
    return xp.take_along_axis(logs, labels[..., None], axis=-1)[..., 0]


def layer_norm_backward(
    xp: Any, dy: Array, x: Array, mean: Array, rstd: Array, gamma: Array
) -> tuple[Array, ...]:
    normal = (x - mean) * rstd
    scaled = dy * gamma
    shift = xp.mean(scaled, axis=-1, keepdims=True)
    slope = xp.mean(scaled * normal, axis=-1, keepdims=True)
    return (scaled - shift - normal * slope) * rstd, xp.sum(dy * normal, axis=0), xp.sum(dy, axis=0)


def adamw(
    xp: Any, p: Array, m: Array, v: Array, g: Array, rate: Any = 1e-3, step: Any = 1
) -> tuple[Array, ...]:
    m = BETA1 * m + (1 - BETA1) * g
    v = BETA2 * v + (1 - BETA2) * g * g
    spread = xp.sqrt(v * (1 / (1 - BETA2**step))) + EPSILON
    return p * (1 - rate * WEIGHT_DECAY) - rate / (1 - BETA1**step) * m / spread, m, v


def to_planar(xp: Any, image: Array, shift: Array, scale: Array) -> Array:
    return xp.permute_dims(
        (xp.astype(xp.flip(image, axis=-1), shift.dtype) - shift) * scale, (2, 0, 1)
    )


def twenty_ops(xp: Any, a: Array, b: Array) -> Array:
    x = b
    for _ in range(4):
        x = xp.tanh(x * a + b) * 1.5 - a
    return x


def attention(xp: Any, q: Array, k: Array, v: Array, bias: Array = None) -> Array:
    scores = q @ xp.matrix_transpose(k) * q.shape[-1] ** -0.5
    return softmax(xp, scores if bias is None else scores + bias) @ v


def block(xp: Any, x: Array, weights: list[Array], heads: int, bias: Array = None) -> Array:
    """A transformer layer on [batch, position, hidden], with any layers that `xp` offers."""
    norm, attend, activate = getattr(xp, "layers", (normalise, attention, gelu))
    wq, wk, wv, wo, w1, b1, w2, b2, gamma, beta = weights
    batch, length, hidden = x.shape
    normal = norm(xp, x) * gamma + beta
    q, k, v = (
        xp.permute_dims(xp.reshape(normal @ w, (batch, length, heads, -1)), (0, 2, 1, 3))
        for w in (wq, wk, wv)
    )
    mixed = xp.permute_dims(attend(xp, q, k, v, bias), (0, 2, 1, 3))
    x = x + xp.reshape(mixed, (batch, length, hidden)) @ wo
    return x + activate(xp, norm(xp, x) @ w1 + b1) @ w2 + b2


def encoder(xp: Any, x: Array, *weights: Array) -> Array:
    return block(xp, x, list(weights), ENCODER_HEADS)


def _loss(xp: Any, logits: Array, labels: Array) -> Array:
    if hasattr(xp, "cross_entropy"):
        return xp.cross_entropy(logits, labels)
    return -xp.mean(label_log_probability(xp, logits, labels))


def mlp_loss(xp: Any, x: Array, labels: Array, *weights: Array) -> Array:
    w1, b1, w2, b2, w3, b3 = weights
    return _loss(xp, xp.relu(xp.relu(x @ w1 + b1) @ w2 + b2) @ w3 + b3, labels)


def transformer_loss(xp: Any, text: Array, labels: Array, causal: Array, *weights: Array) -> Array:
    tokens, positions, head, *layers = weights
    x = tokens[text] + positions
    for first in range(0, len(layers), 10):
        x = block(xp, x, layers[first : first + 10], HEADS, causal)
    return _loss(xp, x @ head, labels)
