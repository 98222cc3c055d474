"""NumPy's functions that change an array in place. Each also writes into a NumPy array."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axis
from .._base.conversion import as_uncommitted, is_array
from .._base.dtypes import DType
from .._dispatch.fallback import run_in_numpy
from .._dispatch.outputs import cast_checked, store_elements
from .._ops.arguments import apply_index_mode, flatten
from .._ops.creation import arange
from .._typing import Array, ArrayLike, Casting, IndexMode, Target

__all__ = ["copyto", "fill_diagonal", "place", "put", "put_along_axis", "putmask"]


def _write_in_numpy(name: str, target: object, *args: Any) -> None:
    if not isinstance(target, np.ndarray):
        raise TypeError(f"{name}: writes into an array, but got a {type(target).__name__}")
    run_in_numpy(f"numpy.{name} into a NumPy array", getattr(np, name), (target, *args), {}, target)


def _values(name: str, values: ArrayLike, dtype: DType, casting: Casting) -> Array:
    """The values as a vector of a dtype. ``casting`` applies only to arrays."""
    if is_array(values) or isinstance(values, np.ndarray):
        return flatten(cast_checked(name, values, dtype, casting))
    return flatten(as_uncommitted(values, dtype))


def _cycled(values: Array, count: int) -> Array:
    """A vector, cut or repeated to a length."""
    if values.size == 1:
        return _core.broadcast_to(values, count)
    if values.size >= count:
        return values[:count]
    return values[arange(count, device=values.device) % values.size]


def _put_flat(a: Array, positions: Array, values: ArrayLike) -> None:
    """Assign by row-major position. A position out of range fails on the first axis."""
    if not a.ndim:
        a = a[None]
    key: list[Array] = []
    for size in a.shape[:0:-1]:
        key.insert(0, positions % size)
        positions = positions // size
    a[(positions, *key)] = values


def _flat_mask(name: str, mask: ArrayLike, a: Array) -> Array:
    flat = flatten(cast_checked(name, mask, dtypes.bool, "unsafe"))
    if flat.size != a.size:
        raise ValueError(f"{name}: the mask has {flat.size} elements, but needs {a.size}")
    return flat


def _fills_mask(a: Array, mask: ArrayLike, value: ArrayLike) -> bool:
    """Whether ``a[mask] = value`` does the job, as it does for one number and a mask like ``a``."""
    return (
        type(value) in (bool, int, float)
        and is_array(mask)
        and mask.shape == a.shape
        and mask.dtype.kind == "b"
    )


def copyto(
    dst: Target, src: ArrayLike, casting: Casting = "same_kind", where: ArrayLike = True
) -> None:
    """Copy ``src`` into ``dst``, with broadcasting, where ``where`` holds."""
    if not is_array(dst):
        return _write_in_numpy("copyto", dst, src, casting, where)
    if (
        where is True
        and is_array(src)
        and (src._dtype_code, src.ndim) == (dst._dtype_code, dst.ndim)
    ):
        dst[...] = src
        return
    values = as_uncommitted(src, dst.dtype if dtypes.adopts(src, dst.dtype) else None)
    while values.ndim > dst.ndim and values.shape[0] == 1:
        values = values[0]
    store_elements("copyto", values, dst, where, casting)


def put(a: Target, ind: ArrayLike, v: ArrayLike, mode: IndexMode = "raise") -> None:
    """Assign to the row-major positions ``ind``. The values are repeated if they are too few."""
    if not is_array(a):
        return _write_in_numpy("put", a, ind, v, mode)
    positions = _values("put", ind, dtypes.int64, "same_kind")
    values = _values("put", v, a.dtype, "unsafe")
    if positions.size and not a.size:
        raise IndexError("put: the array has no elements")
    if positions.size and values.size:
        _put_flat(
            a, apply_index_mode("put", positions, a.size, mode), _cycled(values, positions.size)
        )


def put_along_axis(arr: Target, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Assign to the elements that :func:`take_along_axis` would pick."""
    if not is_array(arr):
        return _write_in_numpy("put_along_axis", arr, indices, values, axis)
    indices = as_uncommitted(indices)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"put_along_axis: needs integer indices, but got {indices.dtype}")
    if indices.ndim != (ndim := 1 if axis is None else arr.ndim):
        raise ValueError(f"put_along_axis: the indices have {indices.ndim} axes, but need {ndim}")
    if axis is None:
        return _put_flat(arr, indices.astype(dtypes.int64), values)
    key = [
        arange(size, device=arr.device)[(..., *[None] * (ndim - 1 - i))]
        for i, size in enumerate(arr.shape)
    ]
    key[resolve_axis(axis, ndim)] = indices
    arr[tuple(key)] = values


def putmask(a: Target, /, mask: ArrayLike, values: ArrayLike) -> None:
    """Where the mask holds, assign the value at the same row-major position, cycling if need be."""
    if not is_array(a):
        return _write_in_numpy("putmask", a, mask, values)
    if _fills_mask(a, mask, values):
        a[mask] = values
        return
    chosen, source = _flat_mask("putmask", mask, a), _values("putmask", values, a.dtype, "safe")
    if source.size:
        a[...] = _core.where(chosen.reshape(a.shape), _cycled(source, a.size).reshape(a.shape), a)


def place(arr: Target, mask: ArrayLike, vals: ArrayLike) -> None:
    """Where the mask holds, assign the values in turn, cycling if need be."""
    if not is_array(arr):
        return _write_in_numpy("place", arr, mask, vals)
    if _fills_mask(arr, mask, vals):
        arr[mask] = vals
        return
    chosen, source = _flat_mask("place", mask, arr), _values("place", vals, arr.dtype, "safe")
    if source.size:
        spread = source[(chosen.cumsum() - 1) % source.size]
        arr[...] = _core.where(chosen.reshape(arr.shape), spread.reshape(arr.shape), arr)
    elif chosen.any():
        raise ValueError("place: there are no values to assign")


def fill_diagonal(a: Target, val: ArrayLike, wrap: bool = False) -> None:
    """Assign to the main diagonal. With ``wrap``, a tall matrix's diagonal restarts below."""
    if not is_array(a):
        return _write_in_numpy("fill_diagonal", a, val, wrap)
    shape = a.shape
    if a.ndim < 2 or (a.ndim > 2 and any(n != shape[0] for n in shape)):
        raise ValueError(
            f"fill_diagonal: needs a matrix, or more axes of one size, but got shape {shape}"
        )
    step = 1
    for size in shape[1:]:
        step = step * size + 1
    end = a.size if wrap or a.ndim > 2 else shape[1] * shape[1]
    if type(val) in (bool, int, float) and _core.is_contiguous(a):
        a.ravel()[:end:step] = val
    elif a.size and (values := _values("fill_diagonal", val, a.dtype, "unsafe")).size:
        positions = arange(0, np.minimum(end, a.size), step, device=a.device)
        _put_flat(a, positions, _cycled(values, positions.size))
