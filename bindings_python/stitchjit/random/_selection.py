"""Choosing from a population, and putting one in a random order."""

from __future__ import annotations

import math
from collections.abc import MutableSequence
from typing import Any

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.axes import resolve_axis
from .._base.conversion import as_uncommitted, asarray, is_array
from .._base.sizes import Size, to_integer
from .._dispatch.fallback import is_plain_array, wrap_result
from .._dispatch.outputs import store
from .._elementwise import log
from .._typing import Array, ArrayLike, Output, Target
from ._primitives import (
    Shape,
    Values,
    draw_exponential,
    draw_integers,
    draw_uniform,
    finished,
    sizes_of,
)
from ._stream import Stream


def _as_array(x: ArrayLike) -> Any:
    """Our array. NumPy's array is not copied, and strings and objects need one of NumPy's."""
    if is_array(x):
        return x
    if type(x) is list and (quick := _core.copy_quickly(x, False)) is not None:
        return quick
    host = np.asarray(x)
    return host if (host is x and not _core.tracer()) or not is_plain_array(host) else asarray(x)


def _population(name: str, x: Any, axis: int) -> tuple[Any, int]:
    """What to draw from, or None for the positions themselves, and how many items that has."""
    if isinstance(x, (int, Size)):
        return None, to_integer(x)
    items = _as_array(x)
    if items.ndim:
        return items, items.shape[resolve_axis(axis, items.ndim)]
    if items.dtype.kind not in "iu":
        raise ValueError(
            f"{name}: needs an integer or an array with axes, but got one {items.dtype}"
        )
    return None, int(items)


def _taken(items: Any, positions: Values, axis: int) -> Values:
    if items is None:
        return positions
    if not is_array(items):
        return wrap_result(
            items.take(positions.numpy() if is_array(positions) else positions, axis)
        )
    if items.ndim == 1 and type(positions) is int:
        return items[positions]
    return _core.take(items, positions, axis)


def _weights(p: ArrayLike, count: int) -> Array:
    weights = as_uncommitted(p, dtypes.float64).detach()
    if weights.shape != (count,):
        raise ValueError(f"choice: p has shape {weights.shape}, but needs ({count},)")
    if not (count and weights.min() >= 0 and 0 < weights.sum() < math.inf):
        raise ValueError(
            "choice: p must be finite and at least 0 everywhere, and above 0 somewhere"
        )
    return weights


class Selection(Stream):
    def _order(self, count: int) -> Array:
        return _core.random_permutation(None, self._native, count, count)

    def _distinct(self, count: int, shape: tuple[int, ...], weights: Array | None) -> Array:
        """Positions below ``count``, drawn without replacement."""
        if any(n < 0 for n in shape):
            raise ValueError(f"choice: shape {shape} has a negative size")
        wanted = math.prod(shape)
        available = count if weights is None else int((weights > 0).sum())
        if wanted > available:
            raise ValueError(f"choice: cannot draw {wanted} of {available} without replacement")
        if weights is None:
            return _core.random_permutation(None, self._native, count, wanted).reshape(shape)
        # The first to ring, of exponential clocks with those rates.
        order = (log(draw_exponential(self._native, count)) - log(weights)).argsort()
        return order[:wanted].reshape(shape).copy()

    def choice(
        self,
        a: int | ArrayLike,
        size: Shape = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Values:
        """Draw along an axis of ``a``, or from ``arange(a)``, in proportion to any ``p``.

        The order is random, whatever ``shuffle`` is.
        """
        items, count = _population("choice", a, axis)
        if count <= 0 and 0 not in sizes_of(size):
            raise ValueError(f"choice: cannot draw from {count} items")
        weights = None if p is None else _weights(p, count)
        if not replace:
            positions = finished(self._distinct(count, sizes_of(size), weights), size, int)
        elif weights is None:
            positions = draw_integers(self._native, size, 0, count if count > 0 else 1)
        else:
            totals = weights.cumsum()
            points = draw_uniform(self._native, size) * totals[-1]
            positions = finished(_core.searchsorted(totals, points, True), size, int)
        return _taken(items, positions, axis)

    def categorical(self, logits: ArrayLike, axis: int = -1) -> Array:
        """A position along an axis, with the probabilities that softmax gives the logits."""
        x = asarray(logits)
        return (x.detach() - log(draw_exponential(self._native, x.shape))).argmax(axis)

    def permutation(self, x: int | ArrayLike, axis: int = 0) -> Values:
        """An array in a random order along an axis, or for a number ``arange`` of it."""
        if type(x) is int and x >= 0:
            return self._order(x)
        items, count = _population("permutation", x, axis)
        return _taken(items, self._order(count if count > 0 else 0), axis)

    def shuffle(self, x: Target | MutableSequence[Any], axis: int = 0) -> None:
        """Put an array or a list in a random order along an axis, in place."""
        if type(x) is list and axis == 0:
            x[:] = map(x.__getitem__, self._order(len(x)).tolist())
        elif is_array(x) or isinstance(x, np.ndarray):
            order = self._order(x.shape[resolve_axis(axis, x.ndim)])
            x[...] = _core.take(x, order, axis) if is_array(x) else x.take(order.numpy(), axis)
        elif isinstance(x, MutableSequence):
            resolve_axis(axis, 1)
            for place, item in enumerate([x[i] for i in self._order(len(x)).tolist()]):
                x[place] = item
        elif hasattr(x, "__array__") and hasattr(x, "__setitem__"):  # Such as a pandas Series.
            self.shuffle(items := np.array(x), axis)
            x[:] = items
        else:
            raise TypeError(f"shuffle: needs an array or a list, but got a {type(x).__name__}")

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Output = None) -> Values:
        """Each line along an axis in a random order of its own, or by default all the elements."""
        items = _as_array(x)
        if axis is None:
            result = self.permutation(items.reshape(items.size)).reshape(items.shape)
        else:
            order = draw_uniform(self._native, items.shape).argsort(axis)
            if is_array(items):
                result = _core.take_along_axis(items, order, axis)
            else:
                result = wrap_result(np.take_along_axis(items, order.numpy(), axis))
        if out is None or is_array(result):
            return store("permuted", result, out, "safe")
        np.copyto(out, result, "safe")  # type: ignore[arg-type]
        return out
