"""Reductions, scans, products of matrices, and the layers that are made of them."""

from __future__ import annotations

import functools

from ..._base import dtypes
from ..._plugins.formulas import wide
from ..._plugins.writer import Integer, Operand, Term, Unsupported, Writer
from .._checks import axis_of, require, require_equal, require_one_shape, require_rank
from .._sizes import fixed, integers, listed
from .formulas import contender
from .table import lowers, ranked


def _reduce(op: str, g: Writer, x: Operand, axes: Operand, *, keep_dims: bool) -> Term:
    along = sorted(axis_of(x, axis) for axis in listed(fixed(axes)))
    require(g, len(set(along)) == len(along), "it repeats an axis")
    if op == "mean" and x.dtype.kind != "f":
        raise Unsupported("it averages integers")
    dtype = [x.dtype] if op in ("sum", "prod") else []
    result = g.call(op, x, along, *dtype, keep_dims) if along else x
    return ranked(g, result, x.ndim - (0 if keep_dims else len(along)))


def _locate(op: str, g: Writer, x: Operand, axis: Operand) -> Term:
    return g.call(op, contender(g, x, for_maximum=op == "argmax"), axis_of(x, fixed(axis)), False)


def _scan(op: str, g: Writer, x: Operand, axis: Operand, *, exclusive: bool, reverse: bool) -> Term:
    along = axis_of(x, fixed(axis))
    totals = g.call(op, g.flip(x, [along]) if reverse else x, along, x.dtype, exclusive)
    if exclusive:
        totals = g.slice(totals, [along], [0], [-1], None)
    return g.flip(totals, [along]) if reverse else totals


for _op in "All", "Any", "Max", "Mean", "Min", "Prod", "Sum":
    lowers(_op)(functools.partial(_reduce, _op.lower()))
for _op in "ArgMax", "ArgMin":
    lowers(_op)(functools.partial(_locate, _op.lower()))
for _op in "sum", "prod":
    lowers(f"Cum{_op}")(functools.partial(_scan, f"cumulative_{_op}"))


@lowers("SumToShape")
def _sum_to_shape(g: Writer, x: Operand, shape: Operand) -> Term:
    sizes = integers(shape)
    return ranked(g, g.pullback(lambda y: y, [g.filled(sizes, 0, x.dtype)], x)[0], len(sizes))


@lowers("L2Loss")
def _half_squares(g: Writer, x: Operand) -> Term:
    return g.total(g.square(wide(x)), None) / 2


@lowers("MatMul")
def _multiply(g: Writer, a: Operand, b: Operand, *, transpose_a: bool, transpose_b: bool) -> Term:
    a, b = a.to(g.result_dtype), b.to(g.result_dtype)
    return (a.mT if transpose_a else a) @ (b.mT if transpose_b else b)


@lowers("BatchMatMulV2", "BatchMatMulV3")
def _multiply_batches(g: Writer, a: Operand, b: Operand, *, adj_x: bool, adj_y: bool) -> Term:
    return _multiply(g, a, b, transpose_a=adj_x, transpose_b=adj_y)


@lowers("BatchMatMul")
def _multiply_equal_batches(g: Writer, a: Operand, b: Operand, *, adj_x: bool, adj_y: bool) -> Term:
    require_equal(g, a.shape[:-2], b.shape[:-2])
    return _multiply_batches(g, a, b, adj_x=adj_x, adj_y=adj_y)


@lowers("Einsum")
def _einsum(g: Writer, *operands: Operand, equation: bytes) -> Term:
    inputs, _, output = equation.decode().partition("->")
    letters = output.replace(".", "")
    if len(set(letters)) < len(letters):
        raise Unsupported("its result is a diagonal")
    # Only the axes under an ellipsis broadcast.
    sizes: dict[str, Integer] = {}
    for subscripts, x in zip(inputs.split(","), operands, strict=True):
        front, _, back = subscripts.partition("...")
        for axis, letter in [*enumerate(front), *enumerate(back, -len(back))]:
            if letter in sizes:
                require_equal(g, [sizes[letter]], [x.size(axis)])
            else:
                sizes[letter] = x.size(axis)
    return g.einsum(f"{inputs}->{output}", operands)


def _channel_axis(x: Operand, data_format: bytes) -> int:
    return 1 if data_format == b"NCHW" else x.ndim - 1


@lowers("BiasAdd")
def _add_bias(g: Writer, x: Operand, bias: Operand, *, data_format: bytes) -> Term:
    require_equal(g, bias.shape, [x.size(_channel_axis(x, data_format))])
    return x + bias[(..., *[None] * (x.ndim - 1 - _channel_axis(x, data_format)))]


@lowers("BiasAddGrad")
def _bias_grad(g: Writer, grad: Operand, *, data_format: bytes) -> Term:
    return g.total(grad, [a for a in range(grad.ndim) if a != _channel_axis(grad, data_format)])


lowers("Softmax")(lambda g, x: g.softmax(x, -1))
lowers("LogSoftmax")(lambda g, x: g.log_softmax(x, -1))


@lowers("Attention")
def _attention(
    g: Writer, *operands: Operand, names: list[str], orders: list[list[int]], exact: list[int]
) -> Term:
    """A node of ``recognize_attention``, which explains the attributes."""
    given = dict(zip(names, operands, strict=True))
    heads = list(zip([given["query"], given["key"], given["value"]], orders, strict=False))
    sizes = [[x.size(order[axis]) for axis in exact] for x, order in heads]
    require_equal(g, sizes[0] * 2, sizes[1] + sizes[2])
    matrices = [g.permute_dims(x, order) for x, order in heads]
    scale = given.get("scale", g.tensor(1.0))
    options = scale, given.get("bias"), given.get("mask"), given.get("fill"), 0, False, False
    output, _ = g.results(2, "scaled_dot_product_attention", *matrices, *options)
    return g.moveaxis(output, range(len(orders[3])), orders[3])


@lowers("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(g: Writer, logits: Operand, labels: Operand) -> list[Term]:
    """Gives the losses, and their gradient with respect to the logits."""
    require_one_shape(g, logits, labels)
    logs = g.log_softmax(wide(logits), -1)
    return [g.total(wide(labels) * (0 - logs), [-1]), g.exp(logs) - wide(labels)]


@lowers("SparseSoftmaxCrossEntropyWithLogits")
def _sparse_cross_entropy(g: Writer, logits: Operand, labels: Operand) -> list[Term]:
    require_rank(g, 2, logits)
    require(g, logits.size(1) > 0, "it has no classes")
    is_label = g.equal(labels.to(dtypes.int64)[:, None], g.iota(logits.size(1)))
    shares = g.softmax(wide(logits), -1)
    return [g.cross_entropy(wide(logits), labels), g.where(is_label, shares - 1, shares)]
