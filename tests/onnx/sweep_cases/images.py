"""Ops on windows, images and quantised numbers."""

import numpy as np
from sweep import Data

from .common import (
    MOST,
    case,
    is_float,
    node,
    resized,
    where_ours_is_minus_infinity,
    where_ours_is_nan,
)
from .layers import matrices


def sliding(d, kernel):
    rank, auto_pad = len(kernel), d.pick(None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    pads = [d.int(0, n - d.pick(1, 1, 0)) for n in kernel * 2]
    return {
        "kernel_shape": kernel,
        "auto_pad": auto_pad,
        "pads": d.maybe(pads) if auto_pad in (None, "NOTSET") or d.chance(0.2) else None,
        "strides": d.maybe(d.ints(rank, 1, 3)),
        "dilations": d.maybe(d.ints(rank, 1, 3)),
    }


def images(d, channels, rank, edges):
    return Data([d.pick(0, *[1, 2] * 6), channels, *d.ints(rank, 1, 8)], edges)


def convolution(d, edges):
    rank, groups, inner, outer = d.pick(1, 2, 2, 3), d.int(1, 2), d.int(1, 2), d.int(1, 2)
    kernel = d.ints(rank, 1, 3)
    first = [groups * inner, outer] if d.op == "ConvTranspose" else [groups * outer, inner]
    named = sliding(d, kernel) | {
        "kernel_shape": d.maybe(kernel),
        "group": groups if groups > 1 else None,
    }
    return (
        images(d, groups * inner, rank, edges),
        Data(first + kernel, edges.strip("in")),
        groups * outer,
        named,
    )


@case("Conv ConvTranspose")
def conv(d):
    x, weight, channels, named = convolution(d, "in")
    sizes = [
        n * s + d.int(-1, 2) for n, s in zip(x.shape[2:], named["strides"] or [1] * 3, strict=False)
    ]
    named["output_shape"] = d.pick(None, None, None, sizes, [x.shape[0], channels, *sizes])
    named["output_padding"] = d.maybe(d.ints(len(sizes), 0, 1))
    return node(x, weight, d.maybe(Data([channels], "in")), **named)


@case("AveragePool LpPool MaxPool GlobalAveragePool GlobalLpPool GlobalMaxPool")
def pool(d):
    rank = d.pick(1, 1, 2, 2, 3)
    x = images(d, d.pick(1, 2, 16), rank, "inx" if "Max" in d.op else "in")
    named = sliding(d, d.ints(rank, 1, 3))
    if "Max" in d.op:
        # ONNX Runtime's float32 kernel also turns a maximum of -inf into the lowest finite value.
        d.unsettled = lambda got, want: where_ours_is_nan(got, want) | where_ours_is_minus_infinity(
            got, want
        )
        named["outputs"] = d.int(1, len(d.schema.outputs))
        x.edges = "inx" if named["outputs"] == 1 else "ix"
    if d.op == "AveragePool" and d.opset >= 19 and named["dilations"]:
        named |= {flag: d.pick(None, 0, 1) for flag in ("ceil_mode", "count_include_pad")}
        if "SAME" in (named["auto_pad"] or "") or (
            named["ceil_mode"] and named["count_include_pad"]
        ):
            return None  # The standard's own cases contradict ONNX Runtime.
    return node(x, p=d.pick(None, 1, 2, 3), **named)


@case("MaxUnpool")
def max_unpool(d):
    rank = d.int(1, 2)
    x = images(d, d.int(1, 2), rank, "inx")
    shape = d.maybe(x.shape[:2] + [3 * n + d.int(0, 2) for n in x.shape[2:]])
    indices = d.rng.integers(0, max(1, np.prod(x.shape)), x.shape)
    return node(x, indices, shape, **sliding(d, d.ints(rank, 1, 3)))


@case("Col2Im")
def col2im(d):
    rank = d.int(1, 3)
    image, block = np.array(d.ints(rank, 3, 6)), d.ints(rank, 1, 2)
    named = sliding(d, block)
    if rank != 2:
        named["dilations"] = None  # With them, ONNX Runtime mixes up the channels.
    padded = image + np.reshape(named["pads"] or [0] * 2 * rank, (2, -1)).sum(0)
    reach = (np.array(block) - 1) * (named["dilations"] or 1) + 1
    count = np.prod(np.maximum((padded - reach) // (named["strides"] or 1) + 1, 0))
    return node(Data([d.size(), d.int(1, 2) * np.prod(block), count], "in"), image, block, **named)


# Images.


def off_by_one(got, want):
    """An interpolated integer depends on rounding errors where it should be whole."""
    return abs(got.astype(float) - want) <= 1


@case("Resize Upsample")
def resize(d):
    shape = d.pick([], [1, 2], [1, 2], [2]) + d.ints(d.pick(1, 2, 2, 2, 3), 1, 6)
    rank = len(shape)
    changed = d.pick(
        range(max(rank - 2, 0), rank),
        range(max(rank - 2, 0), rank),
        range(1, rank - 1),
        range(rank),
    )
    policy = d.pick(None, None, "stretch", "not_larger", "not_smaller")
    # ONNX Runtime's policies overlook negative axes.
    axes = (
        d.maybe([axis - d.pick(0, 0 if policy else rank) for axis in changed])
        if d.opset >= 18
        else None
    )
    listed = [axis % rank for axis in axes] if axes else range(rank)
    factors = [
        d.pick(0.4, 0.5, 0.7, 1, 1.1 if changed.start == rank - 2 else 1, 1.5, 2, 3)
        for i in range(rank)
    ]
    scales = [factors[i] if i in changed else 1 for i in listed]
    sizes = [d.int(1, 9) if i in changed else shape[i] for i in listed]
    roi = [
        d.pick(end, end - 0.25, end + 0.375) if i in changed else end
        for end in (0, 1)
        for i in listed
    ]
    named = {"sizes": sizes} if d.opset >= 11 and d.chance() else {"scales": scales}
    if d.opset == 11:
        named.setdefault("scales", [])
    mapping = d.pick(
        None,
        "half_pixel",
        "half_pixel_symmetric",
        "pytorch_half_pixel",
        "align_corners",
        "asymmetric",
        "tf_crop_and_resize",
        "tf_half_pixel_for_nn",
    )
    mode = d.pick(None, "nearest", "linear", "linear", "cubic")
    if mode in ("linear", "cubic") and not is_float(d.dtype()):
        d.unsettled = off_by_one
        if d.dtype() == np.int8:
            named["antialias"] = None  # With it, ONNX Runtime clips at 0.
    return node(
        Data(shape, "" if mode in ("linear", "cubic") else "inx"),
        roi=roi,
        axes=axes,
        mode=mode,
        coordinate_transformation_mode=mapping,
        nearest_mode=d.pick(None, "round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
        keep_aspect_ratio_policy=policy,
        cubic_coeff_a=d.maybe(-0.5),
        **named,
    )


@case("GridSample")
def grid_sample(d):
    rank = d.pick(2, 2, 3)
    x = images(d, d.int(1, 2), rank, "in")
    points = [x.shape[0], *d.ints(rank, 1, 3), rank]
    grid = d.pick(
        d.rng.integers(-12, 13, points) / 4, d.rng.uniform(-1.3, 1.3, points), Data(points, "in")
    )
    mode = d.pick(None, "nearest", "linear", "cubic", "bilinear", "bicubic")
    return node(x, grid, mode=mode, padding_mode=d.pick(None, "zeros", "border", "reflection"))


@case("AffineGrid")
def affine_grid(d):
    rank, batch = d.int(2, 3), d.size()
    # In float16, ONNX Runtime divides by zero on an axis of size 1.
    return node(
        Data([batch, rank, rank + 1], "n"),
        [batch, 2, *d.ints(rank, 1 + (d.dtype() == np.float16), 4)],
    )


@case("RoiAlign")
def roi_align(d):
    count = d.size()
    return node(
        Data([2, d.int(1, 2), *d.ints(2, 1, 6)], ""),
        d.rng.integers(-8, 28, (count, 4)) / 4,
        d.ints(count, 0, 1),
        mode=d.pick(None, "avg", "max"),
        coordinate_transformation_mode=d.pick(None, "half_pixel", "output_half_pixel"),
        output_height=d.pick(None, 2),
        output_width=d.pick(None, 2, 4),
        sampling_ratio=d.pick(None, 0, 1, 2),
        spatial_scale=d.pick(None, 0.5, 2.0),
    )


@case("NonMaxSuppression")
def non_max_suppression(d):
    batch, count = d.int(1, 2), d.pick(0, 3, 8, 8)
    limits = (
        d.pick(None, [-1], 2, [5], [MOST], [MOST]),
        d.pick(None, [0], 0.25, [0.5], 1),
        d.maybe([0.5]),
    )
    return node(Data([batch, count, 4], "i"), Data([batch, d.int(1, 2), count], "ix"), *limits)


# Quantised numbers.


def scales_of(d, shape):
    """Powers of two make ties, and keep them exact."""
    return d.rng.choice([0.25, 0.5, 1, 2], shape)


@case("DequantizeLinear QuantizeLinear")
def quantize(d):
    shape = d.shape(1)
    axis, block = d.axis(len(shape)), d.pick(None, 2, 3) if d.opset >= 21 else None
    each = (
        resized(shape, axis, -(-shape[axis] // block)) if block else d.pick([], [1], [shape[axis]])
    )
    named = {"output_dtype": d.maybe(d.output_type()), "precision": d.maybe(1)}
    axis = None if axis == 1 else axis
    return node(
        Data(shape), scales_of(d, each), d.maybe(Data(each)), axis=axis, block_size=block, **named
    )


@case("DynamicQuantizeLinear")
def dynamic_quantize(d):
    return node(Data(d.shape(), ""))


@case("MatMulInteger QLinearMatMul")
def integer_matmul(d):
    a, b = matrices(d, "x")
    if a.shape[-1] == 0:
        return None  # ONNX Runtime leaves the result uninitialised.
    b.edges = ""  # Without VNNI, ONNX Runtime's sums of two products saturate at 16 bits.
    one, columns = (
        d.pick([], [1]),
        d.pick([], b.shape[-1:], resized(b.shape, max(-2, -len(b.shape)), 1)),
    )
    if d.op == "MatMulInteger":
        return node(a, b, d.maybe(Data(one)), d.maybe(Data(columns)))
    return node(
        a,
        scales_of(d, one),
        Data(one),
        b,
        scales_of(d, columns),
        Data(columns),
        scales_of(d, one),
        Data(one),
    )


@case("ConvInteger QLinearConv")
def integer_conv(d):
    x, weight, channels, named = convolution(d, "x")
    weight.edges = ""
    each = d.pick([], [1], [channels])
    if d.op == "ConvInteger":
        return node(x, weight, d.maybe(Data([])), d.maybe(Data(each)), **named)
    zero, bias = np.full(each, d.int(0, 2)), d.maybe(Data([channels], ""))
    return node(
        x,
        scales_of(d, []),
        Data([]),
        weight,
        scales_of(d, each),
        zero,
        scales_of(d, []),
        Data([]),
        bias,
        **named,
    )


@case("Pack Unpack")
def pack(d):
    shape, bits = d.shape(1), d.int(1, 8)
    axis = d.axis(len(shape))
    named = {"axis": axis, "bits": bits, "radix": None, "group_size": None}
    if d.op == "Pack":
        return node(d.rng.integers(0, 2**bits, shape), output_type=d.output_type(), **named)
    words = -(-shape[axis] * bits // (8 * d.dtype().itemsize))
    return node(Data(resized(shape, axis, words)), shape[axis], **named)
