"""Tensor contractions. They run as matrix products, fused with their neighbours."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._base.axes import to_tuple
from .._base.conversion import as_uncommitted
from .._dispatch.outputs import store, store_elements
from .._typing import Array, ArrayLike, Integers, Output
from .arguments import flatten

__all__ = ["dot", "outer", "tensordot"]


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: Integers | Sequence[Integers] = 2) -> Array:
    """Contract the last ``axes`` axes of ``x1`` with the first of ``x2``, or two lists of axes."""
    pair: Any = axes
    if not isinstance(pair, Sequence) and not getattr(pair, "ndim", 0):
        count = operator.index(pair)
        if count < 0:
            raise ValueError(f"tensordot: axes is {count}, but must be at least 0")
        pair = range(-count, 0), range(count)
    first, second = pair
    return _core.tensordot(x1, x2, (to_tuple(first), to_tuple(second)))


def dot(a: ArrayLike, b: ArrayLike, /, out: Output = None) -> Array:
    """Contract the last axis of ``a`` with the second-last axis of ``b``, or its only axis."""
    a, b = as_uncommitted(a), as_uncommitted(b)
    if a.ndim == 0 or b.ndim == 0:
        result = a * b
    else:
        result = a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2))
    return result if out is None else store("dot", result, out, "no")


def outer(a: ArrayLike, b: ArrayLike, /, out: Output = None) -> Array:
    """The product of each element of ``a`` with each of ``b``, as a matrix."""
    a, b = as_uncommitted(a), as_uncommitted(b)
    result = _core.reshape(a, (a.size, 1)) * (b if b.ndim == 1 else flatten(b))
    return result if out is None else store_elements("outer", result, out, True, "same_kind")
