"""The draws that the distributions are composed from, and the handling of their arguments.

A shape of None stands for a single draw, whose parameters and result are Python numbers. So one
formula serves both a loop of single draws and a large, fused array. Native code makes the plainest
calls of the ``draw_`` functions; see ``native/array/draws.cc``.
"""

from __future__ import annotations

from typing import Any, TypeAlias

from .. import _core
from .._base import dtypes
from .._base.axes import to_tuple
from .._base.conversion import as_uncommitted, is_array
from .._base.dtypes import DTypeLike, to_dtype
from .._base.publishing import with_shortcut
from .._dispatch.fallback import lost_gradient_error, needs_gradient
from .._ops.arguments import is_violated
from .._ops.manipulation import broadcast_shapes
from .._typing import Array, ArrayLike, Integers

Shape: TypeAlias = "Integers | None"
Values: TypeAlias = Any  # A Python number, or an array.


def sizes_of(shape: Shape) -> tuple[int, ...]:
    return () if shape is None else to_tuple(shape)


def fitted(size: Shape, *shapes: tuple[int, ...]) -> tuple[int, ...]:
    """``size``, or by default what the parameters' shapes broadcast to."""
    if size is None:
        return shapes[0] if len(shapes) == 1 else broadcast_shapes(*shapes)
    shape = to_tuple(size)
    if any(shapes) and broadcast_shapes(shape, *shapes) != shape:
        raise ValueError(f"parameters of shapes {shapes} do not broadcast to the size {shape}")
    return shape


def as_parameter(given: ArrayLike) -> Array:
    """An array of float64 or int64."""
    x = as_uncommitted(given)
    if x.dtype.kind == "c":
        raise TypeError(f"a distribution needs real parameters, but got {x.dtype}")
    is_float = x.dtype.kind == "f" or x.dtype is dtypes.uint64
    return as_uncommitted(x, dtypes.float64 if is_float else dtypes.int64)


def _as_values(given: ArrayLike) -> Values:
    if type(given) in (int, float):
        return given
    x = as_parameter(given)
    return x if x.ndim or _core.tracer() or needs_gradient(x) else x.item()


@with_shortcut
def draw_arguments(size: Shape, *parameters: ArrayLike) -> tuple[Any, ...]:
    """The shape of a draw, and then its parameters: numbers if they can be, and else arrays."""
    values = [_as_values(x) for x in parameters]
    shapes = [x.shape for x in values if is_array(x)]
    return None if size is None and not shapes else fitted(size, *shapes), *values


def refuse(is_wrong: Values, message: str) -> None:
    """Raise ValueError if a parameter is wrong anywhere. A traced one has no values to check."""
    if is_wrong is not False and (is_wrong is True or is_violated(is_wrong)):
        raise ValueError(message)


def refuse_gradient(name: str, *parameters: Values) -> None:
    """For parameters that decide a discrete choice, which no gradient would account for."""
    if any(map(is_array, parameters)) and needs_gradient(parameters):
        raise lost_gradient_error(name)


def finished(x: Values, shape: Shape, kind: type = float) -> Values:
    """The result of a formula, as a Python number if it is a single draw and is not traced."""
    return kind(x) if shape is None and _core.tracer() is None else x


def checked(x: Array) -> Array:
    """Wait for an op that checks its own parameters, so that a wrong one raises now."""
    if _core.tracer() is None:
        _core.wait(x)
    return x


@with_shortcut
def draw_uniform(stream: _core.Generator, shape: Shape, dtype: DTypeLike | None = None) -> Values:
    x = _core.random_uniform(None, to_dtype(dtype)._code, sizes_of(shape), stream)
    return finished(x, shape)


@with_shortcut
def draw_normal(stream: _core.Generator, shape: Shape, dtype: DTypeLike | None = None) -> Values:
    x = _core.random_normal(None, to_dtype(dtype)._code, sizes_of(shape), stream)
    return finished(x, shape)


@with_shortcut
def draw_exponential(
    stream: _core.Generator, shape: Shape, dtype: DTypeLike | None = None
) -> Values:
    """In float64 it is never 0."""
    x = _core.random_exponential(None, to_dtype(dtype)._code, sizes_of(shape), stream)
    return finished(x, shape)


@with_shortcut
def draw_integers(stream: _core.Generator, shape: Shape, low: int, high: int) -> Values:
    x = _core.random_integers(None, dtypes.int64._code, sizes_of(shape), stream, low, high)
    return finished(x, shape, int)


@with_shortcut
def draw_gamma(stream: _core.Generator, shape: Shape, alpha: Values) -> Values:
    return finished(_core.random_gamma(stream, alpha, sizes_of(shape)), shape)


@with_shortcut
def draw_poisson(stream: _core.Generator, shape: Shape, rate: Values) -> Values:
    return finished(checked(_core.random_poisson(stream, rate, sizes_of(shape))), shape, int)


@with_shortcut
def draw_binomial(stream: _core.Generator, shape: Shape, trials: Values, p: Values) -> Values:
    return finished(checked(_core.random_binomial(stream, trials, p, sizes_of(shape))), shape, int)
