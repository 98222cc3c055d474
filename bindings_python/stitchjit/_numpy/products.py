"""More products of arrays."""

from __future__ import annotations

from .. import _core
from .._base.conversion import (
    as_uncommitted,
)
from .._ops.arguments import (
    flatten,
)
from .._typing import Array, ArrayLike
from .views import with_rank

__all__ = ["inner", "kron", "vdot"]


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Contract the last axes of both arrays. Nothing is conjugated."""
    x, y = as_uncommitted(a), as_uncommitted(b)
    if not (x.ndim and y.ndim):
        return x * y
    return x @ y if y.ndim == 1 else _core.tensordot(x, y, ((-1,), (-1,)))


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The dot product of two flattened arrays, the first conjugated."""
    x, y = as_uncommitted(a), as_uncommitted(b)
    x, y = x if x.ndim == 1 else flatten(x), y if y.ndim == 1 else flatten(y)
    return (x.conj() if x.dtype.kind == "c" else x) @ y


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: blocks that are ``b`` times each element of ``a``."""
    x, y = as_uncommitted(a), as_uncommitted(b)
    x, y = with_rank(x, y.ndim), with_rank(y, x.ndim)
    outer = _core.reshape(x, [size for n in x.shape for size in (n, 1)])
    blocks = outer * _core.reshape(y, [size for n in y.shape for size in (1, n)])
    return _core.reshape(blocks, [m * n for m, n in zip(x.shape, y.shape, strict=True)])
