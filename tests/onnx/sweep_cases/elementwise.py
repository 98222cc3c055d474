"""Elementwise and random ops."""

import numpy as np
from onnx import numpy_helper
from sweep import Data

from .common import (
    LEAST,
    MOST,
    case,
    is_float,
    node,
)


@case("""Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Expm1 Floor
    Gelu HardSigmoid HardSwish Identity IsInf IsNaN LeakyRelu Log Log1p Mish Neg NonZero Not
    Optional OptionalGetElement OptionalHasElement Reciprocal Relu Round Selu Shrink Sigmoid Sign
    Sin Sinh Size Softplus Softsign Sqrt Swish Tan Tanh ThresholdedRelu""")
def unary(d):
    edges = "inx"
    if d.op == "Shrink" and (d.dtype().itemsize == 8 or not is_float(d.dtype())):
        edges = ""  # ONNX Runtime computes in float32.
    if d.op == "Sign" and d.dtype().itemsize == 2:
        edges = "ix"  # Its sign of a float16 NaN is 0 or NaN, depending on the nodes around it.
    named = {"alpha": d.pick(None, 0.5, -1.5)} if d.op == "Celu" else {}
    return node(
        Data(d.shape(), edges), approximate=d.pick(None, "none", "tanh"), type=None, **named
    )


@case("""Add And BitShift BitwiseAnd BitwiseOr BitwiseXor Div Equal Greater GreaterOrEqual Less
    LessOrEqual Mod Mul Or Pow PRelu Sub Xor""")
def binary(d):
    shape = d.shape()
    if d.op == "Pow" and d.dtype() == np.int64:
        d.unsettled = lambda got, want: abs(got.astype(float)) > 2**53  # Ours keeps every digit.
    return node(Data(d.part(shape)), Data(d.part(shape)), direction=d.pick("LEFT", "RIGHT"))


@case("GeGLU SwiGLU")
def gated(d):
    shape = d.shape()
    return node(Data(shape, "in"), Data(shape, "in"), approximate=d.pick(None, "none", "tanh"))


@case("Max Mean Min Sum Where")
def variadic(d):
    shape = d.shape()
    return node(*(Data(d.part(shape)) for _ in range(3 if d.op == "Where" else d.int(1, 4))))


@case("Clip")
def clip(d):
    return node(Data(d.shape()), min=d.maybe(Data([])), max=d.maybe(Data([])))


@case("Cast CastLike")
def cast(d):
    like = [Data([1])] if d.op == "CastLike" else []
    # To uint32, ONNX Runtime's vector and scalar code differ beyond the range of int64.
    edges = "" if d.dtypes["T2"] == np.uint32 and is_float(d.dtype()) else "inx"
    return node(Data(d.shape(), edges), *like, to=d.output_type(), round_mode=None)


@case("Constant")
def constant(d):
    forms = {
        "value": numpy_helper.from_array(d.array(Data(d.shape()), d.dtypes["T"])),
        "value_float": 0.1,
        "value_floats": [0.1] * d.pick(1, 70),
        "value_int": LEAST,
        "value_ints": [MOST] * d.pick(1, 70),
    }
    form = d.pick(*forms)
    return node(**dict.fromkeys(d.schema.attributes) | {form: forms[form]})


# Random ops, where their results are certain. Their streams have tests of their own.


@case("RandomNormal RandomNormalLike RandomUniform RandomUniformLike")
def random(d):
    like = [Data(d.shape())] if d.op.endswith("Like") else []
    dtype = d.maybe(d.output_type())
    return node(*like, shape=d.shape(), dtype=dtype, mean=1.5, scale=1e-9, low=2.0, high=2.0)


@case("Bernoulli")
def bernoulli(d):
    d.needs_reference = True  # ONNX Runtime draws 1 with the probability 1 - p.
    return node(d.rng.integers(0, 2, d.shape()), dtype=d.maybe(d.output_type()))


@case("Dropout")
def dropout(d):
    training = d.pick(None, False, True)
    return node(Data(d.shape()), training_mode=training, ratio=0.0 if training else d.maybe(0.5))
