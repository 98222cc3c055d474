"""The ops of stitchjit that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.conversion import asarray
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._dispatch.delegation import fast_path
from ..._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from .. import slow_paths
from ..arguments import *

__all__: list[str] = [
    "TopK",
    "UniqueAll",
    "all",
    "any",
    "argmax",
    "argmin",
    "argsort",
    "concat",
    "count_nonzero",
    "cumulative_prod",
    "cumulative_sum",
    "flip",
    "logsumexp",
    "matrix_transpose",
    "max",
    "mean",
    "min",
    "moveaxis",
    "nonzero",
    "order_statistics",
    "permute_dims",
    "prod",
    "reshape",
    "segment_reduce",
    "sort",
    "stack",
    "std",
    "sum",
    "take",
    "take_along_axis",
    "tile",
    "topk",
    "unique_all",
    "unique_values",
    "unless_failed",
    "var",
    "vecdot",
]


class TopK(NamedTuple):
    """Some elements of an axis, and their positions on that axis."""

    values: Array
    indices: Array


class UniqueAll(NamedTuple):
    """The distinct values of a tensor, and where they occur."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


@fast_path("x", "shape")
def reshape(x: ArrayLike, /, shape: Integers, order: Order = 'C', *,
            copy: bool | None = None) -> Array:
    """The same elements in another shape. One size may be -1, and is then inferred.

    The result is a view, unless the shape merges unevenly spaced axes.

    ``order`` is the order in which elements are read and placed. ``copy`` demands a copy if
    true, and a view if false.
    """
    if order != 'C' or copy is not None:
        return slow_paths.reshape("reshape", x, shape=shape, order=order, copy=copy)
    return _core.reshape(x, shape)


@fast_path("x", "axes")
def permute_dims(x: ArrayLike, /, axes: Integers) -> Array:
    """Puts the axes in another order: axis i of the result is axis ``axes[i]`` of ``x``."""
    return _core.permute_dims(x, axes)


def moveaxis(a: ArrayLike, source: Integers, destination: Integers) -> Array:
    """Moves each axis of ``source`` to its place in ``destination``. The others keep their
    order.
    """
    return _core.moveaxis(a, (source, destination))


@fast_path("x")
def matrix_transpose(x: ArrayLike, /) -> Array:
    """Swaps the last two axes."""
    return _core.matrix_transpose(x)


@fast_path("m", "axis")
def flip(m: ArrayLike, axis: Integers | None = None) -> Array:
    """Reverses the elements along some axes, or along all."""
    return _core.flip(m, axis)


@fast_path("arrays", "axis", axis=(int,))
def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0, out: Output = None, *,
           dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """Joins tensors along an axis that they have.

    With ``axis=None``, the operand is flattened first. The result is written into ``out``, if
    that is given. ``dtype`` is the dtype to compute in. ``casting`` says which casts are
    allowed.
    """
    if out is not None or dtype is not None or casting != 'same_kind':
        return slow_paths.join("concat", arrays, axis=axis, out=out, dtype=dtype, casting=casting)
    if axis is None:
        arrays, axis = map(flatten, arrays), 0
    return _core.concat(arrays, axis)


@fast_path("arrays", "axis")
def stack(arrays: Iterable[ArrayLike], /, axis: int = 0, out: Output = None, *,
          dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """Joins tensors along a new axis.

    The result is written into ``out``, if that is given. ``dtype`` is the dtype to compute
    in. ``casting`` says which casts are allowed.
    """
    if out is not None or dtype is not None or casting != 'same_kind':
        return slow_paths.join("stack", arrays, axis=axis, out=out, dtype=dtype, casting=casting)
    return _core.stack(arrays, axis)


def tile(A: ArrayLike, reps: Integers) -> Array:
    """Repeats the whole tensor along each axis."""
    return _core.tile(asarray(A), reps)


def take(a: ArrayLike, indices: ArrayLike, axis: int | None = None, out: Output = None,
         mode: IndexMode = 'raise') -> Array:
    """Picks along an axis. The indices may have any shape, which takes the place of that axis.

    With ``axis=None``, the operand is flattened first. The result is written into ``out``, if
    that is given. ``mode`` may wrap or clip an index out of range.
    """
    if out is not None or mode != 'raise':
        return slow_paths.take("take", a, indices=indices, axis=axis, out=out, mode=mode)
    if axis is None:
        a, axis = flatten(a), 0
    return _core.take(a, as_indices(indices), axis)


@fast_path("arr", "indices", "axis", axis=(int,))
def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """Picks along an axis. The indices have the rank of ``arr``, and broadcast on its other
    axes.

    With ``axis=None``, the operand is flattened first.
    """
    if axis is None:
        arr, axis = flatten(arr), 0
    return _core.take_along_axis(arr, indices, axis)


@fast_path("a", "axis", "descending", axis=(int,))
def sort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, order: None = None, *,
         descending: bool = False, stable: bool = True) -> Array:
    """Sorts along an axis. The sort is stable, and NaN counts as the greatest value.

    With ``axis=None``, the operand is flattened first. ``order`` is for the records that only
    NumPy has.
    """
    if order is not None:
        return slow_paths.by_fields("sort", a, axis=axis, order=order, descending=descending)
    if axis is None:
        a, axis = flatten(a), 0
    return _core.sort(a, axis, descending)


@fast_path("a", "axis", "descending", axis=(int,))
def argsort(a: ArrayLike, axis: int | None = -1, kind: str | None = None, order: None = None, *,
            descending: bool = False, stable: bool = True) -> Array:
    """The positions that would sort an axis.

    With ``axis=None``, the operand is flattened first. ``order`` is for the records that only
    NumPy has.
    """
    if order is not None:
        return slow_paths.by_fields("argsort", a, axis=axis, order=order, descending=descending)
    if axis is None:
        a, axis = flatten(a), 0
    return _core.argsort(a, axis, descending)


def topk(x: ArrayLike, /, k: int, axis: int = -1, *, largest: bool = True) -> TopK:
    """The ``k`` largest or smallest elements along an axis, in order."""
    return TopK(*_core.topk(x, k, axis, largest))


@fast_path("x", "ranks", "axis")
def order_statistics(x: ArrayLike, /, ranks: ArrayLike, axis: int = -1) -> Array:
    """As ``take`` of the sorted axis at ``ranks``, but quicker than a full sort."""
    return _core.order_statistics(x, ranks, axis)


def nonzero(a: ArrayLike) -> tuple[Array, ...]:
    """For each axis, the positions of the elements that are not zero. It waits for ``a``."""
    return tuple(_core.nonzero(a))


@fast_path("x")
def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values in order, where no NaN equals another. It waits for ``x``."""
    return _core.unique_values(x)


def unique_all(x: ArrayLike, /) -> UniqueAll:
    """The distinct values in order, where no NaN equals another. It waits for ``x``.

    ``indices`` has the first position of each value in the flattened tensor,
    ``inverse_indices`` says which value each element is, and ``counts`` says how often each
    value occurs.
    """
    return UniqueAll(*_core.unique(x))


@fast_path("a", "axis", 0, "keepdims")
def sum(a: ArrayLike, axis: Integers | None = None, dtype: DTypeLike | None = None,
        out: Output = None, keepdims: bool = False, initial: ArrayLike | None = None,
        where: ArrayLike = True) -> Array:
    """The sum over some axes, or over all. Without ``dtype``, integers are widened to 64 bits.

    The result is written into ``out``, if that is given. ``initial`` counts as one more
    element. Only the elements for which ``where`` holds count.
    """
    if out is not None or initial is not None or where is not True:
        return slow_paths.total("sum", a, axis=axis, dtype=dtype, out=out, keepdims=keepdims, initial=initial, where=where)
    return _core.sum(a, axis, optional_code(dtype), keepdims)


@fast_path("a", "axis", 0, "keepdims")
def prod(a: ArrayLike, axis: Integers | None = None, dtype: DTypeLike | None = None,
         out: Output = None, keepdims: bool = False, initial: ArrayLike | None = None,
         where: ArrayLike = True) -> Array:
    """The product over some axes, or over all. Without ``dtype``, integers are widened to 64
    bits.

    The result is written into ``out``, if that is given. ``initial`` counts as one more
    element. Only the elements for which ``where`` holds count.
    """
    if out is not None or initial is not None or where is not True:
        return slow_paths.total("prod", a, axis=axis, dtype=dtype, out=out, keepdims=keepdims, initial=initial, where=where)
    return _core.prod(a, axis, optional_code(dtype), keepdims)


@fast_path("a", "axis", "keepdims")
def max(a: ArrayLike, axis: Integers | None = None, out: Output = None, keepdims: bool = False,
        initial: ArrayLike | None = None, where: ArrayLike = True) -> Array:
    """The greatest element over some axes, or over all. NaN wins.

    The result is written into ``out``, if that is given. ``initial`` counts as one more
    element. Only the elements for which ``where`` holds count.
    """
    if out is not None or initial is not None or where is not True:
        return slow_paths.extreme("max", a, axis=axis, out=out, keepdims=keepdims, initial=initial, where=where)
    return _core.max(a, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def min(a: ArrayLike, axis: Integers | None = None, out: Output = None, keepdims: bool = False,
        initial: ArrayLike | None = None, where: ArrayLike = True) -> Array:
    """The least element over some axes, or over all. NaN wins.

    The result is written into ``out``, if that is given. ``initial`` counts as one more
    element. Only the elements for which ``where`` holds count.
    """
    if out is not None or initial is not None or where is not True:
        return slow_paths.extreme("min", a, axis=axis, out=out, keepdims=keepdims, initial=initial, where=where)
    return _core.min(a, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def all(a: ArrayLike, axis: Integers | None = None, out: Output = None, keepdims: bool = False, *,
        where: ArrayLike = True) -> Array:
    """Whether every element is true, over some axes or over all.

    The result is written into ``out``, if that is given. Only the elements for which
    ``where`` holds count.
    """
    if out is not None or where is not True:
        return slow_paths.truth("all", a, axis=axis, out=out, keepdims=keepdims, where=where)
    return _core.all(a, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def any(a: ArrayLike, axis: Integers | None = None, out: Output = None, keepdims: bool = False, *,
        where: ArrayLike = True) -> Array:
    """Whether an element is true, over some axes or over all.

    The result is written into ``out``, if that is given. Only the elements for which
    ``where`` holds count.
    """
    if out is not None or where is not True:
        return slow_paths.truth("any", a, axis=axis, out=out, keepdims=keepdims, where=where)
    return _core.any(a, axis, keepdims)


@fast_path("x", "axis", "keepdims")
def logsumexp(x: ArrayLike, /, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """log(sum(exp(x))) over some axes, or over all, without overflow."""
    return _core.logsumexp(x, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def count_nonzero(a: ArrayLike, axis: Integers | None = None, *, keepdims: bool = False) -> Array:
    """How many elements are not zero, over some axes or over all."""
    return _core.count_nonzero(a, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def mean(a: ArrayLike, axis: Integers | None = None, dtype: DTypeLike | None = None,
         out: Output = None, keepdims: bool = False, *, where: ArrayLike = True) -> Array:
    """The mean over some axes, or over all. That of integers is float64.

    ``dtype`` is the dtype to compute in. The result is written into ``out``, if that is
    given. Only the elements for which ``where`` holds count.
    """
    if dtype is not None or out is not None or where is not True:
        return slow_paths.mean("mean", a, axis=axis, dtype=dtype, out=out, keepdims=keepdims, where=where)
    return _core.mean(a, axis, keepdims)


def var(a: ArrayLike, axis: Integers | None = None, dtype: DTypeLike | None = None,
        out: Output = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True,
        mean: ArrayLike | None = None, correction: float = 0.0) -> Array:
    """The variance over some axes, or over all. It divides by the count less ``correction``.

    ``dtype`` is the dtype to compute in. The result is written into ``out``, if that is
    given. ``ddof`` is NumPy's name for ``correction``. Only the elements for which ``where``
    holds count. ``mean`` is the mean, if that is already known.
    """
    if dtype is not None or out is not None or ddof != 0 or where is not True or mean is not None:
        return slow_paths.dispersion("var", a, axis=axis, dtype=dtype, out=out, ddof=ddof, keepdims=keepdims, where=where, mean=mean, correction=correction)
    return _core.var(asarray(a), axis, correction, keepdims)


def std(a: ArrayLike, axis: Integers | None = None, dtype: DTypeLike | None = None,
        out: Output = None, ddof: float = 0, keepdims: bool = False, *, where: ArrayLike = True,
        mean: ArrayLike | None = None, correction: float = 0.0) -> Array:
    """The square root of ``var``.

    ``dtype`` is the dtype to compute in. The result is written into ``out``, if that is
    given. ``ddof`` is NumPy's name for ``correction``. Only the elements for which ``where``
    holds count. ``mean`` is the mean, if that is already known.
    """
    if dtype is not None or out is not None or ddof != 0 or where is not True or mean is not None:
        return slow_paths.dispersion("std", a, axis=axis, dtype=dtype, out=out, ddof=ddof, keepdims=keepdims, where=where, mean=mean, correction=correction)
    return _core.std(asarray(a), axis, correction, keepdims)


@fast_path("a", "axis", "keepdims")
def argmax(a: ArrayLike, axis: int | None = None, out: Output = None,
           keepdims: bool = False) -> Array:
    """The first position of the maximum, or of a NaN, along an axis or in the flattened tensor.

    The result is written into ``out``, if that is given.
    """
    if out is not None:
        return slow_paths.position("argmax", a, axis=axis, out=out, keepdims=keepdims)
    return _core.argmax(a, axis, keepdims)


@fast_path("a", "axis", "keepdims")
def argmin(a: ArrayLike, axis: int | None = None, out: Output = None,
           keepdims: bool = False) -> Array:
    """The first position of the minimum, or of a NaN, along an axis or in the flattened tensor.

    The result is written into ``out``, if that is given.
    """
    if out is not None:
        return slow_paths.position("argmin", a, axis=axis, out=out, keepdims=keepdims)
    return _core.argmin(a, axis, keepdims)


def cumulative_sum(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None,
                   out: Output = None, *, include_initial: bool = False) -> Array:
    """The running sum along an axis, in the dtype of ``sum``. ``include_initial`` prepends 0.

    The result is written into ``out``, if that is given.
    """
    if axis is None or out is not None:
        return slow_paths.scan("cumulative_sum", x, axis=axis, dtype=dtype, out=out, include_initial=include_initial)
    return _core.cumulative_sum(x, axis, optional_code(dtype), include_initial)


def cumulative_prod(x: ArrayLike, /, axis: int | None = None, dtype: DTypeLike | None = None,
                    out: Output = None, *, include_initial: bool = False) -> Array:
    """The running product along an axis, in the dtype of ``prod``. ``include_initial`` prepends
    1.

    The result is written into ``out``, if that is given.
    """
    if axis is None or out is not None:
        return slow_paths.scan("cumulative_prod", x, axis=axis, dtype=dtype, out=out, include_initial=include_initial)
    return _core.cumulative_prod(x, axis, optional_code(dtype), include_initial)


def segment_reduce(values: ArrayLike, offsets: ArrayLike, /,
                   op: Literal["sum", "prod", "max", "min", "mean"] = 'sum',
                   axis: int = 0) -> Array:
    """Reduces each segment of an axis to one element.

    The dtype is the one that the same reduction of a whole axis would have.
    """
    return _core.segment_reduce(asarray(values), asarray(offsets), position_in(["sum", "prod", "max", "min", "mean"], op, "segment_reduce: op"), axis)


@fast_path("x1", "x2", "axis")
def vecdot(x1: ArrayLike, x2: ArrayLike, /, out: Output = None, *, axis: int = -1,
           dtype: DTypeLike | None = None, casting: Casting = 'same_kind') -> Array:
    """The sum of conj(a) * b along an axis. The other axes broadcast.

    The result is written into ``out``, if that is given. ``dtype`` is the dtype to compute
    in. ``casting`` says which casts are allowed.
    """
    if out is not None or dtype is not None or casting != 'same_kind':
        return slow_paths.vecdot("vecdot", x1, x2=x2, out=out, axis=axis, dtype=dtype, casting=casting)
    return _core.vecdot(x1, x2, axis)


@fast_path("value", "fallback")
def unless_failed(value: ArrayLike, fallback: ArrayLike) -> Array:
    """Starts computing ``value``, and gives it off the tape, or gives ``fallback`` if it fails.

    The result has the dtype and shape of ``fallback``. Assign it to a running statistic that
    a bad batch must not spoil.
    """
    return _core.unless_failed(value, fallback)
