"""The ops and their gradients, against eager TensorFlow."""

import math

import numpy as np
import pytest
import tensorflow as tf
from wrapped import check, i, r, wrapped

m, nn = tf.math, tf.nn
_image = r(2, 7, 6, 4)


def each(*functions):
    return lambda *arguments: [function(*arguments) for function in functions]


def sized(x):
    rows, columns = tf.unstack(tf.shape(x))
    steps = tf.cast(tf.range(rows), x.dtype)[:, None]
    return tf.reshape(x + steps, [columns, -1]), tf.size(x) // 2, tf.fill([rows, 2], 1.5)


CASES = {
    "unary": (each(
        m.abs, m.asinh, m.atan, m.ceil, m.cos, m.cosh, m.erf, m.erfc, m.exp, m.expm1, m.floor,
        m.is_finite, m.is_inf, m.is_nan, m.negative, m.rint, m.round, m.sigmoid, m.sign, m.sin,
        m.sinh, m.square, m.tanh, tf.ones_like, tf.zeros_like, tf.stop_gradient,
    ), r(3, 5)),
    "bounded": (each(
        m.acos, m.asin, m.atanh, m.log, m.log1p, m.reciprocal, m.rsqrt, m.sqrt, m.tan,
        lambda x: m.acosh(x + 1), m.erfinv, m.lgamma,
    ), m.sigmoid(r(3, 5))),
    "activations": (each(
        nn.elu, nn.gelu, nn.leaky_relu, nn.relu, nn.relu6, nn.selu, nn.silu, nn.softplus,
        nn.softsign, nn.softmax, nn.log_softmax, nn.l2_loss,
    ), r(3, 5) * 3),
    "binary": (each(
        m.add, m.subtract, m.multiply, m.divide, m.divide_no_nan, m.multiply_no_nan, m.maximum,
        m.minimum, m.atan2, m.floormod, m.squared_difference, m.xdivy, m.less, m.greater_equal,
        lambda a, b: m.xlogy(a, abs(b)) + abs(a) ** b, lambda a, b: tf.where(a > b, a, b),
    ), r(3, 1, 5), r(4, 1)),
    "integers": (each(
        m.floordiv, m.floormod, tf.truncatediv, tf.truncatemod, m.equal, m.not_equal,
        tf.bitwise.bitwise_and, tf.bitwise.bitwise_or, tf.bitwise.bitwise_xor,
        lambda a, b: tf.bitcast(~a, tf.uint32), lambda a, b: ~(a > b) & (a <= 0) | (b < -3),
    ), i(40, 3, 5) - 20, i(5, 5) * 2 - 5),
    "casts": (each(*(
        lambda x, dtype=dtype: tf.cast(x, dtype)
        for dtype in (tf.bfloat16, tf.float16, tf.float64, tf.int8, tf.int64, tf.bool)
    )), r(3, 5) * 9),
    "reductions": (each(
        m.reduce_sum, lambda x: m.reduce_mean(x, [0, -1]), lambda x: m.reduce_max(x, 1, True),
        m.reduce_min, lambda x: m.reduce_prod(x, 1), lambda x: m.reduce_any(x > 1, 0),
        lambda x: m.reduce_all(x > -1, 2), m.argmax, lambda x: m.argmin(x, -1, tf.int32),
        lambda x: m.reduce_logsumexp(x, 2), lambda x: m.reduce_variance(x, 0),
    ), r(3, 4, 5)),
    "scans": (each(
        m.cumsum, lambda x: m.cumsum(x, 1, True, True), lambda x: m.cumprod(x, -1, True),
    ), r(3, 5)),
    "views": (each(
        tf.transpose, lambda x: x[1:, None, ..., ::-2], lambda x: x[-1, :2], lambda x: x[..., 3],
        lambda x: tf.squeeze(x[:1], 0), lambda x: tf.expand_dims(x, -1),
        lambda x: tf.reverse(x, [0, 2]), lambda x: tf.slice(x, [1, 0, 2], [-1, 2, 3]),
        lambda x: tf.broadcast_to(x, [2, 3, 4, 6]), lambda x: tf.ensure_shape(x * 2, [3, None, 6]),
    ), r(3, 4, 6)),
    "joins": (each(
        lambda x: tf.concat([x, x[:2] * 2], 0), lambda x: tf.stack([x, -x], 1),
        lambda x: tf.split(x, 3, -1), lambda x: tf.split(x, [1, -1]),
        lambda x: tf.unstack(x, axis=1),
        lambda x: tf.tile(x, [2, 3]), lambda x: tf.pad(x, [[1, 0], [2, 3]], constant_values=2),
        lambda x: tf.pad(x, [[1, 2], [0, 3]], "REFLECT"), lambda x: tf.linalg.band_part(x, 1, -1),
    ), r(3, 6)),
    "gathers": (each(
        tf.gather, lambda x, k: tf.gather(x, k, axis=1), lambda x, k: tf.one_hot(k, 4, axis=1),
        lambda x, k: m.unsorted_segment_sum(x, k[:, 0] - 1, 3),
        lambda x, k: tf.gather(x, k, batch_dims=1), tf.gather_nd,
        lambda x, k: tuple(m.top_k(x, 2)), lambda x, k: tf.scatter_nd(k, x, [4, 3, 5]),
    ), r(3, 5), i(3, 3, 2)),
    "sizes": (sized, r(3, 4)),
    "products": (each(
        tf.matmul, lambda a, b: tf.matmul(b, a[0], True, True), lambda a, b: tf.tensordot(a, b, 1),
        lambda a, b: tf.einsum("bij,jk->kbi", a, b), lambda a, b: tf.matmul(a, a, adjoint_a=True),
        lambda a, b: nn.bias_add(a, b[:, 0]),
    ), r(2, 3, 4), r(4, 5)),
    "losses": (lambda x, k: [
        nn.sparse_softmax_cross_entropy_with_logits(k, x),
        nn.softmax_cross_entropy_with_logits(tf.one_hot(k, 5), x),
        nn.sigmoid_cross_entropy_with_logits(tf.one_hot(k, 5), x),
    ], r(3, 5), i(5, 3)),
    "convolution": (lambda x, w: nn.conv2d(x, w, 2, "SAME"), _image, r(3, 2, 4, 5)),
    "padded convolution": (
        lambda x, w: nn.conv2d(x, w, 1, [[0, 0], [1, 2], [0, 1], [0, 0]]), _image, r(3, 2, 4, 5)
    ),
    "depthwise convolution": (
        lambda x, w: nn.depthwise_conv2d(x, w, [1] * 4, "VALID"), _image, r(3, 2, 4, 2)
    ),
    "transposed convolution": (
        lambda x, w: nn.conv2d_transpose(x, w, [2, 14, 11, 3], 2), _image, r(3, 3, 3, 4)
    ),
    "pooling": (each(
        lambda x: nn.max_pool2d(x, 3, 2, "SAME"), lambda x: nn.avg_pool2d(x, [2, 3], 2, "SAME"),
    ), _image),
    "volumes": (
        each(
            lambda x, w: nn.max_pool3d(nn.conv3d(x, w, [1] * 5, "SAME"), 2, 1, "VALID"),
            lambda x, w: nn.avg_pool3d(x, 2, 2, "SAME"),
        ),
        r(2, 4, 5, 3, 2), r(2, 2, 2, 2, 3),
    ),
    "random": (lambda x, k: tf.random.stateless_uniform(tf.shape(x), k), r(3, 7), i(99, 2) - 50),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_ops(name):
    check(*CASES[name])


@pytest.mark.parametrize(
    ("dtype", "reach", "bound"), [("float32", 9, 1e-5), ("float64", 26, 1e-12)]
)
def test_erfc_keeps_its_tail(dtype, reach, bound):
    x = np.linspace(-reach, reach, 2001, dtype=dtype)
    np.testing.assert_allclose(wrapped(m.erfc)(x), [math.erfc(y) for y in x], bound)


def test_constant_powers():
    check(lambda x: [x**power for power in (0, 1, 2, 3, 4, 5)], r(3, 4))
