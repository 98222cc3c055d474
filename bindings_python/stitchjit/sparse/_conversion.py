"""The arguments that a compressed matrix can be made from."""

from __future__ import annotations

import operator
from typing import Any

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray
from .._base.sizes import Size
from .._ops.creation import zeros
from .._ops.generated import top as ops
from .._typing import Array, ArrayLike
from ._pattern import Pattern, keys_of, merge_entries

Shape = tuple[int, int]


def as_shape(name: str, shape: Any) -> Shape:
    sizes = [n if isinstance(n, Size) else operator.index(n) for n in shape]
    if len(sizes) != 2 or any(isinstance(n, int) and n < 0 for n in sizes):
        raise ValueError(f"{name}: a shape is two sizes, but got {tuple(shape)}")
    return sizes[0], sizes[1]  # type: ignore[return-value]


def _vector(name: str, what: str, given: ArrayLike, like: Array) -> Array:
    x = asarray(given, device=like.device)
    if x.dtype.kind not in "iu" and not x.size:  # An empty list is float64.
        x = x.astype(dtypes.int64)
    if x.ndim != 1 or x.dtype.kind not in "iu":
        raise ValueError(f"{name}: {what} must be a vector of integers, but is {x.dtype} {x.shape}")
    return x if x.dtype in (dtypes.int32, dtypes.int64) else x.astype(dtypes.int64)


def _check_lengths(name: str, data: Array, *indices: Array) -> None:
    if data.ndim != 1 or (not _core.tracer() and any(x.shape != data.shape for x in indices)):
        shapes = ", ".join(str(x.shape) for x in (data, *indices))
        raise ValueError(f"{name}: the data and indices must be equally long, but are {shapes}")


def _extent(indices: Array) -> int:
    return int(indices.max()) + 1 if indices.size else 0


def from_compressed(
    name: str, data: Array, indices: ArrayLike, indptr: ArrayLike, shape: Shape | None
) -> tuple[Array, Pattern]:
    columns, offsets = (
        _vector(name, "indices", indices, data),
        _vector(name, "indptr", indptr, data),
    )
    _check_lengths(name, data, columns)
    if shape is None and not offsets.size:
        raise ValueError(f"{name}: indptr is empty")
    if shape is not None and offsets.shape[0] != shape[0] + 1:
        raise ValueError(f"{name}: indptr has {offsets.size} elements, but needs {shape[0] + 1}")
    return data, Pattern(columns, offsets, _extent(columns) if shape is None else shape[1])


def from_coordinates(
    name: str, data: Array, rows: ArrayLike, columns: ArrayLike, shape: Shape | None
) -> tuple[Array, Pattern]:
    i, j = (_vector(name, "a coordinate", x, data) for x in (rows, columns))
    _check_lengths(name, data, i, j)
    height, width = shape or (_extent(i), _extent(j))
    if ((i < 0) | (i >= height) | (j < 0) | (j >= width)).any():
        raise ValueError(f"{name}: a coordinate is negative, or exceeds the matrix's dimensions")
    return merge_entries(data, keys_of(i, j, height, width), height, width)


def from_dense(x: Array) -> tuple[Array, Pattern]:
    rows, columns = ops.nonzero(x)
    return x[rows, columns], Pattern.of_rows(rows, columns, *x.shape)


def empty(shape: Shape) -> tuple[Array, Pattern]:
    indices = as_uncommitted([], dtypes.int32)
    return zeros(0), Pattern(indices, zeros(shape[0] + 1, dtypes.int32), shape[1])
