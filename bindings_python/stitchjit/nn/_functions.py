"""The functions behind layers that do more than call one op."""

from __future__ import annotations

from typing import Literal

from .. import _core, random
from .._base.conversion import as_uncommitted, asarray
from .._typing import Array, ArrayLike

__all__ = ["dropout", "gelu", "linear"]


def gelu(x: ArrayLike, approximate: Literal["none", "tanh"] = "none") -> Array:
    """``x`` times the normal distribution function of ``x``, or its approximation with tanh."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate is {approximate!r}, but must be 'none' or 'tanh'")
    return _core.gelu(x) if approximate == "none" else _core.gelu_tanh(x)


def linear(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None) -> Array:
    """``x @ weight.T + bias``"""
    product = as_uncommitted(x) @ _core.matrix_transpose(weight)
    return product if bias is None else product + bias


def dropout(
    x: ArrayLike,
    p: float = 0.5,
    training: bool = True,
    *,
    generator: random.Generator | None = None,
) -> Array:
    """If ``training``, zero each element with probability ``p``, and scale to keep the mean."""
    if not training or p == 0:
        return asarray(x)
    return _core.dropout(x, p, (generator or random.default_generator)._native)
