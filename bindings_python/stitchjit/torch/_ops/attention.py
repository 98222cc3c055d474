"""The attention that PyTorch chooses on a CPU, as matmuls and a softmax that we stitch."""

from __future__ import annotations

import math
from typing import Any

from ..._base.dtypes import widened
from ..._plugins.formulas import wide
from ..._plugins.writer import Operand, Term, Unsupported, Writer
from .layers import safe_exponentials
from .table import lowers


class _Attention:
    """On [batch, head, position, depth]. Several heads of queries may share one of keys."""

    def __init__(
        self,
        g: Writer,
        query: Operand,
        key: Operand,
        dropout: float,
        causal: bool,
        mask: Operand | None,
        scale: Any,
    ) -> None:
        if dropout or query.ndim != 4:
            raise Unsupported("it has dropout, or no batch")
        self._g = g
        self._heads, self._shares = query.size(1), query.dims[1] != key.dims[1]
        dtype = widened(query.dtype)
        if scale is None:
            depth = query.size(-1)
            scale = depth**-0.5 if isinstance(depth, int) else g.rsqrt(g.cast(depth, dtype))
        self.scale = g.cast(scale, dtype)
        self.scores = (wide(query) @ self.spread(key).mT) * self.scale
        if causal:
            is_seen = g.iota(query.size(2))[:, None] >= g.iota(key.size(2))
            self.scores = g.where(is_seen, self.scores, -math.inf)
        if mask is not None:
            self.scores = self.scores + mask.to(dtype)

    def spread(self, x: Operand) -> Term:
        """Keys or values, for each head of the queries."""
        if not self._shares:
            return wide(x)
        batch, heads, *rest = x.shape
        copies = self._g.broadcast_to(
            wide(x)[:, :, None], [batch, heads, self._heads // heads, *rest]
        )
        return self._g.reshape(copies, [batch, self._heads, *rest])

    def gathered(self, grad: Term, x: Operand) -> Term:
        """The adjoint of :meth:`spread`: a sum over the heads that share one of ``x``."""
        if not self._shares:
            return grad
        batch, heads, *rest = x.shape
        return self._g.total(
            self._g.reshape(grad, [batch, heads, self._heads // heads, *rest]), [2]
        )


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def _forward(g: Writer, query: Operand, key: Operand, value: Operand, *options: Any) -> list[Term]:
    attention = _Attention(g, query, key, *options)
    weights, shift, total = safe_exponentials(g, attention.scores, -1)
    mixed = (weights * g.reciprocal(total)) @ attention.spread(value)
    return [mixed, g.squeeze(shift + g.log(total), [-1])]


@lowers("_scaled_dot_product_flash_attention_for_cpu_backward")
def _backward(
    g: Writer,
    grad: Operand,
    query: Operand,
    key: Operand,
    value: Operand,
    mixed: Operand,
    log_total: Operand,
    *options: Any,
) -> list[Term]:
    attention = _Attention(g, query, key, *options)
    grad = wide(grad)
    weights = g.exp(attention.scores - log_total[..., None])
    level = g.total(grad * wide(mixed), [-1], True)
    by_score = weights * (grad @ attention.spread(value).mT - level) * attention.scale
    return [
        by_score @ attention.spread(key),
        attention.gathered(by_score.mT @ wide(query), key),
        attention.gathered(weights.mT @ grad, value),
    ]
