"""What NumPy's functions do when they are given our arrays.

They call our function of the same name if it takes the arguments, and otherwise run on
``numpy.asarray`` of the arrays.
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _core, _elementwise, _namespace, _numpy
from ._base import dtypes
from ._base.axes import reduced_count
from ._base.conversion import as_uncommitted, is_array, is_foreign, unless_scalar
from ._dispatch.delegation import NUMPY_FUNCTION_TYPES
from ._dispatch.fallback import arrays_in, needs_gradient, run_in_numpy
from ._dispatch.outputs import store_elements
from ._ops import searching
from ._typing import Array

_Arguments = tuple[tuple[Any, ...], dict[str, Any]]
_Function = Callable[..., Any]

# NumPy answers these from shapes and dtypes alone, and must return its own dtypes.
_QUERIES = frozenset(
    {np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj, np.ndim, np.result_type, np.shape,
     np.size, np.diag_indices_from, np.tril_indices_from, np.triu_indices_from}
)  # fmt: skip
_WRITERS = frozenset({np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask})


class _Unsupported(TypeError):
    """Our function lacks an argument of NumPy's."""


# Variants with NumPy's meaning, for functions in which the array API standard differs from NumPy.


def _clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Array:
    common = dtypes.result_type(*(unless_scalar(v) for v in (x, min, max) if v is not None))
    return searching.clip(as_uncommitted(x, common), min, max, out, **options)


def _floor_divide(a: Any, b: Any, /, **options: Any) -> Array:
    if options.keys() - {"out"}:
        raise _Unsupported
    quotient = _elementwise.floor_divide(a, b)
    if quotient.dtype.kind == "f":
        a, b = (as_uncommitted(x, quotient.dtype) for x in (a, b))
        is_below_zero = _elementwise.isinf(b) & (a * _elementwise.sign(b) < 0)
        quotient = _core.where(is_below_zero, -1, quotient)
        quotient = _core.where(_elementwise.isinf(a) & (b != 0), math.nan, quotient)
    return store_elements("floor_divide", quotient, options.get("out"), True, "same_kind")


def _needing_degrees_of_freedom(function: _Function) -> _Function:
    """Leave a call with no degrees of freedom to NumPy, which divides by 0. Ours gives NaN."""

    @functools.wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        given = _signature(function).bind(*args, **kwargs).arguments  # type: ignore[union-attr]
        count = reduced_count(as_uncommitted(given["x"]), given.get("axis"))
        correction = given.get("ddof") or given.get("correction")
        if correction and ("where" in given or count <= correction):
            raise _Unsupported
        return function(*args, **kwargs)

    return checked


@functools.cache
def _counterparts() -> dict[Any, _Function]:
    """Maps each NumPy function to our function of the same name."""
    ours = vars(_namespace)
    table = {
        theirs: ours[name] for name, theirs in vars(np).items() if callable(theirs) and name in ours
    }
    return table | {
        np.around: ours["round"],
        np.clip: _clip,
        np.floor_divide: _floor_divide,
        np.std: _needing_degrees_of_freedom(ours["std"]),
        np.var: _needing_degrees_of_freedom(ours["var"]),
    }


def _counterpart(theirs: _Function) -> _Function | None:
    name = theirs.__name__
    is_top_level = vars(np).get(name) is theirs
    return _counterparts().get(theirs) or (_numpy.find(name) if is_top_level else None)


@functools.lru_cache(maxsize=1024)
def _signature(function: _Function) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except ValueError:  # Before NumPy 2.4, its C functions have none.
        return None


@functools.lru_cache(maxsize=1024)
def _positional(function: _Function) -> tuple[str, ...]:
    parameters = signature.parameters.values() if (signature := _signature(function)) else ()
    return tuple(p.name for p in parameters if p.kind <= p.POSITIONAL_OR_KEYWORD)


def _translate_arguments(theirs: _Function, ours: _Function, args: Any, kwargs: Any) -> _Arguments:
    """Rewrite the arguments of a call to NumPy's function for our function.

    The positional parameters of both are in the same order, but their names may differ.
    """
    their_signature, our_signature = _signature(theirs), _signature(ours)
    if not kwargs or their_signature is None or our_signature is None:
        return args, kwargs
    args = list(args)
    rest: dict[str, Any] = {}
    their_names, our_names = _positional(theirs), _positional(ours)
    given = dict(kwargs)
    while len(args) < min(len(their_names), len(our_names)) and their_names[len(args)] in given:
        args.append(given.pop(their_names[len(args)]))
    renamed = dict(zip(their_names, our_names, strict=False))
    for name, value in given.items():
        parameter = their_signature.parameters.get(name)
        if parameter is None or value is not parameter.default:
            rest[name if name in our_signature.parameters else renamed.get(name) or name] = value
    return tuple(args), rest


def _name(function: Any) -> str:
    return f"{getattr(function, '__module__', None) or 'numpy'}.{function.__name__}"


def _targets(function: _Function, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
    """The argument that a NumPy function will write into, or None."""
    given = {**dict(zip(_positional(function), args, strict=False)), **kwargs}
    if function in _WRITERS or (function is np.nan_to_num and not given.get("copy", True)):
        return args[0] if args else given.get(_positional(function)[0])
    return given.get("out")


def array_function(
    x: Array, function: _Function, types: Any, args: tuple[Any, ...], kwargs: dict[str, Any], /
) -> Any:
    """Run a NumPy function that was given our arrays."""
    if function in _QUERIES:
        return _implementation(function, *args, **kwargs)
    ours = _counterpart(function)
    if ours is not None and not any(map(is_foreign, args)):
        try:
            our_args, our_kwargs = _translate_arguments(function, ours, args, kwargs)
            return ours(*our_args, **our_kwargs)
        except (TypeError, ValueError):
            # Either we lack an option or a dtype, or the call is wrong and NumPy will say so.
            return _fall_back(function, args, kwargs)
    return _fall_back(function, args, kwargs)


def _implementation(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call NumPy's own code, with no more dispatch."""
    return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)


def _fall_back(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # If our array is in a container that is not searched, dispatching again would recurse.
    is_found = any(True for _ in arrays_in((args, kwargs)))
    run = function if is_found else functools.partial(_implementation, function)
    return run_in_numpy(_name(function), run, args, kwargs, _targets(function, args, kwargs))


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
    ours = _counterpart(ufunc)
    if ours is not None and method != "__call__":
        ours = getattr(getattr(_elementwise, ours.__name__, None), method, None)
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


def missing_name_hint(name: str) -> str:
    """What to add to the error for a name that the package lacks."""
    if name not in np.__all__:
        return ""
    if not isinstance(vars(np).get(name), NUMPY_FUNCTION_TYPES):
        return f"; use numpy.{name}"
    return f"; numpy.{name} takes our arrays, but cannot carry a gradient or be traced"
