"""Attention that a graph spells out is recorded as one op, wherever that computes the same."""

import numpy as np
import pytest
import tensorflow as tf
from keras import layers
from wrapped import assert_same, outcome, r, wrapped

import stitchjit.tensorflow
from stitchjit._plugins.writer import Writer


@pytest.fixture
def written(monkeypatch):
    """The ops that programs are given."""
    ops, results = [], Writer.results

    def noting(writer, count, op, *arguments):
        ops.extend([op] if writer.device else [])
        return results(writer, count, op, *arguments)

    monkeypatch.setattr(Writer, "results", noting)
    return ops


def check(written, function, arguments, *, fused, tolerance=2e-5):
    """With fixed sizes, and with none but the last axis's."""
    free = [
        tf.TensorSpec([None] * (x.ndim - 1) + x.shape[-1:].as_list(), x.dtype) for x in arguments
    ]
    for signature in None, free:
        written.clear()
        fast = wrapped(lambda *given: function(*given), input_signature=signature, autograph=False)
        assert_same(fast(*arguments), function(*arguments), tolerance)
        assert stitchjit.tensorflow.fallbacks() == {}
        assert written.count("scaled_dot_product_attention") == fused
        assert ("softmax" in written) != fused


def scores(q, k):
    return tf.matmul(q, k, transpose_b=True)


def mix(scores, v):
    return tf.nn.softmax(scores) @ v


Q, K, V, BIAS = r(2, 3, 4, 8), r(2, 3, 5, 8), r(2, 3, 5, 6), r(4, 5)
SEEN = tf.constant(np.arange(5) < np.arange(4)[:, None])  # The first query sees no key.
LAST_IS_NAN = tf.constant([[1.0]] * 4 + [[np.nan]])

FUSED = {
    "plain": lambda q, k, v: mix(scores(q, k), v),
    "one operand": lambda q, k, v: mix(scores(q, q), q),
    "scaled and biased": lambda q, k, v: mix(BIAS + 0.3 * scores(q, k), v),
    "a row of NaN": lambda q, k, v: mix(tf.where(SEEN, scores(q, k) * 0.3, -np.inf), v),
    "a row of the fill": lambda q, k, v: mix(tf.where(SEEN, scores(q, k) + BIAS, -1e9), v),
    "a hidden NaN": lambda q, k, v: mix(tf.where(SEEN, scores(q, k * LAST_IS_NAN), -1e9), v),
    "broadcast heads": lambda q, k, v: mix(scores(q, k[:, :1]), v[:1]),
    "transposed": lambda q, k, v: tf.matmul(
        v, tf.nn.softmax(q @ tf.linalg.matrix_transpose(k)), adjoint_a=True, adjoint_b=True
    ),
    "einsum": lambda q, k, v: tf.einsum(
        "bhsv,hbts->vtbh", v, tf.nn.softmax(tf.einsum("bhsd,bhtd->hbts", k, q))
    ),
    "ellipsis": lambda q, k, v: tf.einsum(
        "...ts,...sv->...tv", tf.nn.softmax(tf.einsum("...td,...sd->...ts", q, k)), v
    ),
    "float64": lambda *qkv: FUSED["plain"](*(tf.cast(x, tf.float64) for x in qkv)),
}

LEFT = {
    "weights returned": lambda q, k, v: [w := tf.nn.softmax(scores(q, k)), w @ v],
    "scores read twice": lambda q, k, v: [mix(s := scores(q, k), v), s + 1],
    "a scale with axes": lambda q, k, v: mix(scores(q, k) * BIAS, v),
    "a fill with axes": lambda q, k, v: mix(tf.where(SEEN, scores(q, k), BIAS), v),
    "a bias with more axes": lambda q, k, v: mix(
        scores(q, k) + tf.stack([BIAS] * 2)[:, None, None, None], v
    ),
    "a sum over queries": lambda q, k, v: tf.matmul(tf.nn.softmax(scores(q, k)), q, True),
    "keys of lower rank": lambda q, k, v: mix(scores(q, k[0]), v),
    "a sum over heads": lambda q, k, v: tf.einsum("bhts,bhsv->btv", tf.nn.softmax(scores(q, k)), v),
}


@pytest.mark.parametrize("name", [*FUSED, *LEFT])
def test_spellings(written, name):
    check(written, {**FUSED, **LEFT}[name], [Q, K, V], fused=name in FUSED)


def test_half_types_round_each_step(written):
    halves = [tf.cast(x, tf.float16) for x in (Q, K, V)]
    check(written, FUSED["plain"], halves, fused=False, tolerance=2e-2)


@pytest.mark.parametrize("kind", ["plain", "causal", "masked"])
def test_keras(written, kind):
    layer = layers.MultiHeadAttention(2, 8)
    mask = SEEN[None] if kind == "masked" else None

    def function(x, y):
        return layer(x, y, attention_mask=mask, use_causal_mask=kind == "causal")

    arguments = [r(3, 4, 16), r(3, 5, 16)]
    function(*arguments)
    check(written, function, arguments, fused=True)


def test_a_gradient_reads_the_weights(written):
    function = FUSED["scaled and biased"]
    assert_same(outcome(wrapped(function), [Q, K, V]), outcome(function, [Q, K, V]))
    assert "scaled_dot_product_attention" not in written


def test_tensorflow_decides_the_calls_whose_sizes_do_not_fit(written):
    free = [tf.TensorSpec([None] * 4)] * 3
    fast = wrapped(FUSED["einsum"], input_signature=free)
    with pytest.raises(tf.errors.InvalidArgumentError):
        fast(Q, K, V[:1])  # Our op would broadcast the values.

    def biased(q, k, bias):
        return mix(scores(q, k) + bias, k)

    arguments = Q[:1], K[:1], r(2, 3, 4, 5)  # Our op would not broadcast the scores.
    assert_same(wrapped(biased, input_signature=free)(*arguments), biased(*arguments))
    assert written.count("scaled_dot_product_attention") == 2
