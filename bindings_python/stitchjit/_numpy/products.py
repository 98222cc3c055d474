"""More products of arrays."""

from __future__ import annotations

from .. import _core
from .._base.conversion import (
    as_uncommitted,
)
from .._ops.arguments import (
    flatten,
)
from .._ops.generated.top import moveaxis
from .._typing import Array, ArrayLike
from .views import with_rank

__all__ = ["cross", "inner", "kron", "vdot"]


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


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """Cross products of vectors. One of two elements lies in a plane, and two such give a number.

    The vectors lie along ``axisa``, ``axisb`` and, in the result, ``axisc``. ``axis`` sets all.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    x, y = _along_last(a, axisa), _along_last(b, axisb)
    if x.shape[-1] == y.shape[-1] == 2:
        return x[..., 0] * y[..., 1] - x[..., 1] * y[..., 0]
    product = _core.cross(_in_space(x), _in_space(y), -1)
    return product if axisc == -1 else moveaxis(product, -1, axisc)


def _along_last(vectors: ArrayLike, axis: int) -> Array:
    x = as_uncommitted(vectors)
    if not x.ndim:
        raise ValueError("cross: At least one array has zero dimension")
    return x if axis == -1 else moveaxis(x, axis, -1)


def _in_space(x: Array) -> Array:
    return _core.concat([x, _core.zeros_like(x[..., :1])], -1) if x.shape[-1] == 2 else x
