"""Sparse matrices of common kinds. All are in CSR form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._base import dtypes
from .._base.conversion import asarray
from .._base.dtypes import DTypeLike
from .._ops.creation import arange
from .._ops.generated import top as ops
from .._ops.manipulation import broadcast_to
from .._typing import ArrayLike
from ._arrays import csr_array
from ._conversion import Shape

__all__ = ["diags_array", "eye_array", "kron"]


def diags_array(
    diagonals: ArrayLike,
    /,
    *,
    offsets: int | Sequence[int] = 0,
    shape: Shape | None = None,
    dtype: DTypeLike | None = None,
) -> csr_array:
    """A matrix with each of the diagonals at ``[i, i + offset]``. A scalar fills its diagonal.

    Without a shape, the matrix is square and just fits the first diagonal.
    """
    given: Any = diagonals
    if np.ndim(offsets) == 0 and not (isinstance(given, list | tuple) and np.ndim(given) == 2):
        given = [given]
    lines, places = [asarray(x, dtype).ravel() for x in given], np.atleast_1d(offsets).tolist()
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
    return csr_array((data, (rows, columns)), (height, width))._pruned()


def eye_array(
    m: int, n: int | None = None, *, k: int = 0, dtype: DTypeLike = dtypes.float64
) -> csr_array:
    """A matrix with ones at ``[i, i + k]``."""
    return diags_array(1, offsets=k, shape=(m, m if n is None else n), dtype=dtype)


def kron(a: Any, b: Any) -> csr_array:
    """The Kronecker product of two matrices, sparse or dense."""
    left, right = csr_array(a), csr_array(b)
    rows, columns = (
        (i.astype(dtypes.int64)[:, None] * size + j).ravel()
        for i, j, size in zip(left._coordinates(), right._coordinates(), right.shape, strict=True)
    )
    shape = (left.shape[0] * right.shape[0], left.shape[1] * right.shape[1])
    return csr_array(((left.data[:, None] * right.data).ravel(), (rows, columns)), shape)
