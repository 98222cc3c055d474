"""The edges that test_sweep.py cannot reach with one op and eager TensorFlow as the reference."""

import math

import numpy as np
import pytest
import tensorflow as tf
from edge_cases import DTYPES, Data
from wrapped import assert_same, check, outcome, r, wrapped

import stitchjit.tensorflow
from stitchjit.tensorflow._sizes import SIZE_OPS

INF, NAN = math.inf, math.nan
Invalid = tf.errors.InvalidArgumentError


def free(function, *ranks, dtype=tf.float32):
    signature = [tf.TensorSpec([None] * rank, dtype) for rank in ranks]
    return wrapped(function, input_signature=signature, autograph=False)


def values(x):
    return x.numpy().tolist()


def test_values_that_are_not_numpys():
    assert values(wrapped(lambda x: x // 0.1)(tf.constant([0.5, 1, 6]))) == [5, 10, 60]
    assert wrapped(tf.argmax)(tf.constant([1, 6, NAN])) == 1
    assert wrapped(tf.reduce_max)(tf.zeros(0)) == -INF
    assert wrapped(tf.reduce_min)(tf.zeros(0, tf.int8)) == 127


def test_erf_of_huge_numbers():
    x = tf.constant([-INF, -1e300, 1e300, INF], tf.float64)
    assert values(wrapped(tf.math.erf)(x)) == [-1, -1, 1, 1]
    assert values(wrapped(tf.math.erfc)(x)) == [2, 2, 0, 0]


def test_a_zero_gradient_passes_a_square_root_of_zero():
    check(lambda x: tf.where(x > 0, tf.sqrt(x) + tf.math.rsqrt(x) + x, x), tf.constant([0.0, 4]))


def test_a_gradient_that_is_summed_to_a_shape_keeps_its_nans_apart():
    check(tf.multiply, tf.constant([[1.0], [2], [3]]), tf.constant([[1, NAN], [INF, 0], [1, 2]]))


def test_one_trace_serves_good_calls_and_bad_ones():
    total = tf.Variable([0, 0])
    fast = free(lambda a, b: total.assign_add(tf.slice(a // b, [1], [2])), 1, 1, dtype=tf.int32)
    with pytest.raises(Invalid, match="Integer division by zero"):
        fast([6, 7, 8], [1, 0, 1])
    with pytest.raises(Invalid, match=r"Expected size\[0\] in \[0, 1\]"):
        fast([6, 7], [1, 1])
    assert values(fast([6, 7, 8], [1, 2, -3])) == [3, -3]
    assert stitchjit.tensorflow.fallbacks() == {}


def test_an_op_is_reported_once_a_call_needs_tensorflow_for_it():
    fast = wrapped(lambda x: tf.math.top_k(x + 1, 2).values * 2)
    assert values(fast(tf.constant([1.0, 3, 2]))) == [8, 6]
    assert stitchjit.tensorflow.fallbacks() == {}
    x = tf.constant([1.0, NAN, 2])
    assert_same(fast(x), tf.math.top_k(x + 1, 2).values * 2)
    assert stitchjit.tensorflow.fallbacks() == {"TopKV2": "in some calls, it meets a NaN"}


@pytest.mark.parametrize("update", ["assign", "assign_add", "assign_sub"])
@pytest.mark.parametrize("length", [1, 3])
def test_a_variable_refuses_a_value_of_another_shape(update, length):
    calls, total = tf.Variable(0), tf.Variable([4.0, 5.0])
    fast = free(lambda x: (calls.assign_add(1), getattr(total, update)(x)), 1)
    with pytest.raises(Invalid, match="shape"):
        fast(tf.ones(length))
    assert (values(calls), values(total)) == (0, [4, 5])
    fast(tf.ones(2))
    assert values(total) == {"assign": [1, 1], "assign_add": [5, 6], "assign_sub": [3, 4]}[update]


def test_a_variable_with_no_fixed_shape_takes_any():
    total = tf.Variable([4.0, 5.0], shape=[None])
    free(total.assign, 1)(tf.ones(3))
    assert values(total) == [1, 1, 1]


@pytest.mark.parametrize("dtype", DTYPES[:-1], ids=lambda x: x.name)
def test_python_scalars_that_do_not_fit_or_round(dtype):
    """Tracing converts or refuses each, before the plug-in sees the graph."""
    numbers = [0.1, 1 / 3, 1e-30, 1 + 2**-11 + 2**-40, 1 + 2**-8 + 2**-40, 65520.0, 1e39, 2**24 + 1]
    if dtype.is_integer:
        numbers = [0.5, -1, 256, 2**31, 2**53 + 1, 2**63, dtype.max, dtype.min]
    x = tf.constant(Data(dtype).edges)

    def function(x, n):
        return [n - x, x + n, x < n, tf.where(x > 1, x, n)]

    compared = 0
    for n in numbers:
        try:
            converted = tf.function(tf.convert_to_tensor, autograph=False)(n, dtype)
        except (OverflowError, TypeError, ValueError) as error:
            with pytest.raises(type(error)):
                wrapped(function, autograph=False)(x, n)
        else:
            assert_same(wrapped(function, autograph=False)(x, n), function(x, converted), 0)
            compared += 1
    assert compared >= 2


# Each takes the shape of a 4 by 3 tensor, which only a run knows.
_BIG = 2**31 - 1
SIZE_CASES = {
    "AddV2": [lambda s: s + 2, lambda s: s + _BIG],
    "Cast": [lambda s: tf.cast(tf.cast(s, tf.int64) * (2**32 - 1), tf.int32)],
    "ConcatOffset": [lambda s: tf.raw_ops.ConcatOffset(concat_dim=-1, shape=[s, s])[1]],
    "ConcatV2": [lambda s: tf.concat([s, [7], s[:0]], 0)],
    "DynamicStitch": [lambda s: tf.dynamic_stitch([[1, 0], [1]], [s, [9]])],
    "ExpandDims": [lambda s: tf.expand_dims(s, -1)],
    "FloorDiv": [lambda s: (s - 9) // 2, lambda s: 7 // (s - 3)],
    "FloorMod": [lambda s: s % -2, lambda s: 7 % (s - 3)],
    "GatherV2": [lambda s, k=k: tf.gather(s, [1, k]) for k in (0, -1, 2)],
    "Identity": [tf.identity],
    "Maximum": [lambda s: tf.maximum(s, [5, -1])],
    "Minimum": [lambda s: tf.minimum(s, [5, -1])],
    "Mul": [lambda s: s * -3, lambda s: s * _BIG, lambda s: tf.cast(s, tf.int64) * (2**63 - 1)],
    "Pack": [lambda s: tf.stack([s, [1, 2]], -1)],
    "Prod": [tf.reduce_prod, lambda s: tf.reduce_prod(s[:0]), lambda s: tf.reduce_prod(s * 2**15)],
    "Range": [lambda s: tf.range(tf.size(s)), lambda s: tf.range(s[0], s[1])],
    "Reshape": [lambda s: tf.reshape(s, [-1, 1])],
    "StridedSlice": [lambda s: s[::-1], lambda s: s[None, 5:], lambda s: s[s[1]]],
    "Sub": [lambda s: 2 - s, lambda s: -_BIG - s],
    "Sum": [
        tf.reduce_sum, lambda s: tf.reduce_sum(s + 2**30), lambda s: tf.reduce_sum(s, [0, -1]),
        lambda s: tf.reduce_sum(s[:0]),
    ],
    "Transpose": [lambda s: tf.transpose(s[None], [1, 0])],
    "Unpack": [lambda s: tf.unstack(s)[1]],
}  # fmt: skip


@pytest.mark.parametrize("op", SIZE_OPS)
def test_arithmetic_on_sizes(op):
    x = r(4, 3)
    for case in SIZE_CASES[op]:

        def function(x, case=case):
            """The quotient shows a lost overflow, and the cast makes a program take the sizes."""
            return tf.cast(case(tf.shape(x)) // 7, tf.float64), tf.cast(case(tf.shape(x)), tf.int16)

        try:
            expected = function(x)
        except Invalid:
            with pytest.raises(Invalid):
                free(function, 2)(x)
        else:
            assert_same(free(function, 2)(x), expected, 0)


def _conv(x, w, padding="SAME", **options):
    return tf.nn.conv2d(x, w, 1, padding, **options)


def _dilated_depthwise(x, w):
    options = {"strides": [1] * 4, "padding": "SAME", "dilations": [1, 2, 2, 1]}
    return tf.raw_ops.DepthwiseConv2dNative(input=x, filter=w, **options)


CONVOLUTIONS = {
    "dilated": (lambda x, w: _conv(x, w, dilations=2), (2, 5, 5, 2), (2, 2, 2, 3)),
    "grouped": (_conv, (2, 5, 5, 4), (2, 2, 2, 6)),
    "dilated depthwise": (_dilated_depthwise, (2, 5, 5, 2), (2, 2, 2, 2)),
    "dilated volume": (
        lambda x, w: tf.nn.conv3d(x, w, [1] * 5, "SAME", dilations=[1, 2, 1, 2, 1]),
        (1, 4, 3, 4, 2), (2, 2, 2, 2, 3),
    ),
    "channels first": (
        lambda x, w: tf.nn.avg_pool2d(_conv(x, w, data_format="NCHW"), 2, 2, "SAME", "NCHW"),
        (2, 2, 5, 4), (2, 2, 2, 3),
    ),
    "channels first volume": (
        lambda x, w: tf.nn.max_pool3d(x * w, [3, 2, 1], 2, "SAME", "NCDHW"), (2, 3, 5, 4, 3), (3,)
    ),
    "wide average": (lambda x, w: tf.nn.avg_pool2d(x * w, 6, 1, "SAME"), (2, 5, 5, 2), (2,)),
}  # fmt: skip


@pytest.mark.parametrize("name", CONVOLUTIONS)
def test_windows_that_only_xla_handles(name):
    """TensorFlow's CPU kernels refuse these or get them wrong. Keras has XLA run some of them."""
    function, *shapes = CONVOLUTIONS[name]
    # Fixed data: MaxPool3DGrad counts elements within 1e-5 as tied, and XLA does not.
    rng = np.random.default_rng(0)
    arguments = [tf.constant(rng.standard_normal(shape, np.float32)) for shape in shapes]
    expected = outcome(tf.function(function, jit_compile=True), arguments)
    assert_same(outcome(wrapped(function), arguments), expected)
    assert stitchjit.tensorflow.fallbacks() == {}


@pytest.mark.parametrize(
    ("shape", "padding", "result"),
    [
        ((0, 5, 5, 2), "VALID", (0, 3, 3, 4)),
        ((2, 0, 5, 2), "SAME", (2, 0, 5, 4)),
        ((2, 2, 5, 2), "VALID", (2, 0, 3, 4)),
    ],
)
def test_a_convolution_with_no_windows(shape, padding, result):
    """TensorFlow's CPU kernels leave the memory of these gradients as they find it."""

    def function(x, w):
        return _conv(x, w, padding)

    arguments = r(*shape), r(3, 3, 2, 4)
    expected = tf.zeros(result), [tf.zeros_like(x) for x in arguments]
    assert_same(outcome(free(function, 4, 4), arguments), expected, 0)
    assert stitchjit.tensorflow.fallbacks() == {}
