"""Reductions, products, norms and losses."""

import numpy as np
from sweep import Data

from .common import (
    case,
    is_float,
    node,
    where_ours_is_nan,
)


@case("""ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd
    ReduceSum ReduceSumSquare""")
def reduce(d):
    shape = d.shape()
    edges = "inx"
    if d.op in ("ReduceMax", "ReduceMin"):
        d.unsettled = where_ours_is_nan
    elif d.dtype().itemsize == 8 and not is_float(d.dtype()):
        edges = ""  # ONNX Runtime rounds these integers to float64, and ours keeps every digit.
    elif is_float(d.dtype()):
        edges = "in"  # Whether extremes overflow or cancel depends on the order of the steps.
    if d.op == "ReduceLogSumExp":
        edges = "n"
        if not is_float(d.dtype()) and shape and 0 not in shape:
            # Over no axes or elements, ONNX Runtime's integer logarithms are meaningless.
            return node(Data(shape, edges), axes=d.axes(len(shape), 1))
        if not is_float(d.dtype()):
            return None
    return node(
        Data(shape, edges),
        axes=d.pick(None, d.axes(len(shape)), d.axes(len(shape), 1) * d.pick(1, 2)),
    )


@case("CumProd CumSum")
def cumulative(d):
    shape = d.shape(1)
    return node(Data(shape), np.reshape(d.axis(len(shape)), d.pick([], [1])))


@case("Det")
def det(d):
    return node(Data(d.shape(0, 2) + [d.size()] * 2, ""))


@case("Einsum")
def einsum(d):
    sizes = {letter: [d.size()] for letter in "ijkB"} | {".": d.shape(0, 2)}
    terms = ["".join(d.pick(*"ijkB") for _ in range(d.int(0, 3))) for _ in range(d.int(1, 3))]
    dots = d.pick("", ".")
    letters = d.rng.permutation(sorted(set("".join(terms)))).tolist()
    result = d.pick("", " -> " + dots + "".join(letters[: d.int(0, 3)]))
    terms = [d.pick(dots + term, term + dots) for term in terms]
    shapes = [
        [n if d.chance(0.9) else 1 for letter in term for n in sizes[letter]] for term in terms
    ]
    return node(
        *(Data(shape, "") for shape in shapes),
        equation=(",".join(terms) + result).replace(".", "..."),
    )


@case("Gemm")
def gemm(d):
    m, k, n, a, b = d.size(), d.size(), d.size(), d.pick(None, 0, 1), d.pick(None, 0, 1)
    left, right = Data([k, m] if a else [m, k], "in"), Data([n, k] if b else [k, n], "in")
    return node(left, right, d.maybe(Data(d.part([m, n]))), transA=a, transB=b)


def matrices(d, edges):
    batch, k = d.shape(0, 2), d.size()
    left = [*d.part(batch), d.size(), k] if d.chance(0.8) else [k]
    right = [*d.part(batch), k, d.size()] if d.chance(0.8) else [k]
    return Data(left, edges), Data(right, edges)


@case("MatMul")
def matmul(d):
    return node(*matrices(d, "inx" if d.dtype().kind in "iu" else "in"))


@case("GroupedMatMul")
def grouped_matmul(d):
    m, k, n, groups, turned = d.size(), d.size(), d.size(), d.int(1, 3), d.pick(None, 0, 1)
    weights = Data([groups, n, k] if turned else [groups, k, n], "")
    chosen = d.rng.integers(0, groups, (m, d.int(1, 2)))
    return node(Data([m, k], ""), weights, chosen, d.maybe(Data([groups, n], "")), transB=turned)


# Norms and losses.


def epsilon_of(d):
    return d.pick(None, 0.5, 1e-2)


@case("LayerNormalization RMSNormalization")
def layer_norm(d):
    shape = d.shape(1)
    axis = d.maybe(d.axis(len(shape)))
    inner = shape[-1 if axis is None else axis :]
    scale, bias = (Data(d.pick(inner, inner, d.part(shape)), "n") for _ in range(2))
    if d.op == "LayerNormalization":
        d.opset = d.pick(d.opset, d.int(7, 16))
    stash = d.maybe(1)
    return node(
        Data(shape, "n"), scale, B=d.maybe(bias), axis=axis, epsilon=epsilon_of(d), stash_type=stash
    )


@case("BatchNormalization")
def batch_norm(d):
    shape, spatial = d.shape(1, 4), d.pick(None, 0, 1) if d.opset < 9 else None
    each = (shape[1:] if spatial == 0 else shape[1:2]) or [1]
    training = d.pick(None, 0, 1)
    parameters = [Data(each, "n"), Data(each, "n"), Data(each, "n"), Data(each, "n", 0.25)]
    outputs = len(d.schema.outputs) if training else 1
    return node(
        Data(shape, "in"),
        *parameters,
        spatial=spatial,
        training_mode=training,
        epsilon=epsilon_of(d),
        outputs=outputs,
    )


@case("GroupNormalization InstanceNormalization")
def group_norm(d):
    groups = d.int(1, 3)
    channels = groups * d.int(1, 2)
    each = Data([groups if d.op[0] == "G" and d.opset < 21 else channels], "n")
    # ONNX Runtime's variance cancels, so a group needs enough elements to be spread out.
    x = Data([d.size(), channels, d.pick(0, 7, 8, 37), *d.shape(0, 1)], "in")
    return node(x, each, each, num_groups=groups, epsilon=epsilon_of(d), stash_type=d.maybe(1))


@case("LpNormalization")
def lp_norm(d):
    shape = d.shape(1)
    return node(Data(shape), axis=d.maybe(d.axis(len(shape))), p=d.pick(None, 1, 2))


@case("MeanVarianceNormalization")
def mean_variance_norm(d):
    shape = d.shape(2, 4)
    return node(Data(shape, "in"), axes=d.maybe(d.axes(len(shape), 1)))


@case("LRN")
def lrn(d):
    return node(Data(d.shape(4, 4), ""), size=d.int(1, 5), bias=d.maybe(2.0))


@case("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    batch, classes, rest = d.size(), d.int(1, 4), d.shape(0, 2)
    labels, ignored = d.indices([batch, *rest], classes), d.pick(None, 0, -1, -100)
    if ignored is not None:
        labels[d.rng.random(labels.shape) < 0.3] = ignored
    x, weights = (
        Data([batch, classes, *rest], "" if d.dtype() == np.float64 else "in"),
        d.maybe(Data([classes], "", 0)),
    )
    return node(
        x, labels, weights, ignore_index=ignored, reduction=d.pick(None, "none", "sum", "mean")
    )
