"""Tensor contractions. They run as matrix products, fused with their neighbours."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

from .. import _core
from .._base.axes import to_tuple
from .._base.conversion import as_uncommitted, in_order
from .._base.dtypes import DTypeLike, result_type
from .._dispatch.outputs import store, store_elements, target_of
from .._typing import Array, ArrayLike, Casting, Integers, Order, Output
from .arguments import flatten
from .slow_paths import cast_all

__all__ = ["dot", "einsum", "outer", "tensordot"]


def tensordot(a: ArrayLike, b: ArrayLike, axes: Integers | Sequence[Integers] = 2) -> Array:
    """Contract the last ``axes`` axes of ``a`` with the first of ``b``, or two lists of axes."""
    pair: Any = axes
    if not isinstance(pair, Sequence) and not getattr(pair, "ndim", 0):
        count = operator.index(pair)
        if count < 0:
            raise ValueError(f"tensordot: axes is {count}, but must be at least 0")
        pair = range(-count, 0), range(count)
    first, second = pair
    return _core.tensordot(a, b, (to_tuple(first), to_tuple(second)))


def dot(a: ArrayLike, b: ArrayLike, out: Output = None) -> Array:
    """Contract the last axis of ``a`` with the second-last axis of ``b``, or its only axis."""
    a, b = as_uncommitted(a), as_uncommitted(b)
    if a.ndim == 0 or b.ndim == 0:
        result = a * b
    else:
        result = a @ b if b.ndim <= 2 else tensordot(a, b, (-1, -2))
    return result if out is None else store("dot", result, out, "no")


def outer(a: ArrayLike, b: ArrayLike, out: Output = None) -> Array:
    """The product of each element of ``a`` with each of ``b``, as a matrix."""
    a, b = as_uncommitted(a), as_uncommitted(b)
    result = _core.reshape(a, (a.size, 1)) * (b if b.ndim == 1 else flatten(b))
    return result if out is None else store_elements("outer", result, out, True, "same_kind")


def _letters(labels: Any) -> str:
    """Subscripts that are given as numbers. Implicit results order the letters as the numbers."""

    def letter(label: Any) -> str:
        if not 0 <= (number := operator.index(label)) < 52:
            raise ValueError(f"einsum: a subscript is {number}, but must be from 0 to 51")
        return chr(ord("A") + number if number < 26 else ord("a") + number - 26)

    return "".join("..." if label is ... else letter(label) for label in labels)


def einsum(
    subscripts: str | ArrayLike,
    /,
    *operands: Any,
    out: Output = None,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    casting: Casting = "safe",
    optimize: object = True,
) -> Array:
    """A sum of products in Einstein notation, such as "bij,bjk->bik" or "...ii".

    In place of the text, each operand may be followed by a list of numbers, as in NumPy. Of several
    operands, the pair with the smallest product is always contracted first.
    """
    if not isinstance(subscripts, str):
        result = f"->{_letters(operands[-1])}" if len(operands) % 2 == 0 and operands else ""
        labels = operands[: len(operands) - bool(result) : 2]
        operands = (subscripts, *operands[1::2])[: len(labels)]
        subscripts = ",".join(map(_letters, labels)) + result
    if out is None and dtype is None and order == "K":
        return _core.einsum(subscripts, operands)
    if dtype is None and (target := target_of("einsum", out)) is not None:
        dtype = result_type(*map(as_uncommitted, operands), target)
    found = _core.einsum(subscripts, cast_all("einsum", operands, dtype, casting))
    return store("einsum", in_order(found, order), out, casting)
