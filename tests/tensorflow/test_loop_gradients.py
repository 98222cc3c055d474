"""Gradients through tf.while_loop run as loops of programs, with a tape inside or outside."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from support import counting
from wrapped import assert_same, outcome, r, wrapped

import stitchjit.tensorflow

layers = keras.layers


def gradients_of(function, variables=()):
    """The function, with a tape inside it."""

    def differentiated(*arguments):
        with tf.GradientTape() as tape:
            tape.watch(arguments)
            loss = sum(tf.reduce_sum(tf.sin(y)) for y in tf.nest.flatten(function(*arguments)))
        found = tape.gradient(loss, [*arguments, *variables], unconnected_gradients="zero")
        return loss, [tf.convert_to_tensor(x) for x in found]

    return differentiated


def check(function, *arguments, variables=(), fallbacks=()):
    """Beside tf.function, with fixed sizes and with none but the last axis's."""
    free = [tf.TensorSpec([None] * (x.ndim - 1) + [x.shape[-1]], x.dtype) for x in arguments]
    inside = gradients_of(function, variables)
    for signature in None, free:
        found = []
        for wrap in tf.function, wrapped:
            plain, taped = (
                wrap(lambda *given, f=f: f(*given), input_signature=signature)
                for f in (function, inside)
            )
            found.append([outcome(plain, arguments, variables), taped(*arguments)])
        assert_same(found[1], found[0], 1e-4)
        left = stitchjit.tensorflow.fallbacks()
        assert sorted(left) == sorted(fallbacks), str(left)


def weights_of(layer, x):
    layer(x)
    return [v.value for v in layer.trainable_variables]


LAYERS = {
    "lstm": lambda: layers.LSTM(8),
    "gru": lambda: layers.GRU(8, return_sequences=True, return_state=True),
    "gru with the first gate order": lambda: layers.GRU(8, reset_after=False),
    "both directions": lambda: layers.Bidirectional(layers.SimpleRNN(8, return_sequences=True)),
    "masked": lambda: keras.Sequential([layers.Masking(), layers.LSTM(4, return_sequences=True)]),
    "stacked cells": lambda: layers.RNN([layers.GRUCell(4), layers.SimpleRNNCell(5)]),
}


@pytest.mark.parametrize("name", LAYERS)
def test_recurrent_layers(name):
    layer, x = LAYERS[name](), r(2, 5, 3) * np.float32([1, 1, 0, 1, 0])[:, None]
    check(layer, x, variables=weights_of(layer, x))


W = tf.Variable(r(4, 4) / 2)
TABLE = tf.Variable(r(5, 4))


def subscripts(x):
    h = x[0]
    for i in tf.range(tf.shape(x)[0]):
        h = (
            tf.tanh(x[i] @ W + h * x[i - 1])
            + tf.gather(x, i) * x[i, 1, ::-1]
            + x[..., i % 4, None][0]
        )
    return h


def steps_of_two_downwards(x):
    h = x[0]
    for i in tf.range(tf.shape(x)[0] - 1, -1, -2):
        h = tf.sin(h) + tf.gather(x, i) @ W
    return h


def appends(x):
    found, h = tf.TensorArray(tf.float32, 0, dynamic_size=True), x[0]
    for row in x:
        h = tf.tanh(h @ W + row)
        found = found.write(found.size(), h)
    return found.stack()


def appends_until_small(x):
    found, n = tf.TensorArray(tf.float32, 0, dynamic_size=True).write(0, x), 1
    while tf.reduce_max(tf.abs(x)) > 0.1:
        x = tf.tanh(x @ W) / 3
        found, n = found.write(n, x), n + 1
    return found.stack(), x


def reads_its_own_list(x):
    found = tf.TensorArray(tf.float32, tf.shape(x)[0], clear_after_read=False).write(0, x[0])
    for i in tf.range(1, tf.shape(x)[0]):
        found = found.write(i, tf.sin(found.read(i - 1)) * x[i] + found.read(i // 2))
    return found.stack(), found.read(1)


def updates_a_list(x):
    rows = tf.TensorArray(tf.float32, tf.shape(x)[0]).unstack(x)
    for i in tf.range(1, tf.shape(x)[0]):
        rows = rows.write(i, tf.square(rows.read(i)))
    return rows.stack()


def embeds(x):
    h = x[0]
    for row in x:
        h = tf.tanh(h + row * tf.gather(TABLE, tf.argmax(h, 1)))
    return h


def nested(x):
    h = x[0]
    for row in x:
        for _ in tf.range(tf.shape(x)[1]):
            h = tf.tanh(h @ W + row)
    return h


@tf.custom_gradient
def clipped_gradient(x):
    return tf.identity(x), lambda grad: tf.clip_by_value(grad, -0.1, 0.1)


def custom_gradients(x):
    return tf.scan(lambda h, row: clipped_gradient(h * 3) + row * tf.stop_gradient(h), x / 9)


def windows(x):
    h = x[0]
    for i in tf.range(tf.shape(x)[0] - 2):
        h = tf.sin(h) * tf.reduce_sum(x[i : i + 3], 0)
    return h


LOOPS = [
    subscripts,
    steps_of_two_downwards,
    appends,
    appends_until_small,
    reads_its_own_list,
    updates_a_list,
    embeds,
    nested,
    custom_gradients,
    windows,
    lambda x: tf.scan(lambda h, row: tf.tanh(row @ W + h), x, reverse=True),
    lambda x: tf.foldr(lambda h, row: tf.sin(h) * row, x),
    lambda x: tf.map_fn(lambda rows: tf.scan(lambda h, row: tf.sin(h) * row, rows), x),
]


@pytest.mark.parametrize("function", LOOPS)
def test_loops(function):
    check(tf.function(function), r(6, 3, 4), variables=[W, TABLE])


@pytest.mark.parametrize("turns", [0, 1])
def test_few_turns(turns):
    def function(x):
        return tf.while_loop(
            lambda _: True, lambda h: [tf.sin(h @ W)], [x], maximum_iterations=turns
        )

    check(function, r(3, 4), variables=[W])


def test_second_derivatives():
    def function(x):
        return tf.scan(lambda h, row: tf.tanh(h @ W + row), x)

    twice, x = gradients_of(gradients_of(function, [W]), [W]), r(5, 3, 4)
    assert_same(wrapped(twice)(x), twice(x), 1e-4)
    assert stitchjit.tensorflow.fallbacks() == {}
