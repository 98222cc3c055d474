"""The ops of stitchjit.nn that need no hand-written wrapper."""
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
    "embedding",
    "log_softmax",
    "relu",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]


def relu(x: ArrayLike) -> Array:
    """``max(x, 0)``."""
    return _core.relu(x)


def softplus(x: ArrayLike) -> Array:
    """``log(1 + exp(x))``."""
    return _core.softplus(x)


def sigmoid(x: ArrayLike) -> Array:
    """The logistic function, ``1 / (1 + exp(-x))``."""
    return _core.sigmoid(x)


def silu(x: ArrayLike) -> Array:
    """``x * sigmoid(x)``."""
    return _core.silu(x)


def softmax(x: ArrayLike, axis: int = -1) -> Array:
    """``exp(x)``, scaled to sum to 1 along an axis."""
    return _core.softmax(x, axis)


def log_softmax(x: ArrayLike, axis: int = -1) -> Array:
    """The logarithm of ``softmax``, without its underflow."""
    return _core.log_softmax(x, axis)


def embedding(indices: ArrayLike, weight: ArrayLike) -> Array:
    """The rows of ``weight`` that the indices name. A negative index makes the result fail."""
    return _core.embedding(indices, weight)
