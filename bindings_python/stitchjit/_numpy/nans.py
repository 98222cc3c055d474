"""Reductions and scans that skip NaN."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from .. import _core
from .._base.conversion import (
    asarray,
)
from .._base.dtypes import to_dtype
from .._dispatch.outputs import store, target_of, to_mask
from .._elementwise import (
    isnan,
)
from .._ops.arguments import (
    is_violated,
    lenient_axis,
)
from .._ops.generated import top as ops
from .._typing import Array, ArrayLike, Output
from .functions import cumprod, cumsum

__all__ = [
    "nanargmax", "nanargmin", "nancumprod", "nancumsum", "nanmax", "nanmean", "nanmin", "nanprod",
    "nanstd", "nansum", "nanvar",
]  # fmt: skip

_Function = TypeVar("_Function", bound=Callable[..., Array])
# Computes a variant from the original function, the array, and the other arguments by name.
_Rule: TypeAlias = Callable[..., Array]
_LENIENT = ("nanmax", "nanmin", "nanprod", "nansum")


def _variant(original: _Function, what: str, rule: _Rule) -> _Function:
    """The function that is like ``original``, with its signature, but follows a rule for floats."""
    code = inspect.unwrap(original).__code__
    name, parameters = f"nan{original.__name__}", code.co_varnames[1 : code.co_argcount]

    def variant(a: ArrayLike, *args: Any, **options: Any) -> Array:
        x, named = asarray(a), dict(zip(parameters, args, strict=False))
        if len(named) < len(args):
            return original(x, *args, **options)  # It raises.
        options = dict(**named, **options)
        if not x.ndim and name in _LENIENT:
            options["axis"] = lenient_axis(x, options.get("axis"))
        return rule(original, x, **options) if x.dtype.kind in "fc" else original(x, **options)

    variant.__name__ = variant.__qualname__ = name
    variant.__doc__ = f"The {what} of the elements that are not NaN."
    vars(variant)["__signature__"] = inspect.signature(original)
    return cast("_Function", variant)


def _replacing(neutral: int) -> _Rule:
    return lambda fold, x, **options: fold(_core.where(isnan(x), neutral, x), **options)


def _masking(moment: _Rule, x: Array, where: ArrayLike = True, **options: Any) -> Array:
    name, out = f"nan{moment.__name__}", target_of(moment.__name__, options.get("out"))
    for dtype in (options.get("dtype"), None if out is None else out.dtype):
        if to_dtype(dtype).kind not in "fc":
            raise TypeError(f"{name}: the result for {x.dtype} cannot be {to_dtype(dtype)}")
    kept = ~isnan(x) if where is True else ~isnan(x) & to_mask(name, where, x.shape)
    return moment(x, where=kept, **options)


def _extreme(worst: float) -> _Rule:
    def rule(fold: _Rule, x: Array, out: Output = None, **options: Any) -> Array:
        is_missing = isnan(x)
        initial = options.get("initial")
        if is_unbounded := initial is None or initial != initial:
            options["initial"] = None if initial is None else worst
        found = fold(_core.where(is_missing, worst, x), **options)
        if is_unbounded:
            is_missing = is_missing | ~to_mask(fold.__name__, options.get("where", True))
            is_empty = _core.all(is_missing, options.get("axis"), options.get("keepdims", False))
            found = _core.where(is_empty, math.nan, found)
        return store(f"nan{fold.__name__}", found, out)

    return rule


def _position(worst: float) -> _Rule:
    def rule(find: _Rule, x: Array, **options: Any) -> Array:
        is_missing = isnan(x)
        if x.size and is_violated(is_missing.all(options.get("axis"))):
            raise ValueError(f"nan{find.__name__}: All-NaN slice encountered")
        return find(_core.where(is_missing, worst, x), **options)

    return rule


nansum = _variant(ops.sum, "sum", _replacing(0))
nanprod = _variant(ops.prod, "product", _replacing(1))
nancumsum = _variant(cumsum, "running sum", _replacing(0))
nancumprod = _variant(cumprod, "running product", _replacing(1))
nanmean = _variant(ops.mean, "mean", _masking)
nanvar = _variant(ops.var, "variance", _masking)
nanstd = _variant(ops.std, "standard deviation", _masking)
nanmax = _variant(ops.max, "greatest", _extreme(-math.inf))
nanmin = _variant(ops.min, "least", _extreme(math.inf))
nanargmax = _variant(ops.argmax, "position of the greatest", _position(-math.inf))
nanargmin = _variant(ops.argmin, "position of the least", _position(math.inf))
