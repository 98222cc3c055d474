"""The ops of stitchjit that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._typing import Array, ArrayLike, Integers
from ..arguments import Generator, position_in

__all__: list[str] = [
    "moveaxis",
    "unless_failed",
]


def moveaxis(x: ArrayLike, source: Integers, destination: Integers, /) -> Array:
    """Moves each axis of ``source`` to its place in ``destination``. The others keep their
    order.
    """
    return _core.moveaxis(x, (source, destination))


def unless_failed(value: ArrayLike, fallback: ArrayLike) -> Array:
    """Starts computing ``value``, and gives it off the tape, or gives ``fallback`` if it fails.

    The result has the dtype and shape of ``fallback``. Assign it to a running statistic that
    a bad batch must not spoil.
    """
    return _core.unless_failed(value, fallback)
