"""Gathers and scatters."""

from __future__ import annotations

from collections.abc import Sequence

from ..._base import dtypes
from ..._base.dtypes import widened
from ..._plugins.formulas import checked
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from .._checks import axis_of, require, require_all, require_equal, require_range
from .._sizes import fixed, scalar, vector
from .formulas import Sparse
from .table import lowers, ranked


@lowers("GatherV2")
def _gather(g: Writer, x: Operand, indices: Operand, axis: Operand, *, batch_dims: int) -> Term:
    along = axis_of(x, fixed(axis))
    if batch_dims == 0:
        return g.take(x, checked(g, indices, x.size(along)), along)
    if along != batch_dims + (indices.ndim if batch_dims < 0 else 0):
        raise Unsupported("it has axes between its batch and its indices")
    require_equal(g, x.shape[:along], indices.shape[:along])
    rows = [g.iota(x.size(i))[(..., *[None] * (indices.ndim - i - 1))] for i in range(along)]
    return x[(*rows, checked(g, indices, x.size(along)))]


def _indexed_axes(g: Writer, indices: Operand, shape: Sequence[Integer]) -> range:
    count = indices.dims[-1] if indices.ndim else None
    if not isinstance(count, int) or count == 0:
        raise Unsupported("its indices have no fixed length")
    require(g, count <= len(shape), "it indexes too many axes")
    for size in shape[count:]:
        require(g, size > 0, "it indexes an empty tensor")
    return range(count)


@lowers("GatherNd")
def _gather_nd(g: Writer, x: Operand, indices: Operand) -> Term:
    axes = _indexed_axes(g, indices, x.shape)
    return x[tuple(checked(g, indices[..., i], x.size(i)) for i in axes)]


@lowers("ScatterNd")
def _scatter_nd(g: Writer, indices: Operand, updates: Operand, shape: Operand) -> Term:
    """Merges the indexed axes into one, and adds along that axis."""
    sizes, dtype = vector(shape), widened(updates.dtype)
    axes = _indexed_axes(g, indices, sizes)
    require(g, indices.ndim > 1, "its indices are a vector")
    require_equal(g, updates.shape, [*indices.shape[:-1], *sizes[len(axes) :]])
    rows, count = checked(g, indices[..., 0], sizes[0]), sizes[0]
    for i in axes[1:]:
        inner = g.cast(indices[..., i], dtypes.int64)
        count = count * sizes[i]
        rows = g.where((inner >= 0) & (inner < sizes[i]), rows * sizes[i] + inner, count)
    sums = g.add_at(g.filled([count, *sizes[len(axes) :]], 0, dtype), rows, updates.to(dtype), 0)
    return ranked(g, g.reshape(sums, sizes), len(sizes))


@lowers("UnsortedSegmentSum")
def _segment_sum(g: Writer, x: Operand, segments: Operand, count: Operand) -> Term:
    """Negative segments go to a spare first row, which is dropped."""
    rows, dtype = scalar(count), widened(x.dtype)
    require_range(g, rows, 0)
    require_equal(g, x.shape[: segments.ndim], segments.shape)
    zeros = g.filled([rows + 1, *x.shape[segments.ndim :]], 0, dtype)
    sums = g.add_at(zeros, g.maximum(segments.to(dtypes.int64), -1) + 1, x.to(dtype), 0)
    dense = ranked(g, sums[1:], x.ndim - segments.ndim + 1)
    if g.block is None:
        return dense
    is_kept = (segments >= 0)[(..., *[None] * (x.ndim - segments.ndim))]
    places, values = g.maximum(segments, 0), g.where(is_kept, x, g.cast(0, x.dtype))
    return Sparse(dense, lambda total: g.add_at(total, places, values, 0))


@lowers("MatrixBandPart")
def _band(g: Writer, x: Operand, below: Operand, above: Operand) -> Term:
    """A negative count keeps a whole triangle."""
    for width, size in (below, x.size(-2)), (above, x.size(-1)):
        require(g, scalar(width) < size + 1, "its band is wider than its matrix")
    offset = g.iota(x.size(-1)) - g.iota(x.size(-2))[:, None]
    is_kept = ((below < 0) | (-offset <= below)) & ((above < 0) | (offset <= above))
    return g.where(is_kept, x, g.cast(0, x.dtype))


@lowers("TopKV2")
def _top(g: Writer, x: Operand, count: Operand, *, sorted: bool) -> list[Term]:
    """Where TensorFlow puts a NaN depends on its algorithm. We put it first."""
    require(g, sorted, "it is not sorted")
    values, positions = g.results(2, "topk", x, scalar(count), -1, True)
    if x.dtype.kind == "f":
        require_all(g, g.equal(values, values), "it meets a NaN")
    return [values, positions]
