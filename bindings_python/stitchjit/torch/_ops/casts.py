"""Conversions between dtypes, as PyTorch's kernels make them."""

from __future__ import annotations

from typing import Any

import torch

from ..._base import dtypes
from ..._base.dtypes import DType, widened
from ..._base.limits import finfo, iinfo
from ..._plugins.formulas import IS_X86
from ..._plugins.writer import Operand, Term, Unsupported, Writer
from .._private import untraced
from .table import lowers


def is_on_cpu(g: Writer) -> bool:
    """Some of PyTorch's kernels differ by device. The writer of a dry run has no device."""
    return g.device == "cpu"


def rounded(number: float, dtype: DType) -> float:
    """The nearest value that a floating-point dtype holds."""
    with untraced():
        exact = torch.tensor(float(number), dtype=torch.float64, device="cpu")
        return float(exact.to(getattr(torch, dtype.name)))


def converted(g: Writer, x: Any, dtype: DType) -> Operand:
    """A tensor or a number in that dtype. A half type is reached through float32."""
    if isinstance(x, Operand) and x.dtype is dtype:
        return x
    if dtype.kind != "c" and (
        isinstance(x, complex) or isinstance(x, Operand) and x.dtype.kind == "c"
    ):
        raise Unsupported("it drops an imaginary part")
    is_float = x.dtype.kind == "f" if isinstance(x, Operand) else isinstance(x, float)
    y = _truncated(g, x, dtype) if is_float and dtype.kind in "iu" else g.cast(x, widened(dtype))
    return Operand(g.cast(y, dtype), dtype, x.dims if isinstance(x, Operand) else ())


def _truncated(g: Writer, x: Any, dtype: DType) -> Term:
    """Convert floats as the processor does, to an integer dtype that wraps around to ``dtype``.

    Out of range and for NaN, an x86 gives the least integer, whereas our cast saturates.
    """
    through = dtypes.int32 if dtype.name in ("int8", "int16", "uint16", "int32") else dtypes.int64
    x = g.cast(x, widened(x.dtype) if isinstance(x, Operand) else dtypes.float64)
    bounds = iinfo(through)
    whole = g.cast(x, through)
    if is_x86 := IS_X86 and is_on_cpu(g):
        whole = g.where(x < -float(bounds.min), whole, bounds.min)
    if dtype is not dtypes.uint64:
        return whole
    if is_x86:
        x, whole = (g.where(x >= 2.0**64, 0, y) for y in (x, whole))
    return g.where(x > 0, g.cast(x, dtype), g.cast(whole, dtype))


def require_fit(g: Writer, x: Operand, dtype: DType) -> None:
    """Fail a run if the one element of x overflows that dtype, as a kernel does for a scalar."""
    if x.dtype is dtype or dtypes.bool in (x.dtype, dtype) or not is_on_cpu(g):
        return
    value = x.to(dtypes.float64)
    if dtype.kind == "f":
        fits = (g.abs(value) <= float(finfo(dtype).max)) | g.logical_not(g.isfinite(value))
    else:
        bounds = iinfo(dtype)
        wraps = dtype.kind == "u" and x.dtype.kind == "i"
        fits = (value >= float(-bounds.max if wraps else bounds.min)) & (
            value < float(bounds.max + 1) if x.dtype.kind == "f" else x <= bounds.max
        )
    g.require(fits, f"value cannot be converted to {dtype.name} without overflow")


@lowers("_to_copy", "clone", "lift_fresh_copy", "prims::convert_element_type")
def _convert(g: Writer, x: Operand) -> Term:
    return converted(g, x, g.result_dtype)


@lowers("copy")
def _copy(g: Writer, x: Operand, source: Any) -> Term:
    if not isinstance(source, Operand):
        raise Unsupported("it copies a number")
    return g.broadcast_to(_convert(g, source), x.shape)
