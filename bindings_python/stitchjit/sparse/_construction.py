"""Sparse matrices of common kinds. They are in CSR form, unless ``format`` is "csc"."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.conversion import asarray
from .._base.dtypes import DTypeLike
from .._ops.creation import arange
from .._ops.generated import top as ops
from .._ops.manipulation import broadcast_to
from .._typing import ArrayLike
from ._arrays import csc_array, csr_array
from ._conversion import Shape

__all__ = ["coo_array", "diags_array", "eye_array", "kron"]


def coo_array(
    arg: Any, shape: Shape | None = None, dtype: DTypeLike | None = None, copy: bool = False
) -> csr_array:
    """A matrix from ``(data, (rows, columns))``. There is no COO format, so it is in CSR form."""
    return csr_array(arg, shape, dtype, copy)


def diags_array(
    diagonals: ArrayLike,
    /,
    *,
    offsets: int | Sequence[int] = 0,
    shape: Shape | None = None,
    format: str | None = None,
    dtype: DTypeLike | EllipsisType | None = ...,
) -> csr_array | csc_array:
    """A matrix with each of the diagonals at ``[i, i + offset]``. A scalar fills its diagonal.

    Without a shape, the matrix is square and just fits the first diagonal. Integers become
    float64 unless ``dtype`` is given, and None keeps them as they are.
    """
    given: Any = diagonals
    if np.ndim(offsets) == 0 and not (isinstance(given, list | tuple) and np.ndim(given) == 2):
        given = [given]
    lines = [asarray(x, None if dtype is ... else dtype).ravel() for x in given]
    if dtype is ...:
        lines = [x if x.dtype.kind in "fc" else x.astype(dtypes.float64) for x in lines]
    places = np.atleast_1d(offsets).tolist()
    if len(lines) != len(places) or not lines:
        raise ValueError(f"diags_array: got {len(lines)} diagonals for {len(places)} offsets")
    height, width = shape or (lines[0].size + abs(places[0]),) * 2
    entries = []
    for line, k in zip(lines, places, strict=True):
        count = min(height + min(k, 0), width - max(k, 0))
        if count < 0 or (line.size < count and line.size != 1):
            raise ValueError(
                f"diags_array: {line.size} elements at offset {k} do not fit {(height, width)}"
            )
        rows = arange(count, device=line.device) - min(k, 0)
        entries.append((broadcast_to(line[:count], (count,)), rows, rows + k))
    data, rows, columns = map(ops.concat, zip(*entries, strict=True))
    return csr_array((data, (rows, columns)), (height, width))._pruned().asformat(format)


def eye_array(
    m: int,
    n: int | None = None,
    *,
    k: int = 0,
    dtype: DTypeLike = dtypes.float64,
    format: str | None = None,
) -> csr_array | csc_array:
    """A matrix with ones at ``[i, i + k]``."""
    return diags_array(1, offsets=k, shape=(m, m if n is None else n), format=format, dtype=dtype)


def kron(a: Any, b: Any, format: str | None = None) -> csr_array | csc_array:
    """The Kronecker product of two matrices, sparse or dense."""
    left, right = csr_array(a), csr_array(b)
    rows, columns = (
        (i.astype(dtypes.int64)[:, None] * size + j).ravel()
        for i, j, size in zip(left._coordinates(), right._coordinates(), right.shape, strict=True)
    )
    shape = (left.shape[0] * right.shape[0], left.shape[1] * right.shape[1])
    return csr_array(((left.data[:, None] * right.data).ravel(), (rows, columns)), shape).asformat(
        format
    )
