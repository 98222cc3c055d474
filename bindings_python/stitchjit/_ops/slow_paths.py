"""What the generated functions do when they are given options of NumPy's that their ops lack.

The schema names the slow path of each op. It is called with the op's name, and then with the
Python function's first argument, and then with the others by keyword.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

from .. import _core, _elementwise
from .._base import dtypes
from .._base.axes import reduced_count, resolve_axis, to_tuple
from .._base.conversion import as_uncommitted, asarray, is_array, resolve_order
from .._base.dtypes import DType, DTypeLike, optional_code, to_dtype
from .._dispatch.outputs import cast_checked, store, target_of, to_mask
from .._typing import Array, ArrayLike, Casting, IndexMode, Integers, Order, Output
from .arguments import apply_index_mode, as_indices, flatten

_Axes: TypeAlias = "Integers | None"
_DType: TypeAlias = "DTypeLike | None"

_OPS: dict[str, Callable[..., Array]] = vars(_core)
# The elementwise function that each reduction folds with.
_COMBINERS = {
    "sum": _elementwise.add,
    "prod": _elementwise.multiply,
    "max": _elementwise.maximum,
    "min": _elementwise.minimum,
}


def _masked(name: str, x: ArrayLike, where: ArrayLike, neutral: ArrayLike) -> ArrayLike:
    if where is True:
        return x
    x = as_uncommitted(x)
    return _core.where(to_mask(name, where, x.shape), x, neutral)


def _one_value(initial: ArrayLike, dtype: DType) -> Array:
    value = as_uncommitted(initial, dtype)
    if value.ndim:
        raise ValueError(f"initial must be one value, but has shape {value.shape}")
    return value


def _accumulator(name: str, x: ArrayLike, dtype: _DType, out: Output) -> int:
    """The dtype code of a sum or a product: ``dtype``, or the promotion of ``x`` and ``out``."""
    if dtype is None and (target := target_of(name, out)) is not None:
        dtype = dtypes.result_type(as_uncommitted(x), target)
    return optional_code(dtype)


def total(
    name: str, x: ArrayLike, axis: _Axes, dtype: _DType, out: Output, keepdims: bool, **options: Any
) -> Array:
    code = _accumulator(name, x, dtype, out)
    result = _OPS[name](_masked(name, x, options["where"], name == "prod"), axis, code, keepdims)
    if options["initial"] is not None:
        result = _COMBINERS[name](result, _one_value(options["initial"], result.dtype))
    return store(name, result, out)


def extreme(
    name: str, x: ArrayLike, axis: _Axes, out: Output, keepdims: bool, initial: Any, where: Any
) -> Array:
    if initial is None:
        if where is not True:
            raise ValueError(f"{name}: where needs initial too, for lines with no elements")
        return store(name, _OPS[name](x, axis, keepdims), out)
    x = as_uncommitted(x)
    start = _one_value(initial, x.dtype)
    if reduced_count(x, axis) == 0:
        return store(name, _core.where(_core.any(x, axis, keepdims), start, start), out)
    found = _OPS[name](_masked(name, x, where, start), axis, keepdims)
    return store(name, _COMBINERS[name](found, start), out)


def truth(name: str, x: ArrayLike, axis: _Axes, out: Output, keepdims: bool, where: Any) -> Array:
    return store(name, _OPS[name](_masked(name, x, where, name == "all"), axis, keepdims), out)


def position(name: str, x: ArrayLike, axis: int | None, out: Output, keepdims: bool) -> Array:
    positions, target = _OPS[name](x, axis, keepdims), target_of(name, out)
    if target is not None and target.dtype.kind not in "iu":
        raise TypeError(f"{name}: out must hold integers, but is {target.dtype}")
    return store(name, positions, target)


def _statistic_dtype(x: Array, dtype: _DType) -> DType:
    return to_dtype(dtype, x.dtype if x.dtype.kind in "fc" else dtypes.float64)


def _average(
    name: str, x: Array, axis: _Axes, dtype: DType, keepdims: bool, where: Any, ddof: float = 0
) -> Array:
    """``sum / (count - ddof)``. With an integer dtype, the quotient is truncated."""
    sums = _core.sum(_masked("sum", x, where, False), axis, dtype._code, keepdims)
    if where is True:
        count = as_uncommitted(reduced_count(x, axis))
    else:
        count = _core.count_nonzero(to_mask(name, where, x.shape), axis, keepdims)
    return _core.astype(sums / _core.where(count > ddof, count - ddof, math.nan), dtype._code)


def mean(
    name: str, x: ArrayLike, axis: _Axes, dtype: _DType, out: Output, keepdims: bool, where: Any
) -> Array:
    x = as_uncommitted(x)
    target = _statistic_dtype(x, dtype)
    if where is True and target.kind in "fc":
        result = _core.mean(x if dtype is None else asarray(x, target), axis, keepdims)
    else:
        wide = _average(name, x, axis, dtypes.widened(target), keepdims, where)
        result = _core.astype(wide, target._code)
    return store(name, result, out)


def dispersion(
    name: str, x: ArrayLike, axis: _Axes, dtype: _DType, out: Output, keepdims: bool, **options: Any
) -> Array:
    where, centre = options["where"], options["mean"]
    if options["correction"] and options["ddof"]:
        raise ValueError("correction and ddof are one setting; give only one")
    x, ddof = asarray(x), options["correction"] or options["ddof"]
    target = None if dtype is None else to_dtype(dtype)
    if where is True and centre is None and (target is None or target.kind in "fc"):
        x = x if target is None else asarray(x, target)
        return store(name, _OPS[name](x, axis, ddof, keepdims), out)
    wide = dtypes.widened(target := _statistic_dtype(x, target))
    if centre is None:
        centre = _average(name, x, axis, wide, True, where)
    deviations = as_uncommitted(_masked(name, x - centre, where, False))
    squares = (deviations * deviations.conj()).real
    if target.kind == "c":
        target = wide = dtypes.part_of(target)
    variance = _average(name, squares, axis, wide, keepdims, where, ddof)
    result = variance if name == "var" else _elementwise.sqrt(variance)
    return store(name, _core.astype(result, target._code), out)


def scan(
    name: str, x: ArrayLike, axis: int | None, dtype: _DType, out: Output, include_initial: bool
) -> Array:
    code = optional_code(dtype) if out is None else _accumulator(name, x, dtype, out)
    if axis is None:
        if (x := asarray(x)).ndim > 1:
            raise ValueError(f"{name}: needs an axis for an array of shape {x.shape}")
        x, axis = flatten(x), 0
    return store(name, _OPS[name](x, axis, code, include_initial), out)


def cast_all(name: str, operands: Sequence[ArrayLike], dtype: _DType, casting: Casting) -> Any:
    if dtype is None:
        return operands
    return [cast_checked(name, x, to_dtype(dtype), casting) for x in operands]


def join(
    name: str, arrays: Iterable[Any], axis: int | None, out: Output, dtype: _DType, casting: Casting
) -> Array:
    """Each array is cast straight to the dtype of the result."""
    parts, target = [as_uncommitted(x) for x in arrays], target_of(name, out)
    if target is not None and dtype is not None:
        raise TypeError(f"{name}: takes out or dtype, but not both")
    if dtype is None and parts:
        dtype = dtypes.result_type(*parts) if target is None else target.dtype
    parts = cast_all(name, parts, dtype, casting)
    if axis is None and name == "concat":
        parts, axis = [flatten(x) for x in parts], 0
    return store(name, _OPS[name](parts, axis), out)


def vecdot(
    name: str, x1: ArrayLike, x2: ArrayLike, out: Output, axis: int, dtype: _DType, casting: Casting
) -> Array:
    return store(name, _core.vecdot(*cast_all(name, (x1, x2), dtype, casting), axis), out, casting)


def reshape(name: str, x: ArrayLike, shape: Integers, order: Order, copy: bool | None) -> Array:
    source = asarray(x)
    if (letter := resolve_order(order, source)) == "K":
        raise ValueError(f"{name}: order is 'K', but must be 'C', 'F' or 'A'")
    if letter == "F":
        return reshape(name, source.T, to_tuple(shape)[::-1], "C", copy).T
    result = _core.reshape(source.copy() if copy else x, shape)
    if copy is False and is_array(x) and x.ndim and not _core.same_base(result, x):
        raise ValueError(f"{name}: making this view of shape {x.shape} into {shape} needs a copy")
    return result


def take(
    name: str, x: ArrayLike, indices: ArrayLike, axis: int | None, out: Output, mode: IndexMode
) -> Array:
    indices = as_indices(indices)
    if axis is None:
        x, axis = flatten(x), 0
    if mode != "raise":
        x = asarray(x)
        size = x.shape[resolve_axis(axis, x.ndim)]
        indices = apply_index_mode(name, as_uncommitted(indices), size, mode)
    return store(name, _core.take(x, indices, axis), out, "same_kind")


def by_fields(name: str, x: ArrayLike, order: object, **options: Any) -> Array:
    raise ValueError(f"{name}: order is {order!r}, but an array of numbers has no fields")
