"""Histograms, and the bins that numbers fall in.

The edges of bins are few, and are worked out on the host. Between n edges there are n + 1 slots:
slot 0 is below the first edge, and slot n is beyond the last. A histogram sums by slot, and then
drops those two.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from .. import _core
from .._base import dtypes
from .._base.conversion import as_uncommitted, asarray, is_array, to_numpy
from .._dispatch.fallback import needs_gradient, run_in_numpy
from .._ops.arguments import flatten, on_host
from .._typing import Array, ArrayLike

__all__ = ["digitize", "histogram", "histogram2d", "histogram_bin_edges", "histogramdd"]

_Host: TypeAlias = "np.ndarray[Any, Any]"
_Range: TypeAlias = "Sequence[Any] | Array | None"

# With fewer numbers, a binary search is over before the edges could be found to be even.
_MIN_SCALED = 4096


def _even_step(edges: _Host, dtype: np.dtype[Any]) -> float | None:
    """The gap between edges, if arithmetic in ``dtype`` surely finds a number's nearest edge."""
    first, last = float(edges[0]), float(edges[-1])
    step, limits = (last - first) / max(len(edges) - 1, 1), np.finfo(dtype)
    least = max(64 * float(limits.eps) * max(abs(first), abs(last)), float(limits.tiny))
    if not least < step <= last - first < float(limits.max):
        return None
    return step if abs(edges - (first + step * np.arange(len(edges)))).max() < step / 8 else None


def _slots(x: Array, edges: _Host, right: bool) -> Array:
    """As ``searchsorted``. Among evenly spaced edges, a number meets only the nearest."""
    table = as_uncommitted(edges)
    if edges.size > 1 and isinstance(x.size, int) and x.size >= max(_MIN_SCALED, edges.size):
        common = dtypes.result_type(x, table)
        real = dtypes.float32 if common is dtypes.float32 else dtypes.float64
        if step := _even_step(edges, real.dtype):
            last = len(edges) - 1
            place = (x.astype(real, copy=False) - float(edges[0])) * (1 / step) + 0.5
            nearest = _core.where(place < last, _core.where(place > 0, place, 0), last)
            nearest = nearest.astype(dtypes.int64)
            edge = _core.take(table, nearest, 0)
            return nearest + ~(x < edge if right else x <= edge)
    return _core.searchsorted(table, x, right)


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that holds each element. The edges rise or fall, and are waited for.

    A bin holds its lower edge, or with ``right`` its upper edge.
    """
    x, edges = asarray(x), on_host(bins)
    if "c" in (x.dtype.kind, edges.dtype.kind):
        raise TypeError("digitize: x and bins may not be complex")
    if edges.ndim != 1:
        raise ValueError(f"digitize: bins must be a vector, but has shape {edges.shape}")
    if not (edges[1:] < edges[:-1]).any():
        slots = _slots(x.detach(), edges, not right)
    elif not (edges[1:] > edges[:-1]).any():
        slots = len(edges) - _slots(x.detach(), edges[::-1], not right)
    else:
        raise ValueError("digitize: bins must be monotonically increasing or decreasing")
    return slots if x.ndim else slots[()]


class _Bins:
    """The bins along one axis of a histogram, for a vector of samples."""

    def __init__(self, name: str, samples: Array, bins: Any, bounds: _Range, flat: bool) -> None:
        """``flat`` is true for ``histogram``, whose edges have the samples' dtype."""
        self._samples = samples
        if (bins.ndim if is_array(bins) else np.ndim(bins)) > 0:
            self.edges = asarray(bins, device=samples.device)
            self._host = to_numpy(self.edges)
            if self._host.ndim != 1:
                raise ValueError(f"{name}: bins must be 1d, but has shape {self._host.shape}")
            if (self._host[1:] < self._host[:-1]).any():
                raise ValueError(f"{name}: bins must increase monotonically")
            return
        try:
            count = operator.index(bins)
        except TypeError:
            raise TypeError(f"{name}: bins must be an integer or a vector, not {bins!r}") from None
        if count < 1:
            raise ValueError(f"{name}: the number of bins must be positive, but is {count}")
        ends = self._ends(name, bounds)
        low, high = (to_numpy(end)[()] if is_array(end) else end for end in ends)
        if not (math.isfinite(low) and math.isfinite(high)):
            source = "autodetected" if bounds is None else "supplied"
            raise ValueError(f"{name}: the {source} range of [{low}, {high}] is not finite")
        if low > high:
            raise ValueError(f"{name}: max must be larger than min in range, not [{low}, {high}]")
        low, high = (low - 0.5, high + 0.5) if low == high else (low, high)
        dtype = np.result_type(low, high, samples.dtype.dtype) if flat else None
        is_float = dtype is not None and dtype.kind == "f"
        self._host = np.linspace(low, high, count + 1, dtype=dtype if is_float else None)
        if flat and (self._host[1:] <= self._host[:-1]).any():
            raise ValueError(f"{name}: Too many bins for data range: {count} in [{low}, {high}]")
        self.edges = asarray(self._host, device=samples.device)
        for end, shares in zip(ends, ((1, 0), (0, 1)), strict=True):
            if needs_gradient(end):  # The edges move with the ends. The term that is added is 0.
                weights = as_uncommitted(np.linspace(*shares, count + 1), self.edges.dtype)
                self.edges = self.edges + (end - end.detach()).astype(weights.dtype) * weights

    def _ends(self, name: str, bounds: _Range) -> Sequence[Any]:
        if bounds is None:
            x = self._samples
            ends = (x.min(), x.max()) if x.size else (0, 1)
            _core.evaluate(filter(is_array, ends))
            return ends
        if len(bounds) != 2:
            raise ValueError(f"{name}: a range is a pair of numbers, but got {len(bounds)}")
        return bounds[0], bounds[1]

    def __len__(self) -> int:
        return max(len(self._host) - 1, 0)

    def slots(self) -> Array:
        """The slot of each sample. The last bin holds both of its edges."""
        x = self._samples.detach()
        slots = _slots(x, self._host, right=True)
        return slots - (x == self.edges[-1]) if len(self) else slots

    def widths(self) -> Array:
        return (self.edges[1:] - self.edges[:-1]).astype(dtypes.float64)


def _as_samples(a: ArrayLike) -> Array:
    x = asarray(a)
    if x.dtype.kind == "c":
        raise dtypes.Unsupported("a histogram needs real numbers")
    narrow = {dtypes.bool: dtypes.uint8, dtypes.bfloat16: dtypes.float32}
    return x.astype(narrow[x.dtype]) if x.dtype in narrow else x


def _flat_bins(name: str, x: Array, bins: Any, bounds: _Range, weights: Array | None) -> _Bins:
    if weights is not None and weights.shape != x.shape:
        raise ValueError(
            f"{name}: weights should have the same shape as a, {x.shape}, but have {weights.shape}"
        )
    if isinstance(bins, str):  # The name of a rule for the number of bins.
        with_weights = {} if weights is None else {"weights": weights.detach()}
        arguments = (x.detach(), bins, bounds)
        bins = len(run_in_numpy(name, np.histogram_bin_edges, arguments, with_weights)) - 1
    return _Bins(name, flatten(x), bins, bounds, flat=True)


def histogram_bin_edges(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: _Range = None,
    weights: ArrayLike | None = None,
) -> Array:
    """The edges that :func:`histogram` would use."""
    x, terms = _as_samples(a), None if weights is None else as_uncommitted(weights)
    return _flat_bins("histogram_bin_edges", x, bins, range, terms).edges


def histogram(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """How many elements fall in each bin, or the sum of their weights, and the edges of the bins.

    ``bins`` is the edges, a number of equal bins, or the name of one of NumPy's rules for that
    number. Equal bins span ``range``. Without one they span the data, which is then waited for.
    """
    x, terms = _as_samples(a), None if weights is None else as_uncommitted(weights)
    axis = _flat_bins("histogram", x, bins, range, terms)
    terms = None if terms is None else flatten(terms)
    counts = _core.sum_bins(axis.slots(), len(axis) + 2, terms)[1:-1]
    return counts / axis.widths() / counts.sum() if density else _core.copy(counts), axis.edges


def _columns(sample: ArrayLike) -> list[Array]:
    """The coordinates along each axis, in one dtype."""
    if hasattr(sample, "shape"):
        points = _as_samples(sample)
        if points.ndim > 2:
            raise ValueError(f"histogramdd: needs a row for each point, but got {points.shape}")
        return list(points.T) if points.ndim == 2 else [flatten(points)]
    items: Any = sample
    if not len(items) or not np.ndim(items[0]):
        return [_as_samples(items)]
    columns = [_as_samples(column) for column in items]
    if any(x.ndim != 1 or x.shape != columns[0].shape for x in columns):
        shapes = [x.shape for x in columns]
        raise ValueError(f"histogramdd: needs vectors of the same length, but got shapes {shapes}")
    dtype = dtypes.result_type(*columns)
    return [x.astype(dtype, copy=False) for x in columns]


def _length(bins: Any) -> int | None:
    return len(bins) if isinstance(bins, list | tuple) or np.ndim(bins) else None


def histogramdd(
    sample: ArrayLike,
    bins: ArrayLike = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """A histogram of points in float64, and its edges along each axis.

    ``sample`` is an array with a row for each point, or a list with a vector for each axis.
    ``bins`` and ``range`` have an item for each axis; one number of bins serves for all.
    """
    columns = _columns(sample)
    each: Any = [bins] * len(columns) if _length(bins) is None else bins
    ranges = [None] * len(columns) if range is None else range
    if not len(each) == len(ranges) == len(columns) > 0:
        raise ValueError(
            f"histogramdd: bins and range need an item for each of {len(columns)} axes"
        )
    axes = [_Bins("histogramdd", *x, flat=False) for x in zip(columns, each, ranges, strict=True)]
    shape = [len(axis) + 2 for axis in axes]
    slots = axes[0].slots()
    for axis, size in zip(axes[1:], shape[1:], strict=True):
        slots = slots * size + axis.slots()
    terms = None if weights is None else as_uncommitted(weights, dtypes.float64)
    sums = _core.sum_bins(slots, math.prod(shape), terms).reshape(shape)
    counts = sums[(slice(1, -1),) * len(axes)].astype(dtypes.float64)
    if density:
        total = counts.sum()
        for i, axis in enumerate(axes):
            counts = counts / axis.widths()[(..., *[None] * (len(axes) - 1 - i))]
        counts = counts / total
    return counts, [axis.edges for axis in axes]


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: ArrayLike = 10,
    range: _Range = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """As :func:`histogramdd` of ``[x, y]``. One vector of edges may serve for both axes."""
    each = bins if _length(bins) in (None, 1, 2) else [bins, bins]
    counts, (x_edges, y_edges) = histogramdd([x, y], each, range, density, weights)
    return counts, x_edges, y_edges
