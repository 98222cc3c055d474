"""Differences, integrals, interpolation and convolution of sampled functions."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

from .. import _core
from .._base import dtypes
from .._base.axes import reduced_axes, resolve_axis
from .._base.conversion import (
    as_uncommitted,
    asarray,
    is_array,
    unless_scalar,
)
from .._dispatch.outputs import cast_checked
from .._elementwise import (
    isfinite,
)
from .._ops.arguments import (
    along,
    flatten,
    on_axis,
    position_in,
)
from .._ops.generated import top as ops
from .._ops.generated.top import concat
from .._ops.manipulation import diff
from .._typing import Array, ArrayLike, Integers

__all__ = ["convolve", "correlate", "ediff1d", "gradient", "interp", "trapezoid", "unwrap"]

_Mode: TypeAlias = Literal["valid", "same", "full"]


def _vector(name: str, given: ArrayLike) -> Array:
    x = as_uncommitted(given)
    if x.ndim > 1 or not x.size:
        raise ValueError(f"{name}: needs vectors that are not empty, but got shape {x.shape}")
    return x if x.ndim else x[None]


def _correlated(name: str, x: Array, taps: Array, mode: Any) -> Array:
    if isinstance(mode, str) or operator.index(mode) not in range(3):  # NumPy also numbers them.
        mode = position_in(("valid", "same", "full"), mode, f"{name}: mode")
    width = taps.size
    if mode == 1:
        return _core.correlate(x, taps, width // 2, (width - 1) // 2)
    return (
        _core.correlate(x, taps, width - 1, width - 1) if mode else _core.correlate(x, taps, 0, 0)
    )


def convolve(a: ArrayLike, v: ArrayLike, mode: _Mode = "full") -> Array:
    """The convolution of two vectors: all of it, its middle, or where they overlap fully."""
    x, y = _vector("convolve", a), _vector("convolve", v)
    longer, shorter = (y, x) if y.size > x.size else (x, y)
    return _correlated("convolve", longer, _core.copy(shorter[::-1]), mode)


def correlate(a: ArrayLike, v: ArrayLike, mode: _Mode = "valid") -> Array:
    """The sum over ``n`` of ``a[n + k] * conj(v[n])``, for each ``k`` that the mode includes."""
    x, y = _vector("correlate", a), _vector("correlate", v)
    y = y.conj() if y.dtype.kind == "c" else y
    if y.size > x.size:
        return _core.copy(_correlated("correlate", y, x, mode)[::-1])
    return _correlated("correlate", x, y, mode)


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: float | None = None,
) -> Array:
    """Interpolate linearly between the values ``fp`` at the ascending points ``xp``.

    Beyond those, the result is ``left`` or ``right``, by default the nearest value. With a
    ``period`` the function repeats, and the points may come in any order.
    """
    if period is None:
        return _core.interp(x, xp, fp, left, right)
    if period == 0:
        raise ValueError("interp: the period must not be 0")
    period = abs(period)
    x, knots = (as_uncommitted(one, dtypes.float64) % period for one in (x, xp))
    if knots.ndim != 1 or knots.shape != (values := as_uncommitted(fp)).shape:
        raise ValueError("interp: xp and fp must be vectors of one length")
    order = ops.argsort(knots)
    knots, values = knots[order], values[order]
    knots = concat([knots[-1:] - period, knots, knots[:1] + period])
    return _core.interp(x, knots, concat([values[-1:], values, values[:1]]), None, None)


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences of neighbours in the flattened array, with any values put around them."""
    x = flatten(ary)
    steps = x[1:] - x[:-1]
    if to_begin is None and to_end is None:
        return steps
    parts = [part for part in (to_begin, steps, to_end) if part is not None]
    return concat([flatten(cast_checked("ediff1d", part, x.dtype, "same_kind")) for part in parts])


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The integral along an axis by the trapezoid rule, for samples at ``x`` or ``dx`` apart."""
    y = asarray(y)
    last = resolve_axis(axis, y.ndim)
    if x is not None:
        x = as_uncommitted(x)
        dx = on_axis(diff(x), last, y.ndim) if x.ndim == 1 else diff(x, 1, axis)
    return ((y[along(last, 1, None)] + y[along(last, None, -1)]) * dx / 2.0).sum(axis)


def unwrap(
    p: ArrayLike, discont: float | None = None, axis: int = -1, *, period: float = 2 * math.pi
) -> Array:
    """Add multiples of the period, so that no step is larger than ``discont`` or half a period."""
    x = asarray(p)
    axis = resolve_axis(axis, x.ndim)
    steps = diff(x, 1, axis)
    is_whole = (dtype := dtypes.result_type(steps, period)).kind in "iu"
    half = period // 2 if is_whole else period / 2
    wrapped = (steps + half) % period - half
    if not is_whole or period % 2 == 0:  # A step of half a period keeps its sign.
        wrapped = _core.where((wrapped == -half) & (steps > 0), half, wrapped)
    is_small = abs(steps) < (period / 2 if discont is None else discont)
    rest = x[along(axis, 1, None)] + _core.where(is_small, 0, wrapped - steps).cumsum(axis)
    return concat([x[along(axis, 0, 1)], rest], axis, dtype=dtype, casting="unsafe")


def _one_sided(f: Sequence[Array], near: Any, far: Any) -> Array:
    """The slope at ``f[0]`` of the parabola through three samples, given their signed spacing."""
    span = near + far
    return (  # type: ignore[no-any-return]
        -(near + span) / (near * span) * f[0]
        + span / (near * far) * f[1]
        - near / (far * span) * f[2]
    )


def _derivative(f: Array, axis: int, spacing: Any, edge_order: int) -> Array:
    """Central differences along an axis. The spacing is one number, or the coordinates."""
    if f.shape[axis] <= edge_order:
        raise ValueError(f"gradient: needs {edge_order + 1} elements on axis {axis} of {f.shape}")
    before, after = f[along(axis, None, -2)], f[along(axis, 2, None)]
    if is_array(spacing) and spacing.ndim:
        if spacing.shape != (f.shape[axis],):
            raise ValueError(
                f"gradient: coordinates of shape {spacing.shape} do not fit axis {axis}"
            )
        gaps = diff(spacing if spacing.dtype.kind in "fc" else spacing.astype(dtypes.float64))
        back, ahead = on_axis(gaps[:-1], axis, f.ndim), on_axis(gaps[1:], axis, f.ndim)
        # With even gaps the centre has no weight, so a NaN there must not count.
        centre = f[along(axis, 1, -1)]
        centre = _core.where((gaps == gaps[0]).all() & ~isfinite(centre), 0, centre)
        middle = (
            -ahead / (back * (back + ahead)) * before
            + (ahead - back) / (back * ahead) * centre
            + back / (ahead * (back + ahead)) * after
        )
        gap: Callable[[int], Any] = gaps.__getitem__
    else:
        middle, gap = (after - before) / (2.0 * spacing), lambda _: spacing
    head = [f[along(axis, i, i + 1)] for i in range(edge_order + 1)]
    tail = [f[along(axis, -1 - i, -i or None)] for i in range(edge_order + 1)]
    if edge_order == 1:
        first, last = (head[1] - head[0]) / gap(0), (tail[0] - tail[1]) / gap(-1)
    else:
        first, last = _one_sided(head, gap(0), gap(1)), -_one_sided(tail, gap(-1), gap(-2))
    return as_uncommitted(
        concat([first, middle, last], axis), None if f.dtype.kind == "b" else f.dtype
    )


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: Integers | None = None, edge_order: Literal[1, 2] = 1
) -> Any:
    """The derivative along each of some axes, by default all, from central differences.

    ``varargs`` is one spacing for all the axes, or for each axis a spacing or the coordinates. The
    result is an array for one axis, and otherwise a tuple.
    """
    x = asarray(f)
    x = x if x.dtype.kind in "fcb" else x.astype(dtypes.float64)
    axes, spacings = reduced_axes(x, axis), [unless_scalar(one) for one in varargs or [1.0]]
    if len(spacings) == 1 and not getattr(spacings[0], "ndim", 0):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: got {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order is {edge_order}, but must be 1 or 2")
    slopes = [_derivative(x, *pair, edge_order) for pair in zip(axes, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else tuple(slopes)
