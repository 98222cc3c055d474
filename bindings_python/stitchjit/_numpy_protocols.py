"""What NumPy's functions do when they are given our arrays.

They call our function of the same name if it takes the arguments, and otherwise run on
``numpy.asarray`` of the arrays.
"""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _core, _namespace, _numpy
from ._base import dtypes
from ._base.axes import reduced_count
from ._base.conversion import as_uncommitted, is_array, is_foreign, unless_scalar
from ._dispatch import signatures
from ._dispatch.delegation import COUNTERPARTS
from ._dispatch.fallback import arrays_in, holds_arrays, may_retry, needs_gradient, run_in_numpy
from ._dispatch.outputs import store_elements
from ._numpy.functions import floor_quotient
from ._ops import searching
from ._typing import Array

_Function = Callable[..., Any]

# NumPy answers these from shapes and dtypes alone, and must return its own dtypes.
QUERIES = frozenset(
    {np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj, np.ndim, np.result_type, np.shape,
     np.size, np.diag_indices_from, np.tril_indices_from, np.triu_indices_from}
)  # fmt: skip

# Variants with NumPy's meaning, for functions in which the array API standard differs from NumPy.


def _clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Array:
    common = dtypes.result_type(*(unless_scalar(v) for v in (x, min, max) if v is not None))
    return searching.clip(as_uncommitted(x, common), min, max, out, **options)


def _floor_divide(a: Any, b: Any, /, out: Any = None) -> Array:
    return store_elements("floor_divide", floor_quotient(a, b), out, True, "same_kind")


def _needing_degrees_of_freedom(function: _Function) -> _Function:
    """Leave a call with no degrees of freedom to NumPy, which divides by 0. Ours gives NaN."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = signatures.signature(function).bind(*args, **kwargs).arguments  # type: ignore[union-attr]
        count = reduced_count(as_uncommitted(given["a"]), given.get("axis"))
        correction = given.get("ddof") or given.get("correction")
        if correction and ("where" in given or count <= correction):
            raise dtypes.Unsupported
        return function(*args, **kwargs)

    return checked


_VARIANTS: dict[Any, _Function] = {
    np.around: vars(_namespace)["round"],
    np.clip: _clip,
    np.floor_divide: _floor_divide,
    np.std: _needing_degrees_of_freedom(_namespace.std),
    np.var: _needing_degrees_of_freedom(_namespace.var),
}


def counterpart(theirs: Any) -> Any:
    """Our object for one of NumPy's callables, or None. This imports it if need be."""
    if theirs not in COUNTERPARTS:
        module, name = getattr(theirs, "__module__", None), theirs.__name__
        if module in ("numpy.fft", "numpy.linalg"):
            importlib.import_module(module.removeprefix("numpy"), __package__)
        elif getattr(sys.modules.get("scipy.special"), name, None) is theirs:
            return getattr(importlib.import_module(".special", __package__), name, None)
        else:
            _numpy.find(name)
    return COUNTERPARTS.get(theirs)


def _name(function: Any) -> str:
    return f"{getattr(function, '__module__', None) or 'numpy'}.{function.__name__}"


def array_function(
    x: Array, function: _Function, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> Any:
    """Run a NumPy function that was given our arrays."""
    if function in QUERIES:
        return _implementation(function, *args, **kwargs)
    ours = _VARIANTS.get(function) or counterpart(function)
    if ours is not None and not any(map(is_foreign, args)):
        try:
            our_args, our_kwargs = signatures.translate(function, ours, args, kwargs)
            plain = ours.__wrapped__ if isinstance(ours, _core.Function) else ours
            return plain(*our_args, **our_kwargs)
        except (TypeError, ValueError) as error:
            if not may_retry(error, args, kwargs):
                raise
            # Either we lack an option or a dtype, or the call is wrong and NumPy will say so.
            return _fall_back(function, args, kwargs)
    return _fall_back(function, args, kwargs)


def _implementation(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call NumPy's own code, with no more dispatch."""
    return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)


def _fall_back(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # If our array is in a container that is not searched, dispatching again would recurse.
    run = function if holds_arrays((args, kwargs)) else functools.partial(_implementation, function)
    name = _name(function)
    return run_in_numpy(name, run, args, kwargs, signatures.targets(name, function, args, kwargs))


def _belongs_to_numpy(inputs: tuple[Any, ...]) -> bool:
    """Whether the inputs mix NumPy arrays with only scalars of ours, untaped and untraced.

    The result must then be a NumPy array: pandas, for one, expects a scalar to keep array types.
    """
    if not any(isinstance(x, np.ndarray) and x.ndim for x in inputs):
        return False
    are_scalars = all(map(_core.is_scalar_value, arrays_in(inputs)))
    return are_scalars and not needs_gradient(inputs) and _core.tracer() is None


def array_ufunc(x: Array, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
    """Run a NumPy ufunc that was given our arrays."""
    targets = inputs[:1] if method == "at" else options.get("out", ())
    ours = counterpart(ufunc)
    ours = _VARIANTS.get(ufunc, ours) if method == "__call__" else getattr(ours, method, None)
    is_ours = all(map(is_array, targets)) if targets else not _belongs_to_numpy(inputs)
    if ours is not None and is_ours and not any(map(is_foreign, inputs)):
        try:
            return ours(*inputs, **options)
        except TypeError:  # An option or a dtype that we lack.
            return _ufunc_fall_back(ufunc, method, inputs, options, targets)
    return _ufunc_fall_back(ufunc, method, inputs, options, targets)


def _ufunc_fall_back(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any], targets: Any
) -> Any:
    name = _name(ufunc) + ("" if method == "__call__" else f".{method}")
    return run_in_numpy(name, getattr(ufunc, method), inputs, options, targets)
