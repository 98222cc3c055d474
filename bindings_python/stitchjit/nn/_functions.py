"""The functions behind layers that do more than call one op."""

from __future__ import annotations

from typing import Literal

from .. import _core, random
from .._base.conversion import as_uncommitted, asarray
from .._ops.arguments import flatten, position_in
from .._ops.creation import arange, full
from .._typing import Array, ArrayLike

__all__ = ["dropout", "embedding_bag", "gelu", "linear"]


def gelu(x: ArrayLike, approximate: Literal["none", "tanh"] = "none") -> Array:
    """``x`` times the normal distribution function of ``x``, or its approximation with tanh."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu: approximate is {approximate!r}, but must be 'none' or 'tanh'")
    return _core.gelu(x) if approximate == "none" else _core.gelu_tanh(x)


def linear(x: ArrayLike, weight: ArrayLike, bias: ArrayLike | None = None) -> Array:
    """``x @ weight.T + bias``"""
    product = as_uncommitted(x) @ _core.matrix_transpose(weight)
    return product if bias is None else product + bias


def embedding_bag(
    indices: ArrayLike,
    weight: ArrayLike,
    offsets: ArrayLike | None = None,
    *,
    mode: Literal["sum", "mean", "max"] = "mean",
    per_sample_weights: ArrayLike | None = None,
    include_last_offset: bool = False,
) -> Array:
    """For each bag of indices, reduce the rows of ``weight`` that they name. An empty bag gives 0.

    The bags are the rows of a matrix of indices, or the parts of a vector that begin at
    ``offsets``. With ``include_last_offset``, a last offset gives the vector's length. Each row is
    first multiplied by its index's element of ``per_sample_weights``.
    """
    op = (0, 4, 2)[position_in(("sum", "mean", "max"), mode, "embedding_bag: mode")]
    table, indices = asarray(weight), as_uncommitted(indices)
    scales = None if per_sample_weights is None else as_uncommitted(per_sample_weights)
    if indices.ndim != (2 if offsets is None else 1):
        raise ValueError(
            "embedding_bag: needs a matrix of indices, or a vector and offsets, "
            f"but the indices have shape {indices.shape}"
        )
    if scales is not None and scales.shape != indices.shape:
        raise ValueError(
            f"embedding_bag: per_sample_weights has shape {scales.shape}, not {indices.shape}"
        )
    if offsets is None:
        offsets = arange(indices.shape[0] + 1, device=table.device) * indices.shape[1]
        indices, scales = flatten(indices), None if scales is None else flatten(scales)
    elif not include_last_offset:
        starts = as_uncommitted(offsets)
        offsets = _core.concat(
            [starts, full(1, indices.size, starts.dtype, device=table.device)], 0
        )
    return _core.embedding_bag(table, indices, offsets, scales, op)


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
