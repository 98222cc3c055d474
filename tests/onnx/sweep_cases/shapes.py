"""Ops that rearrange elements, or pick them by index."""

import numpy as np
from onnx import numpy_helper
from sweep import Data

from .common import (
    LEAST,
    MOST,
    case,
    node,
    resized,
    where_ours_is_nan,
)


@case("Shape")
def shape_of(d):
    return node(Data(d.shape()), start=d.maybe(d.int(-5, 5)), end=d.pick(None, d.int(-5, 5), MOST))


@case("ConstantOfShape")
def constant_of_shape(d):
    value = numpy_helper.from_array(d.array(Data([1]), d.dtypes["T2"]))
    return node(d.shape(), value=d.maybe(value))


@case("Range")
def range_of(d):
    unit = d.pick(1, 0.1, 0.3) if d.dtype().kind not in "iu" else 1
    first = d.pick(0, 0, 2**24, 2**60) if d.dtype() == np.int64 else 0
    start, limit = (first + d.int(-50, 50) * unit for _ in range(2))
    return node(start, limit, d.pick(-4, -1, 1, 2, 3) * unit, stash_type=d.pick(None, 1, 11))


@case("EyeLike")
def eye_like(d):
    return node(Data(d.shape(2, 2)), k=d.maybe(d.int(-6, 6)), dtype=d.maybe(d.output_type()))


@case("Trilu")
def trilu(d):
    return node(Data(d.shape(2, 4)), k=d.pick(None, d.int(-6, 6), d.int(-2, 2), 2**62, -(2**62)))


@case("Reshape")
def reshape(d):
    shape = d.shape()
    if shape and d.chance(0.2):
        shape[d.axis(len(shape))] = 0
    new = d.pick(shape, shape[::-1], [*shape, 1], [int(np.prod(shape))])
    return node(Data(shape), shape=[d.pick(n, n, n, 0, -1) for n in new])


@case("Flatten Hardmax LogCumSumExp LogSoftmax Softmax ArgMax ArgMin Unique")
def along_an_axis(d):
    shape = d.shape(0 if d.op in ("ArgMax", "ArgMin", "Flatten", "Unique") else 1)
    axis = d.maybe(d.int(-len(shape), len(shape) - (d.op != "Flatten")))
    if axis is None and len(shape) == 1 and d.op.endswith("max") and d.opset < 13:
        return None
    # With a NaN, ONNX Runtime's maxima and sorts depend on its place, and a float64 log is finite.
    edges = "ix" if d.op in ("Hardmax", "Unique") else "inx"
    if d.op == "LogSoftmax" and d.dtype() == np.float64:
        edges = "x"
    return node(Data(shape, edges), axis=axis)


@case("Squeeze")
def squeeze(d):
    shape = [d.pick(1, n) for n in d.shape(0, 4)]
    axes = [axis for axis in d.axes(len(shape)) * d.pick(1, 1, 2) if shape[axis] == 1]
    return node(Data(shape), axes=d.maybe(axes))


@case("Unsqueeze")
def unsqueeze(d):
    shape, more = d.shape(), d.int(0, 2)
    return node(Data(shape), axes=d.axes(len(shape) + more, more)[:more])


@case("Expand")
def expand(d):
    shape = d.shape()
    return node(Data(d.part(shape)), d.part(shape))


@case("Transpose")
def transpose(d):
    shape = d.shape(0, 4)
    return node(Data(shape), perm=d.maybe(d.rng.permutation(len(shape)).tolist()))


@case("Slice")
def slice_of(d):
    shape = d.shape(1)
    axes = d.axes(len(shape), 1)
    far = (LEAST, MOST, LEAST + 1, MOST - 1, 2**31 - 1, -(2**31))

    def bounds():
        return [d.pick(*far) if d.chance(0.3) else d.int(-6, 6) for _ in axes]

    steps = [d.pick(1, -1, -1, 2, -2, 3, d.pick(*far)) for _ in axes]
    return node(
        Data(shape),
        starts=bounds(),
        ends=bounds(),
        axes=d.maybe(axes),
        steps=d.pick(None, steps, steps),
    )


@case("Split SplitToSequence")
def split(d):
    shape, lengths = d.shape(1), d.ints(d.int(1, 3), 0, 3)
    axis = d.maybe(d.axis(len(shape)))
    x = Data(resized(shape, axis or 0, sum(lengths)))
    if d.op == "SplitToSequence":
        return node(x, axis=axis, split=d.pick(None, lengths, 1 if 0 in shape else d.int(1, 3)))
    given = d.maybe(lengths)
    count = None if given else len(lengths)
    return node(x, axis=axis, split=given, num_outputs=count, outputs=len(lengths))


@case("Concat ConcatFromSequence")
def concat(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    shapes = [resized(shape, axis, d.pick(shape[axis], d.size())) for _ in range(d.int(1, 3))]
    if d.chance(0.4) and 0 not in shape:
        empty = d.pick(resized(d.shape(len(shape), len(shape)), axis, 0), [0])
        shapes.insert(d.int(0, len(shapes)), empty)
    parts = tuple(map(Data, shapes))
    if d.op == "Concat":
        return node(*parts, axis=axis)
    is_uniform = all(part == parts[0] for part in parts)
    return node(parts, axis=axis, new_axis=d.pick(None, 0, int(is_uniform)))


@case("Tile")
def tile(d):
    shape = d.shape()
    return node(Data(shape), [d.pick(0, 1, 1, 2, 2, 3) for _ in shape])


@case("Pad")
def pad(d):
    shape = d.shape(1)
    axes = d.maybe(d.axes(len(shape), 1)) if d.opset >= 18 else None
    pads = d.ints(2 * len(axes or shape), 0 if 0 in shape else d.pick(0, -1, -3), d.pick(1, 2, 6))
    mode = d.pick(None, "constant", "reflect", "edge", "wrap")
    fill = d.maybe(Data(d.pick([], [1])))
    return node(Data(shape), pads=pads, axes=axes, mode=mode, value=fill, constant_value=fill)


@case("CenterCropPad")
def center_crop_pad(d):
    shape = d.shape(1)
    axes = d.maybe(d.axes(len(shape), 1))
    return node(Data(shape), d.ints(len(axes or shape), 0, 7), axes=axes)


@case("DepthToSpace SpaceToDepth")
def blocks(d):
    n = d.int(1, 3)
    factors = (1, n * n, 1, 1) if d.op == "DepthToSpace" else (1, 1, n, n)
    return node(Data([d.size() * k for k in factors]), blocksize=n, mode=d.pick(None, "DCR", "CRD"))


# Indices.


@case("Gather")
def gather(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    return node(Data(shape), d.indices(d.shape(0, 2), shape[axis or 0]), axis=axis)


def reduction_of(d):
    reduction = d.pick(None, "none", "add", "mul", "max", "min")
    if reduction in ("max", "min"):
        d.unsettled = where_ours_is_nan  # Of several updates to one place, if one is NaN.
    if reduction in ("add", "mul"):
        d.edges = d.edges.replace("x", "")  # An overflow depends on the order of the updates.
    return reduction


@case("GatherElements Scatter ScatterElements")
def elements(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    some = resized([d.pick(n, d.int(0, n)) for n in shape], axis or 0, d.size())
    updates = [] if d.op == "GatherElements" else [Data(some)]
    indices = d.indices(some, shape[axis or 0])
    return node(Data(shape), indices, *updates, axis=axis, reduction=reduction_of(d))


@case("GatherND ScatterND")
def by_coordinates(d):
    shape = d.shape(1, 4)
    batch = d.int(0, len(shape) - 1) if "batch_dims" in d.schema.attributes else 0
    end, outer = d.int(batch, len(shape)), shape[:batch] + d.shape(0, 2)
    indices = np.zeros([*outer, end - batch])
    for i, size in enumerate(shape[batch:end]):
        indices[..., i] = d.indices(outer, size)
    updates = [] if d.op == "GatherND" else [Data(outer + shape[end:])]
    return node(Data(shape), indices, *updates, batch_dims=batch or None, reduction=reduction_of(d))


@case("TensorScatter")
def tensor_scatter(d):
    shape = d.shape(3, 4)
    axis = d.maybe(d.axis(len(shape)))
    update = resized(shape, -2 if axis is None else axis, d.int(0, 3))
    starts = d.maybe(d.ints(shape[0], 0, d.pick(1, 9)))
    return node(
        Data(shape), Data(update), starts, axis=axis, mode=d.pick(None, "linear", "circular")
    )


@case("OneHot")
def one_hot(d):
    d.dtypes.update(T1=np.dtype(d.pick("i8", "i4", "f")), T2=np.dtype(d.pick("i8", "i4", "f")))
    shape = d.shape()
    depth = np.reshape(d.int(1, 5) + d.pick(0, 0.7), d.pick([], [1]))
    return node(Data(shape, ""), depth, Data([2]), axis=d.maybe(d.axis(len(shape) + 1)))


@case("ReverseSequence")
def reverse_sequence(d):
    shape, time = d.shape(2), d.int(0, 1)
    axes = {"time_axis": time or None, "batch_axis": 0 if time else None}
    return node(Data(shape), d.ints(shape[1 - time], 0, shape[time]), **axes)


@case("Compress")
def compress(d):
    shape = d.shape(1)
    return node(Data(shape), Data([d.int(0, 7)]), axis=d.maybe(d.axis(len(shape))))


@case("TopK")
def top_k(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    k = d.int(0, shape[-1 if axis is None else axis])
    # Without `sorted`, the order is undefined.
    return node(Data(shape), axis=axis, k=k, K=[k], sorted=d.maybe(1))
