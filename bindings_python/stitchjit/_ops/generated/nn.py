"""The ops of stitchjit.nn that need no hand-written wrapper."""
# Generated from schema/. Do not edit.

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, NamedTuple

from ... import _core
from ..._base.conversion import asarray
from ..._base.devices import DeviceLike, to_device
from ..._base.dtypes import DTypeLike, optional_code, to_dtype
from ..._dispatch.delegation import fast_path
from ..._typing import Array, ArrayLike, Casting, IndexMode, Integers, Output
from .. import slow_paths
from ..arguments import *

__all__: list[str] = [
    "embedding",
    "layer_norm",
    "leaky_relu",
    "log_softmax",
    "relu",
    "rms_norm",
    "sigmoid",
    "silu",
    "softmax",
    "softplus",
]


def relu(x: ArrayLike) -> Array:
    """``max(x, 0)``."""
    return _core.relu(x)


def leaky_relu(x: ArrayLike, negative_slope: float = 0.01) -> Array:
    """``x`` where it is positive, and ``slope * x`` elsewhere."""
    return _core.leaky_relu(x, negative_slope)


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


def layer_norm(x: ArrayLike, weight: ArrayLike | None = None, bias: ArrayLike | None = None,
               eps: float = 1e-05) -> Array:
    """Gives the last axis a mean of 0 and a variance of 1, and then scales and shifts it."""
    return _core.layer_norm(x, weight, bias, eps)


def rms_norm(x: ArrayLike, weight: ArrayLike | None = None, eps: float = 1e-06) -> Array:
    """Gives the last axis a mean square of 1, and then scales it."""
    return _core.rms_norm(x, weight, eps)


def embedding(indices: ArrayLike, weight: ArrayLike) -> Array:
    """The rows of ``weight`` that the indices name. A negative index makes the result fail."""
    return _core.embedding(indices, weight)
