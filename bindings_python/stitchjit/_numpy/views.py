"""NumPy's views that the array API standard left out, and ``x.flat`` and ``x.flags``.

A view shares the elements of its base array, so a write to either changes both.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _core
from .._base.axes import resolve_axes, resolve_axis, to_tuple
from .._base.conversion import as_index, asarray, is_array
from .._base.dtypes import DTypeLike
from .._ops.arguments import flatten
from .._ops.creation import arange
from .._ops.generated.top import moveaxis
from .._typing import Array, ArrayLike, Integers
from .writing import put

if TYPE_CHECKING:
    import numpy.typing as npt

__all__ = [
    "array_split", "ascontiguousarray", "atleast_1d", "atleast_2d", "diagonal", "dsplit", "fliplr",
    "flipud", "hsplit", "ravel", "rot90", "split", "swapaxes", "transpose", "vsplit",
]  # fmt: skip


def ascontiguousarray(x: ArrayLike, /, dtype: DTypeLike | None = None) -> Array:
    """The array itself if its elements are adjacent in row-major order, and otherwise a copy."""
    x = atleast_1d(asarray(x, dtype))
    return x if _core.is_contiguous(x) else _core.copy(x)


def ravel(x: ArrayLike, /) -> Array:
    """The elements as one vector, in row-major order. It is a view if they are adjacent."""
    return flatten(ascontiguousarray(x))


def transpose(x: ArrayLike, /, axes: Integers | None = None) -> Array:
    """Reorder the axes, by default in reverse."""
    x = x if is_array(x) else asarray(x)
    return _core.permute_dims(x, range(x.ndim)[::-1] if axes is None else axes)


def swapaxes(x: ArrayLike, axis1: int, axis2: int, /) -> Array:
    """Swap two axes."""
    x = asarray(x)
    axes = list(range(x.ndim))
    first, second = resolve_axis(axis1, x.ndim), resolve_axis(axis2, x.ndim)
    axes[first], axes[second] = second, first
    return _core.permute_dims(x, axes)


def atleast_1d(x: ArrayLike, /) -> Array:
    """The array, with an axis added if it has none."""
    x = asarray(x)
    return x if x.ndim else x[None]


def atleast_2d(x: ArrayLike, /) -> Array:
    """The array, with leading axes added until it has two."""
    x = atleast_1d(x)
    return x if x.ndim > 1 else x[None]


def _with_axes(name: str, x: ArrayLike, least: int) -> Array:
    x = asarray(x)
    if x.ndim < least:
        raise ValueError(f"{name}: needs at least {least} axes, but got shape {x.shape}")
    return x


def flipud(x: ArrayLike, /) -> Array:
    """Reverse the first axis."""
    return _with_axes("flipud", x, 1)[::-1]


def fliplr(x: ArrayLike, /) -> Array:
    """Reverse the second axis."""
    return _with_axes("fliplr", x, 2)[:, ::-1]


def rot90(x: ArrayLike, /, k: int = 1, axes: Integers = (0, 1)) -> Array:
    """Rotate by ``k`` quarter turns, from the first of two axes towards the second."""
    x = _with_axes("rot90", x, 2)
    first, second = resolve_axes(axes, x.ndim)
    flipped = _core.flip(x, [(), second, (first, second), first][k % 4])
    return swapaxes(flipped, first, second) if k % 2 else flipped


def array_split(x: ArrayLike, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Cut along an axis at given positions, or into a number of parts, the longer ones first."""
    x = asarray(x)
    axis = resolve_axis(axis, x.ndim)
    size = x.shape[axis]
    cuts = to_tuple(indices_or_sections)
    if not np.ndim(indices_or_sections):  # type: ignore[arg-type]
        if cuts[0] < 1:
            raise ValueError(f"array_split: needs at least one part, but got {cuts[0]}")
        length, longer = divmod(size, cuts[0])
        cuts = tuple(i * length + np.minimum(i, longer) for i in range(1, cuts[0]))
    before = (slice(None),) * axis
    return [x[(*before, slice(*ends))] for ends in itertools.pairwise((0, *cuts, size))]


def split(x: ArrayLike, indices_or_sections: Integers, axis: int = 0) -> list[Array]:
    """Cut along an axis at given positions, or into a number of equal parts."""
    x = asarray(x)
    if not np.ndim(indices_or_sections):  # type: ignore[arg-type]
        (count,), size = to_tuple(indices_or_sections), x.shape[resolve_axis(axis, x.ndim)]
        if count < 1 or size % count:
            raise ValueError(f"split: an axis of size {size} has no {count} equal parts")
    return array_split(x, indices_or_sections, axis)


def vsplit(x: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the first axis."""
    return split(_with_axes("vsplit", x, 2), indices_or_sections)


def hsplit(x: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the second axis, or a vector."""
    x = _with_axes("hsplit", x, 1)
    return split(x, indices_or_sections, 1 if x.ndim > 1 else 0)


def dsplit(x: ArrayLike, indices_or_sections: Integers) -> list[Array]:
    """:func:`split` the third axis."""
    return split(_with_axes("dsplit", x, 3), indices_or_sections, 2)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A diagonal of the matrices that two axes make, as the last axis. It is a read-only view."""
    matrices = moveaxis(x, (axis1, axis2), (-2, -1))
    corner = matrices[..., max(-offset, 0) :, max(offset, 0) :]
    length = min(corner.shape[-2:])
    return _core.as_read_only(_core.einsum("...ii->...i", [corner[..., :length, :length]]))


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

    def __getitem__(self, name: str) -> bool:
        if name not in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE"):
            raise KeyError(name)
        return bool(getattr(self, name.lower()))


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

    def __next__(self) -> Array:
        if self.index >= len(self):
            raise StopIteration
        self.index += 1
        return self[self.index - 1]

    def __getitem__(self, key: Any) -> Array:
        return flatten(self.base)[key].copy()

    def __setitem__(self, key: Any, values: ArrayLike) -> None:
        """If there are too few values, they are repeated."""
        vector = flatten(self.base)
        is_one = not np.ndim(values)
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

    def __array__(
        self, dtype: npt.DTypeLike | None = None, copy: bool | None = None
    ) -> npt.NDArray[Any]:
        return np.asarray(ravel(self.base), dtype, copy=copy)
