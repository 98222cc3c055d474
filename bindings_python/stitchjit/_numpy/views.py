"""NumPy's views that the array API standard left out, and ``x.flat`` and ``x.flags``.

A view shares the elements of its base array, so a write to either changes both.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.axes import resolve_axis
from .._base.conversion import as_index, asarray, is_array, resolve_order
from .._base.dtypes import DTypeLike
from .._dispatch.fallback import needs_gradient
from .._ops.arguments import flatten
from .._ops.creation import arange
from .._ops.generated.top import moveaxis
from .._typing import Array, ArrayLike, Integers, Order
from .writing import put

if TYPE_CHECKING:
    import numpy.typing as npt

__all__ = [
    "ascontiguousarray", "asfortranarray", "atleast_1d", "atleast_2d", "atleast_3d", "diagonal",
    "ravel", "swapaxes", "transpose",
]  # fmt: skip


def with_rank(x: ArrayLike, least: int) -> Array:
    """The array, with leading axes added until it has at least this many."""
    x = asarray(x)
    return x if x.ndim >= least else x[(None,) * (least - x.ndim)]


def ascontiguousarray(
    a: ArrayLike, dtype: DTypeLike | None = None, *, like: object = None
) -> Array:
    """The array itself if its elements are adjacent in row-major order, and otherwise a copy."""
    x = with_rank(a if dtype is None else asarray(a, dtype), 1)
    return x if _core.is_contiguous(x) else _core.copy(x)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None, *, like: object = None) -> Array:
    """The array itself if its elements are adjacent in column-major order, and otherwise a copy."""
    x = with_rank(a if dtype is None else asarray(a, dtype), 1)
    return x if _core.is_contiguous(transposed := x.T) else _core.copy(transposed).T


def ravel(a: ArrayLike, order: Order = "C") -> Array:
    """The elements as one vector, by default in row-major order. It is a view if it can be."""
    x = asarray(a)
    if order != "C" and (letter := resolve_order(order, x)) != "C":
        x = x.T if letter == "F" else _core.permute_dims(x, _core.axis_order(x) or range(x.ndim))
    return flatten(ascontiguousarray(x))


def transpose(a: ArrayLike, axes: Integers | None = None) -> Array:
    """Reorder the axes, by default in reverse."""
    x = a if is_array(a) else asarray(a)
    return _core.permute_dims(x, range(x.ndim)[::-1] if axes is None else axes)


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """Swap two axes."""
    x = asarray(a)
    axes = list(range(x.ndim))
    first, second = resolve_axis(axis1, x.ndim), resolve_axis(axis2, x.ndim)
    axes[first], axes[second] = second, first
    return _core.permute_dims(x, axes)


def atleast_1d(*arys: ArrayLike) -> Any:
    """The array, with an axis added if it has none. Several arrays give a tuple."""
    return with_rank(arys[0], 1) if len(arys) == 1 else tuple(map(atleast_1d, arys))


def atleast_2d(*arys: ArrayLike) -> Any:
    """The array, with leading axes added until it has two. Several arrays give a tuple."""
    return with_rank(arys[0], 2) if len(arys) == 1 else tuple(map(atleast_2d, arys))


def atleast_3d(*arys: ArrayLike) -> Any:
    """As :func:`atleast_2d`, and then with a last axis added to a matrix."""
    if len(arys) != 1:
        return tuple(map(atleast_3d, arys))
    x = with_rank(arys[0], 2)
    return x if x.ndim > 2 else x[..., None]


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A diagonal of the matrices that two axes make, as the last axis. It is a read-only view."""
    x = asarray(a)
    if (x.ndim, axis1, axis2) == (2, 0, 1) and _core.is_contiguous(x) and not _core.tracer():
        columns = x.shape[1]
        start = offset if offset >= 0 else -offset * columns
        stop = (columns - offset) * columns if offset < columns else 0
        return _core.as_read_only(x.ravel()[start : stop : columns + 1])
    matrices = moveaxis(x, (axis1, axis2), (-2, -1))
    corner = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    length = min(corner.shape[-2:])
    return _core.as_read_only(_core.einsum("...ii->...i", [corner[..., :length, :length]]))


_FLAGS = ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE", "ALIGNED")


class Flags:
    """The type of ``x.flags``. As in NumPy, ``flags["WRITEABLE"]`` is ``flags.writeable``."""

    __slots__ = ("_array",)

    def __init__(self, array: Array) -> None:
        self._array = array

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._array, "flags")

    @property
    def c_contiguous(self) -> bool:
        """Whether the elements are adjacent, in row-major order."""
        return _core.is_contiguous(self._array)

    @property
    def f_contiguous(self) -> bool:
        """Whether the elements are adjacent, in column-major order."""
        return _core.is_contiguous(transpose(self._array))

    @property
    def writeable(self) -> bool:
        """Whether the array can be written. Setting this to False cannot be undone."""
        return _core.is_writable(self._array) and not _core.is_scalar_value(self._array)

    @writeable.setter
    def writeable(self, allowed: bool) -> None:
        if allowed and not self.writeable:
            raise ValueError("a read-only array cannot be made writeable; copy it")
        if not allowed:
            _core.as_read_only(self._array)

    contiguous, fortran, behaved = c_contiguous, f_contiguous, writeable
    aligned, writebackifcopy = True, False

    @property
    def forc(self) -> bool:
        """Whether the elements are adjacent in either order."""
        return self.c_contiguous or self.f_contiguous

    def __getitem__(self, name: str) -> bool:
        name = {x[0]: x for x in _FLAGS}.get(name, name)
        if not name.isupper() or not hasattr(self, name.lower()):
            raise KeyError(name)
        return bool(getattr(self, name.lower()))

    def __setitem__(self, name: str, value: bool) -> None:
        if name not in ("W", "WRITEABLE"):
            raise KeyError(name)
        self.writeable = value

    def __eq__(self, other: object) -> bool:
        is_flags = isinstance(other, Flags | type(np.empty(0).flags))
        return is_flags and all(self[x] == other[x] for x in _FLAGS)  # type: ignore[index]

    def __repr__(self) -> str:
        return "".join(f"  {x} : {self[x]}\n" for x in _FLAGS)


def _check_position(key: Any) -> None:
    """These keys would add an axis, which ``flat`` cannot have."""
    if key is None or isinstance(key, bool):
        raise IndexError(f"flat: {key} is no position")


class FlatIterator:
    """The type of ``x.flat``: the elements of ``x`` in row-major order, to index or iterate."""

    def __init__(self, base: Array) -> None:
        self.base = base
        self.index = 0

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self.base, "flat"), {"index": self.index}

    def __len__(self) -> int:
        return self.base.size

    def __iter__(self) -> Iterator[Array]:
        return self

    @functools.cached_property
    def _rest(self) -> Iterator[Array]:
        items: Iterator[Array] = iter(with_rank(self.base, 1))
        for _ in self.base.shape[1:]:
            items = itertools.chain.from_iterable(items)
        return itertools.islice(items, self.index, None)

    def __next__(self) -> Array:
        element = next(self._rest)
        self.index += 1
        return element

    def __getitem__(self, key: Any) -> Array:
        _check_position(key)
        return flatten(self.base)[key].copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """If there are too few values, they are repeated."""
        _check_position(key)
        vector = flatten(self.base)
        is_one = not isinstance(values, FlatIterator) and not np.ndim(values)
        if is_one and _core.same_base(vector, self.base):
            vector[key] = values
        elif is_one or isinstance(key, slice | type(...)) or np.ndim(as_index(key)):
            positions = arange(vector.size, device=vector.device)[key]
            put(self.base, positions, asarray(values, vector.dtype))
        else:
            raise ValueError(f"flat: one element cannot take values of shape {np.shape(values)}")

    def copy(self) -> Array:
        """The elements as a new vector."""
        return self[:]

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> Any:
        """On the tape this is our array, which our functions take and NumPy's refuse."""
        vector = ravel(self.base)
        return vector if needs_gradient(vector) else np.asarray(vector, dtype, copy=copy)
