"""Ops over all ranks. Each starts when it is called, and has a gradient."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterable, Iterator
from typing import Literal, TypeAlias

import numpy as np

from .._base.conversion import as_uncommitted, is_array
from .._typing import Array, ArrayLike
from ._ranks import group

__all__ = [
    "all_gather", "all_reduce", "average_gradients", "barrier", "broadcast", "reduce_scatter",
]  # fmt: skip

_Reduction: TypeAlias = Literal["sum", "mean", "max", "min"]
_CODES = {"sum": 1, "mean": 2, "max": 3, "min": 4}  # As in the C interface.


@contextlib.contextmanager
def _checking() -> Iterator[None]:
    """A call counts even if its arguments are refused here, or the ranks would fall out of step."""
    try:
        yield
    except Exception as error:
        group().refuse(f"{type(error).__name__}: {error}".encode(errors="replace"))
        raise


def _code(reduction: str) -> int:
    if reduction not in _CODES:
        raise ValueError(f"the reduction is {reduction!r}, but must be one of {list(_CODES)}")
    return _CODES[reduction]


def all_reduce(x: ArrayLike, reduction: _Reduction = "sum") -> Array:
    """Combine each element over the ranks, keeping its dtype. All ranks get the same bits."""
    with _checking():
        arguments = as_uncommitted(x), _code(reduction)
    return group().all_reduce(*arguments)


def broadcast(x: ArrayLike, root: int = 0) -> Array:
    """The value that ``x`` has on rank ``root``. The others pass the same dtype and shape."""
    with _checking():
        arguments = as_uncommitted(x), int(np.int64(operator.index(root)))
    return group().broadcast(*arguments)


def all_gather(x: ArrayLike) -> Array:
    """All ranks' ``x``, joined along the first axis. One without axes counts as one row."""
    with _checking():
        array = as_uncommitted(x)
    return group().all_gather(array)


def reduce_scatter(x: ArrayLike, reduction: _Reduction = "sum") -> Array:
    """This rank's equal share, along the first axis, of what :func:`all_reduce` would give."""
    with _checking():
        arguments = as_uncommitted(x), _code(reduction)
    return group().reduce_scatter(*arguments)


def barrier() -> None:
    """Wait until every rank has called this."""
    group().barrier()


def average_gradients(grads: Iterable[Array], weight: float = 1.0) -> list[Array]:
    """The mean of each gradient over the ranks, as a list.

    If batches differ in size, pass the number of items that this rank's loss is the mean of as
    ``weight``. A rank of weight 0 is ignored. The gradients are computed from the last to the
    first, in buckets, and each bucket travels while the next is computed.
    """
    with _checking():
        if isinstance(grads, dict):
            raise TypeError("average_gradients: needs a list of gradients; pass the dict's values")
        arrays = [grads] if is_array(grads) else [as_uncommitted(g) for g in grads]
        arguments = arrays, float(weight)
    return group().average_gradients(*arguments)
