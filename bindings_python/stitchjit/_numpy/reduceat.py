"""``ufunc.reduceat``, as a reduction of segments."""

from __future__ import annotations

import operator

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray
from .._base.dtypes import DTypeLike
from .._dispatch.fallback import needs_gradient
from .._dispatch.outputs import cast_checked
from .._ops.arguments import on_axis, on_host
from .._ops.generated.top import segment_reduce
from .._typing import Array, ArrayLike

_OPS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_OPS_ON_BOOLS = _OPS | {"add": "max", "multiply": "min", "logical_or": "max", "logical_and": "min"}


def _operand(name: str, x: Array, dtype: DTypeLike | None) -> Array:
    """``x`` in the dtype of the result."""
    if dtype is not None:
        return cast_checked(f"{name}.reduceat", x, dtypes.to_dtype(dtype), "unsafe")
    if name.startswith("logical"):
        return x.astype(dtypes.bool, copy=False)
    if name in ("add", "multiply") and x.dtype.kind in "biu":
        return x.astype(dtypes.uint64 if x.dtype.kind == "u" else dtypes.int64, copy=False)
    return x


def reduceat(
    name: str, array: ArrayLike, indices: ArrayLike, axis: int, dtype: DTypeLike | None
) -> Array | None:
    """The result for the ufunc of this name, or None if the call is better left to NumPy.

    Slice i runs from ``indices[i]`` up to the next index. If that would leave it empty, it is the
    one element at ``indices[i]``.
    """
    if name not in _OPS_ON_BOOLS or not hasattr(axis, "__index__"):
        return None
    x = _operand(name, asarray(array), dtype)
    op = (_OPS_ON_BOOLS if x.dtype.kind == "b" else _OPS).get(name)
    if op is None or not -x.ndim <= axis < x.ndim or (x.dtype.kind == "c" and op != "sum"):
        return None
    axis = operator.index(axis) % x.ndim
    size = x.shape[axis]

    def reduced(values: Array, offsets: ArrayLike) -> Array:
        return segment_reduce(values, offsets, op, axis).astype(x.dtype, copy=False)  # type: ignore[arg-type]

    def in_order(offsets: Array, has_repeats: bool) -> Array:
        """The first segment is what comes before the first index."""
        result = reduced(x, offsets)[(*[slice(None)] * axis, slice(1, None))]
        if not has_repeats:
            return _core.copy(result)
        is_empty = on_axis(offsets[1:-1] == offsets[2:], axis, x.ndim)
        return _core.where(is_empty, _core.take(x, offsets[1:-1], axis), result)

    if _core.tracer():  # The indices cannot be read. If they fall, the program's run fails.
        starts = cast_checked(f"{name}.reduceat", indices, dtypes.int64, "safe")
        return in_order(_core.concat([[0], starts, as_uncommitted([size])], 0), True)
    host = on_host(indices)
    if host.ndim != 1 or not host.size or host.dtype.kind not in "iu":
        return None
    offsets = np.empty(host.size + 2, np.int64)
    offsets[0], offsets[1:-1], offsets[-1] = 0, host, size
    lengths = offsets[2:] - offsets[1:-1]
    shortest = lengths.min()
    if shortest >= 0 and offsets[1] >= 0 and lengths[-1] > 0:
        return in_order(as_uncommitted(offsets), shortest == 0)
    if not needs_gradient(x) or host.min() < 0 or host.max() >= size:
        return None
    # The slices may overlap, so each gets copies of its elements.
    lengths = np.maximum(lengths, 1)
    ends = lengths.cumsum()
    positions = np.arange(ends[-1]) + np.repeat(offsets[1:-1] + lengths - ends, lengths)
    return reduced(_core.take(x, positions, axis), np.append(0, ends))
