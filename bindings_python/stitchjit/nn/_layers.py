"""Layers. Parameters are float32 by default, with PyTorch's shapes and initial scales."""

from __future__ import annotations

import math
from typing import Literal

from .. import _core, _elementwise, random
from .._base.conversion import asarray
from .._base.dtypes import DTypeLike, float32, result_type
from .._ops.creation import ones, zeros
from .._ops.generated import nn as generated
from .._typing import Array, ArrayLike
from . import _functions as functions
from ._module import Module

__all__ = [
    "GELU", "BatchNorm", "Dropout", "Embedding", "LayerNorm", "LeakyReLU", "Linear",
    "MultiHeadAttention", "RMSNorm", "ReLU", "SiLU", "Sigmoid", "Tanh",
]  # fmt: skip


def _parameter(x: Array) -> Array:
    return asarray(x, requires_grad=True)


class Linear(Module):
    """``x @ weight.T + bias``, with a weight of shape ``[out_features, in_features]``."""

    def __init__(
        self, in_features: int, out_features: int, bias: bool = True, *, dtype: DTypeLike = float32
    ) -> None:
        bound = 1 / math.sqrt(max(in_features, 1))
        self.weight = _parameter(random.uniform(-bound, bound, (out_features, in_features), dtype))
        self.bias = _parameter(random.uniform(-bound, bound, out_features, dtype)) if bias else None

    def forward(self, x: ArrayLike) -> Array:
        return functions.linear(x, self.weight, self.bias)


class Embedding(Module):
    """A learned vector for each integer from 0 up to ``num_embeddings``."""

    def __init__(
        self, num_embeddings: int, embedding_dim: int, *, dtype: DTypeLike = float32
    ) -> None:
        self.weight = _parameter(random.standard_normal((num_embeddings, embedding_dim), dtype))

    def forward(self, indices: ArrayLike) -> Array:
        return generated.embedding(indices, self.weight)


class LayerNorm(Module):
    """Normalises the last axis, with a learned scale and shift."""

    def __init__(
        self, features: int, eps: float = 1e-5, *, bias: bool = True, dtype: DTypeLike = float32
    ) -> None:
        self.weight = _parameter(ones(features, dtype))
        self.bias = _parameter(zeros(features, dtype)) if bias else None
        self.eps = eps

    def forward(self, x: ArrayLike) -> Array:
        return generated.layer_norm(x, self.weight, self.bias, self.eps)


class RMSNorm(Module):
    """Divides the last axis by its root mean square, with a learned scale."""

    def __init__(self, features: int, eps: float = 1e-6, *, dtype: DTypeLike = float32) -> None:
        self.weight = _parameter(ones(features, dtype))
        self.eps = eps

    def forward(self, x: ArrayLike) -> Array:
        return generated.rms_norm(x, self.weight, self.eps)


class BatchNorm(Module):
    """Normalises each feature on axis 1 over all other axes, with a learned scale and shift.

    Training uses the batch's statistics, and keeps running ones for evaluation.
    """

    def __init__(
        self, features: int, eps: float = 1e-5, momentum: float = 0.1, *, dtype: DTypeLike = float32
    ) -> None:
        self.weight = _parameter(ones(features, dtype))
        self.bias = _parameter(zeros(features, dtype))
        self.running_mean = zeros(features, dtype)
        self.running_var = ones(features, dtype)
        self.eps = eps
        self.momentum = momentum

    def forward(self, x: ArrayLike) -> Array:
        x = asarray(x)
        features = self.weight.size
        if x.shape[1:2] != (features,):
            raise ValueError(
                f"BatchNorm: needs {features} features on axis 1, but got shape {x.shape}"
            )
        dtype = result_type(x, self.weight)
        x = x.swapaxes(1, -1).astype(result_type(dtype, float32))
        mean, var = self.running_mean, self.running_var
        if self.training:
            count = x.size // features
            if count < 2:
                raise ValueError("BatchNorm: training needs more than one value of each feature")
            axes = range(x.ndim - 1)
            mean, var = x.mean(axes), x.var(axes)
            self._follow({"running_mean": mean, "running_var": var * (count / (count - 1))})
        scale = _elementwise.rsqrt(var + self.eps) * self.weight
        return ((x - mean) * scale + self.bias).astype(dtype).swapaxes(1, -1)

    def _follow(self, batch: dict[str, Array]) -> None:
        """A batch that fails, as on a bad index, leaves the running statistics as they were."""
        _core.evaluate(batch.values())
        for name, statistic in batch.items():
            running = getattr(self, name)
            step = _core.unless_failed(statistic, running.astype(statistic.dtype)) - running
            running += self.momentum * step


class Dropout(Module):
    """While training, zeroes each element with probability ``p``."""

    def __init__(self, p: float = 0.5) -> None:
        if not 0 <= p <= 1:
            raise ValueError(f"Dropout: p is {p}, but must be from 0 to 1")
        self.p = p

    def forward(self, x: ArrayLike) -> Array:
        return functions.dropout(x, self.p, self.training)


class MultiHeadAttention(Module):
    """Attention with several heads on ``[..., position, features]``, between four projections."""

    def __init__(
        self, features: int, num_heads: int, *, bias: bool = True, dtype: DTypeLike = float32
    ) -> None:
        if num_heads < 1 or features % num_heads:
            raise ValueError(
                f"MultiHeadAttention: {num_heads} heads cannot share {features} features equally"
            )
        self.num_heads = num_heads
        self.q_proj = Linear(features, features, bias, dtype=dtype)
        self.k_proj = Linear(features, features, bias, dtype=dtype)
        self.v_proj = Linear(features, features, bias, dtype=dtype)
        self.out_proj = Linear(features, features, bias, dtype=dtype)

    def forward(
        self,
        query: ArrayLike,
        key: ArrayLike | None = None,
        value: ArrayLike | None = None,
        mask: ArrayLike | None = None,
        *,
        causal: bool = False,
    ) -> Array:
        """The key defaults to the query, and the value to the key.

        ``mask`` is as in :func:`attention`, and broadcasts to ``[..., head, query, key]``.
        """
        key = query if key is None else key
        value = key if value is None else value
        heads = (
            self._split(self.q_proj(query)),
            self._split(self.k_proj(key)),
            self._split(self.v_proj(value)),
        )
        mixed = generated.attention(*heads, mask, causal=causal).swapaxes(-2, -3)
        return self.out_proj.forward(mixed.reshape(*mixed.shape[:-2], math.prod(mixed.shape[-2:])))

    def _split(self, x: Array) -> Array:
        depth = x.shape[-1] // self.num_heads
        return x.reshape(*x.shape[:-1], self.num_heads, depth).swapaxes(-2, -3)


class ReLU(Module):
    """:func:`relu` as a layer."""

    def forward(self, x: ArrayLike) -> Array:
        return generated.relu(x)


class LeakyReLU(Module):
    """:func:`leaky_relu` as a layer."""

    def __init__(self, negative_slope: float = 0.01) -> None:
        self.negative_slope = negative_slope

    def forward(self, x: ArrayLike) -> Array:
        return generated.leaky_relu(x, self.negative_slope)


class GELU(Module):
    """:func:`gelu` as a layer."""

    def __init__(self, approximate: Literal["none", "tanh"] = "none") -> None:
        self.approximate = approximate

    def forward(self, x: ArrayLike) -> Array:
        return functions.gelu(x, self.approximate)


class SiLU(Module):
    """:func:`silu` as a layer."""

    def forward(self, x: ArrayLike) -> Array:
        return generated.silu(x)


class Sigmoid(Module):
    """:func:`sigmoid` as a layer."""

    def forward(self, x: ArrayLike) -> Array:
        return generated.sigmoid(x)


class Tanh(Module):
    """The hyperbolic tangent as a layer."""

    def forward(self, x: ArrayLike) -> Array:
        return _elementwise.tanh(x)
