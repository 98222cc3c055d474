"""Discrete Fourier transforms, as in ``numpy.fft`` and the array API's extension.

``n``, or ``s`` for several axes, is the length of the signal. The operand is cropped or padded with
zeros to suit it. ``norm`` says which direction is divided by the number of points: ``"backward"``,
which is the default, ``"forward"``, or with ``"ortho"`` both, by its square root.
"""

from __future__ import annotations

import numbers
import warnings
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from . import _core
from ._base import dtypes
from ._base.axes import resolve_axis, to_tuple
from ._base.conversion import asarray
from ._base.devices import DeviceLike, to_device
from ._base.dtypes import DTypeLike, to_dtype
from ._base.publishing import publish
from ._base.sizes import Size, example_of, to_integer
from ._dispatch.delegation import make_delegating
from ._dispatch.outputs import store
from ._elementwise import conj
from ._ops.arguments import position_in
from ._ops.generated import fft as _generated
from ._ops.generated.fft import *
from ._typing import Array, ArrayLike, Integers, Output

__all__ = [
    "fft",
    "fft2",
    "fftfreq",
    "fftn",
    "fftshift",
    "hfft",
    "ifft",
    "ifft2",
    "ifftn",
    "ifftshift",
    "ihfft",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftfreq",
    "rfftn",
]
__all__ += _generated.__all__

_Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None
_List: TypeAlias = Sequence[int] | None
_Op: TypeAlias = Callable[..., Array]

_NORMS = ("backward", "ortho", "forward")  # As in the C interface.


def _code_of(norm: _Norm) -> int:
    return 0 if norm is None else position_in(_NORMS, norm, "norm")


def _finished(result: Array, a: Array, axes: Sequence[int], out: Output) -> Array:
    """NumPy keeps float16 only if no transform comes before the last, to make it complex."""
    if a.dtype is dtypes.float16 and result.dtype is dtypes.float32 and len(axes) == 1:
        result = _core.astype(result, a.dtype._code)
    return result if out is None else store("fft", result, out, "same_kind")


def _of_line(op: _Op, a: ArrayLike, n: int | None, axis: int, norm: int, out: Output) -> Array:
    x = asarray(a)
    if n is not None and example_of(n) < 1:
        raise ValueError(f"cannot transform {n} points; a Fourier transform needs at least one")
    return _finished(op(x, None if n is None else (n,), (axis,), norm), x, (axis,), out)


def _cooked(x: Array, s: _List, axes: _List) -> tuple[list[int | None], list[int]]:
    """A length or None for each axis, and the axes."""
    if s is None:
        axes = range(x.ndim) if axes is None else axes
    else:
        s = list(s)
        if axes is None or any(n is None for n in s):
            message = "as in NumPy 2, s needs axes as well, and has -1 for a whole axis, not None"
            warnings.warn(message, DeprecationWarning, stacklevel=4)
        axes = range(-len(s), 0) if axes is None else axes
    resolved = [resolve_axis(axis, x.ndim) for axis in to_tuple(axes)]
    if s is not None and len(s) != len(resolved):
        raise ValueError(f"s is {s} and axes is {axes}, but they must have the same length")
    return [None] * len(resolved) if s is None else list(s), resolved


def _of_axes(op: _Op, a: ArrayLike, s: _List, axes: _List, norm: _Norm, out: Output) -> Array:
    result = x = asarray(a)
    lengths, axes = _cooked(x, s, axes)
    code = _code_of(norm)
    if not axes and op in (_core.rfftn, _core.irfftn):
        raise IndexError("a real Fourier transform needs at least one axis")
    if axes and len(set(axes)) == len(axes) and (s is None or all(n is not None for n in lengths)):
        return _finished(op(x, None if s is None else lengths, axes, code), x, axes, out)

    # One axis at a time, in NumPy's order, so that an axis may be named twice.
    other = _core.ifftn if op in (_core.ifftn, _core.irfftn) else _core.fftn
    steps = [
        (op if i == len(axes) - 1 else other, n, axis)
        for i, (n, axis) in enumerate(zip(lengths, axes, strict=True))
    ]
    for step, n, axis in steps if op is _core.irfftn else steps[::-1]:
        if n is None and s is None and step is _core.irfftn:
            n = 2 * (x.shape[axis] - 1)
        elif (n is None and s is None) or (n is not None and example_of(n) == -1):
            n = x.shape[axis]
        result = _of_line(step, result, n, axis, code, None)
    return _finished(result, x, axes, out)


def fft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The transform along one axis."""
    return _of_line(_core.fftn, a, n, axis, _code_of(norm), out)


def ifft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`fft`."""
    return _of_line(_core.ifftn, a, n, axis, _code_of(norm), out)


def rfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The first ``n // 2 + 1`` bins of a real signal's transform. The rest are their conjugates."""
    return _of_line(_core.rfftn, a, n, axis, _code_of(norm), out)


def irfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`rfft`. By default, ``m`` bins give ``2 * (m - 1)`` samples."""
    return _of_line(_core.irfftn, a, n, axis, _code_of(norm), out)


def hfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The real transform of a signal with Hermitian symmetry, of which ``a`` is the first half."""
    return _of_line(_core.irfftn, conj(asarray(a)), n, axis, 2 - _code_of(norm), out)


def ihfft(
    a: ArrayLike, n: int | None = None, axis: int = -1, norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`hfft`."""
    bins = _of_line(_core.rfftn, a, n, axis, 2 - _code_of(norm), None)
    return store("ihfft", conj(bins), out, "same_kind")


def fftn(
    a: ArrayLike, s: _List = None, axes: _List = None, norm: _Norm = None, out: Output = None
) -> Array:
    """The transform along some axes, or along all."""
    return _of_axes(_core.fftn, a, s, axes, norm, out)


def ifftn(
    a: ArrayLike, s: _List = None, axes: _List = None, norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`fftn`."""
    return _of_axes(_core.ifftn, a, s, axes, norm, out)


def rfftn(
    a: ArrayLike, s: _List = None, axes: _List = None, norm: _Norm = None, out: Output = None
) -> Array:
    """As :func:`rfft` along the last of the axes, and :func:`fft` along the others."""
    return _of_axes(_core.rfftn, a, s, axes, norm, out)


def irfftn(
    a: ArrayLike, s: _List = None, axes: _List = None, norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`rfftn`. ``s`` is the shape of the result along the axes."""
    return _of_axes(_core.irfftn, a, s, axes, norm, out)


def fft2(
    a: ArrayLike, s: _List = None, axes: _List = (-2, -1), norm: _Norm = None, out: Output = None
) -> Array:
    """As :func:`fftn`, but by default along the last two axes."""
    return _of_axes(_core.fftn, a, s, axes, norm, out)


def ifft2(
    a: ArrayLike, s: _List = None, axes: _List = (-2, -1), norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`fft2`."""
    return _of_axes(_core.ifftn, a, s, axes, norm, out)


def rfft2(
    a: ArrayLike, s: _List = None, axes: _List = (-2, -1), norm: _Norm = None, out: Output = None
) -> Array:
    """As :func:`rfftn`, but by default along the last two axes."""
    return _of_axes(_core.rfftn, a, s, axes, norm, out)


def irfft2(
    a: ArrayLike, s: _List = None, axes: _List = (-2, -1), norm: _Norm = None, out: Output = None
) -> Array:
    """The inverse of :func:`rfft2`."""
    return _of_axes(_core.irfftn, a, s, axes, norm, out)


def _bin_count(name: str, n: int) -> int:
    if type(n) is int and n >= 0:
        return n
    if not isinstance(n, numbers.Integral | Size) or example_of(n) < 0:
        raise ValueError(f"{name}: n is {n!r}, but must be a positive integer")
    count: int = to_integer(n)
    return count


def _numbers(count: int, device: DeviceLike | None) -> Array:
    return _core.arange(to_device(device), dtypes.float64._code, 0, count, 1)


def _frequencies(bins: Array, n: Any, d: Any, dtype: DTypeLike | None) -> Array:
    if isinstance(n, Size) or type(d) not in (int, float):
        n, d = asarray(n, device=bins.device), asarray(d, device=bins.device)
    result: Array = bins * (1.0 / (n * d))
    if dtype is None:
        return result
    if (target := to_dtype(dtype)).kind != "f":
        raise TypeError(f"frequencies need a real floating dtype, but got {target}")
    return _core.astype(result, target._code)


def fftfreq(
    n: int, d: ArrayLike = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each bin of :func:`fft`, for ``n`` samples that are ``d`` apart."""
    n = _bin_count("fftfreq", n)
    bins = _numbers(n, device)
    return _frequencies(_core.where(bins < (n + 1) // 2, bins, bins - n), n, d, dtype)


def rfftfreq(
    n: int, d: ArrayLike = 1.0, device: DeviceLike | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The frequency of each bin of :func:`rfft`, for ``n`` samples that are ``d`` apart."""
    n = _bin_count("rfftfreq", n)
    return _frequencies(_numbers(n // 2 + 1, device), n, d, dtype)


def _shifted(given: ArrayLike, axes: Integers | None, sign: int) -> Array:
    x = asarray(given, copy=True)
    for axis in range(x.ndim) if axes is None else to_tuple(axes):
        x = _core.roll(x, sign * (x.shape[resolve_axis(axis, x.ndim)] // 2), axis)
    return x


def fftshift(x: ArrayLike, axes: Integers | None = None) -> Array:
    """Move the bin of frequency 0 to the middle of some axes, or of all."""
    return _shifted(x, axes, 1)


def ifftshift(x: ArrayLike, axes: Integers | None = None) -> Array:
    """The inverse of :func:`fftshift`."""
    return _shifted(x, axes, -1)


publish(globals())
make_delegating(globals(), np.fft)
