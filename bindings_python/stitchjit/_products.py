"""Sums of products. They run as matrix products, fused with their neighbours."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _core
from ._conversion import as_following
from ._manipulation import flatten, to_tuple
from ._typing import ArrayLike, Integers

if TYPE_CHECKING:
    from ._array import Array

__all__ = ["dot", "einsum", "outer", "tensordot", "vecdot"]


def einsum(subscripts: str, /, *operands: ArrayLike, optimize: object = True) -> Array:
    """A contraction in NumPy's notation: ``einsum("bij,bjk->bik", a, b)``.

    The cheapest pair of operands always goes first, whatever ``optimize`` is.
    """
    return _core.einsum(subscripts, operands)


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


def vecdot(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The sum of ``conj(x1) * x2`` along an axis. The others broadcast."""
    return _core.vecdot(x1, x2, axis)


def dot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Contract the last axis of ``a`` with the last but one of ``b``, or with its only one."""
    a, b = as_following(a), as_following(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    return a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2))


def outer(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The product of each element of ``a`` with each of ``b``, as a matrix."""
    return flatten(as_following(a))[:, None] * flatten(as_following(b))
