"""NumPy's ``out=``, ``where=`` and ``casting=``.

A result is computed from the values that its operands had before the write, so an operand may
overlap ``out``.
"""

from __future__ import annotations

from typing import Any, cast

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, is_array
from .._base.dtypes import DType
from .._typing import Array, ArrayLike, Casting, Output
from .fallback import run_in_numpy


def target_of(name: str, out: Output) -> Array | np.ndarray[Any, Any] | None:
    """The array that ``out`` names, which may be in a tuple."""
    if isinstance(out, tuple):
        if len(out) != 1:
            raise ValueError(f"{name}: has one result, but out is a tuple of {len(out)}")
        (out,) = out
    if out is None or is_array(out) or isinstance(out, np.ndarray):
        return out
    raise TypeError(f"{name}: writes into an array, but got a {type(out).__name__}")


def check_cast(name: str, source: DType, target: Any, casting: Casting) -> None:
    """Raise unless ``casting`` allows the cast. ``target`` is a DType or a NumPy dtype."""
    if source is target and casting == "same_kind":
        return
    if source is dtypes.bfloat16 or target is dtypes.bfloat16:
        # NumPy has no bfloat16, so ask about float32 in its place as a source, and about float16
        # as a target. float16 itself does not fit bfloat16 exactly.
        is_exact = casting not in ("same_kind", "unsafe")
        allowed = source is target or (
            casting not in ("no", "equiv")
            and not (is_exact and source is dtypes.float16)
            and np.can_cast(
                np.float32 if source is dtypes.bfloat16 else source.dtype,
                np.float16 if target is dtypes.bfloat16 else target,
                casting,
            )
        )
    else:
        allowed = np.can_cast(source.dtype, target, casting)
    if not allowed:
        raise TypeError(f"{name}: cannot cast {source} to {target} under the rule {casting!r}")


def cast_checked(name: str, x: ArrayLike, dtype: DType, casting: Casting) -> Array:
    """Cast ``x``, if ``casting`` allows it. An unsafe cast drops an imaginary part."""
    x = as_uncommitted(x)
    check_cast(name, x.dtype, dtype, casting)
    if x.dtype is dtype:
        return x
    return _core.astype(x.real if x.dtype.kind == "c" and dtype.kind in "iuf" else x, dtype._code)


def _check_broadcast(name: str, what: str, given: tuple[int, ...], shape: tuple[int, ...]) -> None:
    pairs = zip(given[::-1], shape[::-1], strict=False)
    if len(given) > len(shape) or any(n != size and n != 1 for n, size in pairs):
        raise ValueError(f"{name}: cannot broadcast {what} of shape {given} to shape {shape}")


def to_mask(name: str, where: ArrayLike, shape: tuple[int, ...] | None = None) -> Array:
    """The argument ``where`` as bools, broadcast to ``shape`` if that is given."""
    mask = as_uncommitted(where)
    rule: Casting = "safe" if hasattr(where, "dtype") else "unsafe"
    mask = cast_checked(f"{name}: where", mask, dtypes.bool, rule)
    if shape is None:
        return mask
    _check_broadcast(name, "where", mask.shape, shape)
    return _core.broadcast_to(mask, shape)


def store(name: str, result: Array, out: Output, casting: Casting = "unsafe") -> Array:
    """Write ``result`` into an ``out`` of the same shape. Return ``out``, or else ``result``."""
    if out is None or (target := target_of(name, out)) is None:
        return result
    if target.shape != result.shape:
        raise ValueError(f"{name}: out has shape {target.shape}, but needs {result.shape}")
    return store_elements(name, result, target, True, casting)


def store_elements(
    name: str, result: Array, out: Output, where: ArrayLike, casting: Casting
) -> Array:
    """As :func:`store`, but the result is broadcast, and is written only where ``where`` holds."""
    target = target_of(name, out)
    if target is None:
        return result if where is True else _core.where(to_mask(name, where), result, False)
    if result.shape != target.shape:
        _check_broadcast(name, "a result", result.shape, target.shape)
    mask = True if where is True else to_mask(name, where, target.shape)
    if isinstance(target, np.ndarray):
        check_cast(name, result.dtype, target.dtype, casting)
        destination = f"{name} into a NumPy array"
        run_in_numpy(destination, np.copyto, (target, result, "unsafe", mask), {}, target)
        return cast("Array", target)
    result = cast_checked(name, result, target.dtype, casting)
    target[...] = result if mask is True else _core.where(mask, result, target)
    return target
