"""Generated ops, from TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf
from projects import ASSORTED, EXAMPLE, load

import stitchjit.tensorflow


@pytest.fixture
def ops():
    return load(ASSORTED, "tf_apis")


def test_values(ops):
    values, places = ops.extreme([[3.0, 9, 1], [7, 2, 5]], 2, ops.side_t.most, 2, "/CPU:0")
    assert (values.numpy().tolist(), places.numpy().tolist()) == ([9, 7], [1, 0])
    assert ops.count(ops.counter_t(2), 3, 3).numpy().tolist() == [True, False, True]
    assert ops.sample(np.ones((5, 2, 3, 5), np.uint8), 2).numpy().tolist() == [[[0], [1]]] * 3
    assert [y.dtype for y in ops.narrow([1.0])] == [tf.float16, tf.bfloat16]
    assert ops.scale(np.ones((0, 3)), 2).shape == (0, 3)
    with pytest.raises(ValueError, match="not written yet"):
        ops.unwritten(1)


def test_gradients_match_finite_differences(ops):
    x = tf.constant([0.5, 2.0], tf.float64)
    fixed = tf.stop_gradient(x)
    for function, inputs in [(ops.product, [x, x + 1]), (lambda a: ops.grow(a, fixed), [x])]:
        np.testing.assert_allclose(*tf.test.compute_gradient(function, inputs), atol=1e-5)


@pytest.mark.parametrize("decorate", [lambda f: f, tf.function, stitchjit.tensorflow.function])
def test_a_gradient_with_no_backward_is_an_error(ops, decorate):
    def gradient(x, y, of_second):
        wanted = y if of_second else x
        with tf.GradientTape() as tape:
            tape.watch(wanted)
            total = ops.grow(x, y) + y
        return tape.gradient(total, wanted)

    x, y = tf.constant([0.0], tf.float64), tf.constant([3.0], tf.float64)
    assert decorate(gradient)(x, y, False).numpy().tolist() == [3]
    # Autograph wraps the LookupError in a class of its own.
    with pytest.raises(Exception, match="grow has no backward for input2"):
        decorate(gradient)(x, y, True)


@pytest.mark.parametrize("decorate", [tf.function, stitchjit.tensorflow.function])
def test_it_runs_in_a_graph_of_unknown_sizes(ops, decorate):
    apis = load(EXAMPLE, "tf_apis")
    graph = apis.graph_t([0, 2, 2, 3], [1, 2, 0])

    def step(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = apis.gather_mean(graph, x * 2, 3, tf.shape(x)[1], False)
            most, _ = ops.extreme(y, 3, ops.side_t.most, 3)
            loss = tf.reduce_sum(ops.scale(tf.cast(y * most[:, None], tf.float64), 3))
        return loss, tape.gradient(loss, x)

    traced = decorate(step, input_signature=[tf.TensorSpec([3, None])])
    for columns in (2, 5):
        x = tf.reshape(tf.range(3.0 * columns), [3, columns])
        for found, expected in zip(traced(x), step(x), strict=True):
            np.testing.assert_allclose(found, expected, rtol=1e-6)
