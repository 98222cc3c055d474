"""The ops of stitchjit.linalg that need no hand-written wrapper."""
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
    "LuFactors",
    "PartialCholesky",
    "lu_factor",
    "pivot_order",
    "qr_triangle",
    "try_cholesky",
]


class PartialCholesky(NamedTuple):
    """A lower triangle, and the size of the first corner that is not positive definite, or 0."""

    triangle: Array
    failed_order: Array


class LuFactors(NamedTuple):
    """Both triangles in one matrix, where the lower has ones on its diagonal; and the row swaps."""

    lu: Array
    pivots: Array


def try_cholesky(x: ArrayLike) -> PartialCholesky:
    """As ``cholesky``, but it reports where each matrix fails, and is no error."""
    return PartialCholesky(*_core.try_cholesky(x))


def lu_factor(x: ArrayLike) -> LuFactors:
    """The LU factorisation of a square matrix. Step i swaps row i with the row ``pivots[i]``."""
    return LuFactors(*_core.lu_factor(x))


def pivot_order(pivots: ArrayLike) -> Array:
    """Which row ends up in each place, after the swaps of ``lu_factor``."""
    return _core.pivot_order(pivots)


def qr_triangle(x: ArrayLike) -> Array:
    """The r of ``qr``, in half the time."""
    return _core.qr_triangle(x)
