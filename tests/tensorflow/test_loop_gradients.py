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


class Masked(layers.LSTM):
    def call(self, sequences, initial_state=None):
        return super().call(sequences, initial_state, mask=sequences[..., 0] > 0)


LAYERS = {
    "lstm": lambda: layers.LSTM(8),
    "gru": lambda: layers.GRU(8, return_sequences=True, return_state=True),
    "gru with the first gate order": lambda: layers.GRU(8, reset_after=False),
    "both directions": lambda: layers.Bidirectional(layers.SimpleRNN(8, return_sequences=True)),
    "masked": lambda: Masked(4, return_sequences=True),
    "stacked cells": lambda: layers.RNN([layers.GRUCell(4), layers.SimpleRNNCell(5)]),
}


@pytest.mark.parametrize("name", LAYERS)
def test_recurrent_layers(name):
    layer, x = LAYERS[name](), r(2, 5, 3)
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
        h = tf.sin(h) * tf.reduce_sum(x[i : i + 3], 0) + x[i + 1, :1, 1:2]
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


def test_training_with_dropout_takes_tensorflows_steps():
    x, found = r(4, 6, 3), []
    for wrap in tf.function, wrapped:
        keras.utils.set_random_seed(1)
        layer = layers.LSTM(5, dropout=0.3, recurrent_dropout=0.2)
        weights, optimizer = weights_of(layer, x), keras.optimizers.SGD(0.1)

        def step(x, layer=layer, weights=weights, optimizer=optimizer):
            loss, gradients = gradients_of(lambda x: layer(x, training=True), weights)(x)
            optimizer.apply(gradients[1:], layer.trainable_variables)
            return loss

        fast = wrap(step)
        found.append([*(fast(x) for _ in range(3)), *map(tf.identity, weights)])
    assert_same(found[1], found[0])
    assert stitchjit.tensorflow.fallbacks() == {}


@pytest.mark.fused
@pytest.mark.parametrize("tape_is_inside", [False, True])
@pytest.mark.parametrize("function", [layers.GRU(8), appends, embeds, nested, windows])
def test_a_new_length_records_and_plans_nothing_more(function, tape_is_inside):
    function(r(4, 3, 4))
    variables = [W, TABLE, *(v.value for v in getattr(function, "weights", ()))]
    taped = gradients_of(tf.function(function), variables) if tape_is_inside else function
    fast = wrapped(lambda x: taped(x), input_signature=[tf.TensorSpec([None, None, 4])])
    rises = []
    for length in 100, 100, 110:
        x = r(length, length, 4)
        with counting() as rise:
            fast(x) if tape_is_inside else outcome(fast, [x], variables)
        rises.append(rise)
    assert rises[2]["plans_built"] == 0 and rises[1]["ops_recorded"] == rises[2]["ops_recorded"]


def test_a_persistent_tape_keeps_the_values_of_its_call():
    weight, x = tf.Variable(r(4, 4)), r(5, 3, 4)
    found = []
    for wrap in tf.function, wrapped:
        fast = wrap(lambda x: tf.scan(lambda h, row: tf.tanh(h @ weight + row), x))
        old = weight.numpy()
        with tf.GradientTape(persistent=True) as tape:
            y = fast(x)
        weight.assign(old * 2)
        fast(x * 2)
        found.append([tape.gradient(y, weight, grad) for grad in (x, x * x)])
        weight.assign(old)
    assert_same(found[1], found[0])


def test_a_list_goes_on_to_an_op_that_stays_with_tensorflow():
    def function(x):
        found = tf.TensorArray(tf.float32, tf.shape(x)[0])
        for i in tf.range(tf.shape(x)[0]):
            found = found.write(i, tf.sin(x[i]))
        return found.gather([2, 0])

    fast, x = wrapped(function), r(4, 3)
    assert_same(fast(x), function(x))
    assert list(stitchjit.tensorflow.fallbacks()) == ["TensorListGather"]
    assert_same(outcome(fast, [x]), outcome(function, [x]))


@tf.custom_gradient
def inverted_gradient(x):
    return tf.identity(x), lambda grad: tf.linalg.inv(tf.tanh(grad) + 9 * tf.eye(4))


OPEN = tf.TensorShape([None, 4, 4])


def lengthens(x):
    for _ in tf.range(2):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(x, OPEN)])
        x = tf.concat([x, tf.sin(x @ W)], 0)
    return x


def shortens(x):
    for _ in tf.range(2):
        tf.autograph.experimental.set_loop_options(shape_invariants=[(x, OPEN)])
        x = tf.sin(x[1:] @ W)
    return x


def triangular(x):
    h = x[0]
    for i in tf.range(3):
        for j in tf.range(i):
            h = tf.sin(h @ W) * x[j]
    return h


def fills_one_list(x):
    found = tf.TensorArray(tf.float32, 12)
    for i in tf.range(3):
        for j in tf.range(4):
            found = found.write(4 * i + j, tf.sin(x[i] @ W)[j])
    return found.stack()


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (lengthens, "whose shape changes from turn to turn"),
        (shortens, "in some calls, "),
        (fills_one_list, "an inner loop fills its list"),
        (triangular, "a number that changes from turn to turn"),
        (lambda x: tf.scan(lambda h, row: inverted_gradient(h @ W) + row, x), "MatrixInverse"),
    ],
)
def test_loops_that_tensorflow_must_run(function, reason):
    x = r(3, 4, 4)
    for f in function, gradients_of(tf.function(function), [W]):
        run = (lambda f: outcome(f, [x], [W])) if f is function else (lambda f: f(x))
        assert_same(run(wrapped(f)), run(tf.function(f)), 1e-3)
        assert reason in stitchjit.tensorflow.fallbacks()["While"]


@tf.custom_gradient
def ranked_gradient(x):
    return tf.identity(x), lambda grad: tf.math.top_k(grad, 4).values


@pytest.mark.parametrize("function", [subscripts, appends, nested])
def test_only_the_gradient_falls_back(function):
    """A NaN makes the gradient's program give up, so TensorFlow gets the lists that we made."""
    x, grad, found = r(4, 3, 4), r(3, 4).numpy(), []
    grad[0] = np.nan
    for wrap in tf.function, wrapped:
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = wrap(lambda x: ranked_gradient(tf.reshape(function(x), [-1, 3, 4])[-1]))(x)
        found.append(tape.gradient(y, x, tf.constant(grad)))
    assert_same(found[1], found[0])
    assert list(stitchjit.tensorflow.fallbacks()) == ["TopKV2"]


def test_a_bad_index_raises_tensorflows_error():
    def function(x):
        rows = tf.TensorArray(tf.float32, 3).unstack(x)
        return tf.while_loop(lambda i, _: i < 4, lambda i, h: (i + 1, h * rows.read(i)), (0, x[0]))

    with pytest.raises(tf.errors.InvalidArgumentError, match="element 3 in a list with 3 elements"):
        outcome(wrapped(function), [r(3, 4)])


def test_a_loaded_layer(tmp_path):
    module, x = tf.Module(), r(2, 5, 3)
    module.layer = layer = layers.LSTM(4)
    module.weights = weights_of(layer, x)
    module.call = tf.function(lambda x: layer(x), input_signature=[tf.TensorSpec([None, None, 3])])
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    check(loaded.call, x, variables=[*loaded.weights])


def test_a_recomputed_block_with_a_variable():
    block = tf.recompute_grad(lambda x: tf.scan(lambda h, row: tf.tanh(h @ W + row), x))
    check(lambda x: block(block(x)), r(5, 3, 4), variables=[W])


def test_loops_that_tensorflow_builds_in_other_ways():
    def ctc(x):
        return tf.nn.ctc_loss(tf.ones([3, 2], tf.int32), x, [2] * 3, [6] * 3, blank_index=0)

    def vectorized(x):
        return tf.vectorized_map(lambda rows: tf.scan(lambda h, row: tf.sin(h) * row, rows), x)

    x = r(6, 3, 4)
    for function in ctc, vectorized:
        assert_same(outcome(wrapped(function), [x]), outcome(tf.function(function), [x]))
