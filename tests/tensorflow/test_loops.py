"""tf.while_loop runs as a loop of a program, and gives what TensorFlow gives."""

import keras
import pytest
import tensorflow as tf
from support import counting
from wrapped import assert_same, r, wrapped

import stitchjit.tensorflow


def check_loop(function, *arguments, fallbacks=()):
    """With fixed sizes, and with none but the last axis's."""
    free = [tf.TensorSpec([None] * (x.ndim - 1) + [x.shape[-1]], x.dtype) for x in arguments]
    for signature in None, free:
        fast = wrapped(lambda *given: function(*given), input_signature=signature, autograph=False)
        assert_same(fast(*arguments), function(*arguments))
        assert sorted(stitchjit.tensorflow.fallbacks()) == sorted(fallbacks)
    return fast


def assert_one_loop(fast, short, long):
    rises = []
    for x in short, short, long:
        with counting() as rise:
            fast(x)
        rises.append(rise)
    assert rises[2]["plans_built"] == 0 and rises[1]["ops_recorded"] == rises[2]["ops_recorded"]


def test_a_condition_that_depends_on_data():
    def halve(x):
        return tf.while_loop(lambda n, x: tf.reduce_max(x) > 1, lambda n, x: (n + 1, x / 2), (0, x))

    fast = check_loop(halve, r(3, 4) * 100)
    assert_same(fast(tf.zeros([2, 4])), halve(tf.zeros([2, 4])))


def running_sums(x):
    def body(i, total, sums):
        return i + 1, total + x[i], sums.write(i, total)

    sums = tf.TensorArray(tf.float32, size=tf.shape(x)[0])
    _, total, sums = tf.while_loop(lambda i, *_: i < tf.shape(x)[0], body, (0, x[0], sums))
    return total, sums.stack()


@pytest.mark.fused
def test_tensor_arrays_and_subscripts():
    assert_one_loop(check_loop(running_sums, r(6, 2, 3)), r(2000, 2, 3), r(2500, 2, 3))


@pytest.mark.parametrize("kind", [keras.layers.LSTM, keras.layers.GRU, keras.layers.SimpleRNN])
@pytest.mark.fused
def test_recurrent_layers(kind):
    layer = kind(8, return_sequences=True)
    fast = check_loop(layer, r(2, 5, 3))
    assert_one_loop(fast, r(2, 2500, 3), r(2, 3000, 3))
    layer.weights[0].assign(layer.weights[0] * 2)
    assert_same(fast(x := r(2, 4, 3)), layer(x))


def test_nested_loops_with_a_variable_and_a_limit():
    scale = tf.Variable(0.5)

    def function(x):
        def inner(x):
            return tf.while_loop(
                lambda _: True, lambda y: [y * scale + 1], [x], maximum_iterations=3
            )

        return tf.while_loop(lambda n, _: n < 4, lambda n, x: (n + 1, tf.sin(inner(x)[0])), (0, x))

    check_loop(function, r(3, 4))


def test_a_carry_that_grows():
    def function(x):
        shapes = [tf.TensorShape([None, 4])]
        return tf.while_loop(
            lambda y: tf.shape(y)[0] < 20, lambda y: [tf.concat([y, -y], 0)], [x], shapes
        )

    check_loop(function, r(3, 4))


def test_a_bad_index_raises_tensorflows_error():
    def function(x):
        return tf.while_loop(lambda i, _: i < 9, lambda i, y: (i + 1, y + x[i]), (0, x[0]))

    with pytest.raises(
        tf.errors.InvalidArgumentError, match="index 3 of dimension 0 out of bounds"
    ):
        wrapped(function)(r(3, 4))


def test_a_loop_with_an_effect_stays_with_tensorflow():
    count = tf.Variable(0)

    def function(x):
        return tf.while_loop(
            lambda _: count < 3, lambda y: [y * tf.cast(count.assign_add(1), y.dtype)], [x]
        )

    assert_same(wrapped(function)(tf.ones(2)), [tf.fill([2], 6.0)])
    assert stitchjit.tensorflow.fallbacks() == {"While": "its AssignVariableOp has an effect"}


@pytest.mark.parametrize("goes_on", [lambda i, n, _: i < n, lambda i, n, total: total < 0])
def test_an_endless_inner_loop_waits_for_its_turn(goes_on):
    def function(x, n):
        def turn(i, total):
            (y,) = tf.while_loop(lambda y: y > 0, lambda y: [y * x], [x])
            return i + 1, total + y

        return tf.while_loop(lambda i, total: goes_on(i, n, total), turn, (0, x))[1]

    assert wrapped(function)(tf.constant(1.0), tf.constant(0)) == 1
    assert stitchjit.tensorflow.fallbacks() == {}


def test_elements_of_different_shapes():
    def function(x):
        rows = tf.TensorArray(tf.float32, 2, infer_shape=False).write(0, x[:1]).write(0, x)
        return rows.read(1), rows.stack()

    x = r(3, 4)
    assert_same(wrapped(function)(x), tf.function(function)(x))
