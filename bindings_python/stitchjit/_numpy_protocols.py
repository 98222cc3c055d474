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

from . import _core, _elementwise, _namespace
from ._base import dtypes
from ._base.conversion import as_uncommitted, is_array, is_foreign
from ._dispatch.delegation import NUMPY_FUNCTION_TYPES
from ._dispatch.fallback import arrays_in, needs_gradient, run_in_numpy
from ._dispatch.outputs import store_elements
from ._ops import searching, statistics
from ._typing import Array

_Arguments = tuple[tuple[Any, ...], dict[str, Any]]
_Function = Callable[..., Any]

# NumPy answers these from the attributes, with no values. Its answers hold its own dtypes.
_QUERIES = frozenset(
    {np.can_cast, np.common_type, np.iscomplexobj, np.isrealobj, np.ndim, np.result_type, np.shape,
     np.size, np.diag_indices_from, np.tril_indices_from, np.triu_indices_from}
)  # fmt: skip
_WRITERS = frozenset({np.copyto, np.fill_diagonal, np.place, np.put, np.put_along_axis, np.putmask})


class _Unsupported(TypeError):
    """Our function lacks an argument of NumPy's."""


# Where the array API standard makes ours differ, these give NumPy's meaning.


def _clip(x: Any, /, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Array:
    operands = (v for v in (x, min, max) if v is not None)
    common = dtypes.result_type(
        *(v if type(v) in dtypes.OF_SCALAR else as_uncommitted(v) for v in operands)
    )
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


def _spread(function: _Function) -> _Function:
    """With no degrees of freedom, the standard gives NaN and NumPy divides by 0."""

    @functools.wraps(function)
    def spread(*args: Any, **kwargs: Any) -> Any:
        given = _signature(function).bind(*args, **kwargs).arguments  # type: ignore[union-attr]
        count = statistics.reduced_count(as_uncommitted(given["x"]), given.get("axis"))
        correction = given.get("ddof") or given.get("correction")
        if correction and ("where" in given or count <= correction):
            raise _Unsupported
        return function(*args, **kwargs)

    return spread


@functools.cache
def _counterparts() -> dict[Any, _Function]:
    """Our function for each of NumPy's."""
    ours = vars(_namespace)
    table = {
        theirs: ours[name] for name, theirs in vars(np).items() if callable(theirs) and name in ours
    }
    return table | {
        np.around: ours["round"],
        np.clip: _clip,
        np.floor_divide: _floor_divide,
        np.std: _spread(statistics.std),
        np.var: _spread(statistics.var),
    }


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


def _translated(theirs: _Function, ours: _Function, args: Any, kwargs: Any) -> _Arguments:
    """NumPy's arguments as ours takes them.

    The parameters that both take by position are in one order, though their names may differ.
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
    """What a function of NumPy's will write into."""
    given = {**dict(zip(_positional(function), args, strict=False)), **kwargs}
    if function in _WRITERS or (function is np.nan_to_num and not given.get("copy", True)):
        return args[0] if args else given.get(_positional(function)[0])
    return given.get("out")


def array_function(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """``Array.__array_function__``."""
    if function in _QUERIES:
        return _implementation(function, *args, **kwargs)
    ours = _counterparts().get(function)
    if ours is not None and not any(map(is_foreign, args)):
        try:
            our_args, our_kwargs = _translated(function, ours, args, kwargs)
            return ours(*our_args, **our_kwargs)
        except (TypeError, ValueError):
            # An option or a dtype that we lack, or a mistake, which NumPy then reports.
            return _fall_back(function, args, kwargs)
    return _fall_back(function, args, kwargs)


def _implementation(function: _Function, /, *args: Any, **kwargs: Any) -> Any:
    """Call NumPy's own code, with no more dispatch."""
    return np.empty(0).__array_function__(function, (np.ndarray,), args, kwargs)


def _fall_back(function: _Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    # If no array of ours can be found to replace, dispatching again would come back here.
    is_found = any(True for _ in arrays_in((args, kwargs)))
    run = function if is_found else functools.partial(_implementation, function)
    return run_in_numpy(_name(function), run, args, kwargs, _targets(function, args, kwargs))


def _is_numpys(inputs: tuple[Any, ...]) -> bool:
    """Whether the only arrays are NumPy's, beside scalars of ours that need no recording.

    Libraries such as pandas count on a scalar to leave the type of their arrays alone.
    """
    if not any(isinstance(x, np.ndarray) and x.ndim for x in inputs):
        return False
    are_scalars = all(map(_core.is_scalar_value, arrays_in(inputs)))
    return are_scalars and not needs_gradient(inputs) and _core.tracer() is None


def array_ufunc(
    ufunc: np.ufunc, method: str, inputs: tuple[Any, ...], options: dict[str, Any]
) -> Any:
    """``Array.__array_ufunc__``."""
    targets = inputs[:1] if method == "at" else options.get("out", ())
    ours = _counterparts().get(ufunc)
    if ours is not None and method != "__call__":
        ours = getattr(getattr(_elementwise, ours.__name__, None), method, None)
    is_ours = all(map(is_array, targets)) if targets else not _is_numpys(inputs)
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
