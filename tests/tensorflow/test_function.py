"""stitchjit.tensorflow.function in the places where tf.function goes."""

import gc
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from wrapped import assert_same, check, r, wrapped

import stitchjit as sj
import stitchjit.tensorflow


@pytest.mark.parametrize("imports", ["stitchjit, tensorflow", "tensorflow, stitchjit"])
def test_either_library_may_come_first(imports):
    script = f"""
import {imports}, stitchjit.tensorflow
for wrap in stitchjit.tensorflow.function, tensorflow.function(jit_compile=True):
    print(wrap(lambda x: x * 2 + 1)(tensorflow.range(3.0)).numpy())
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "[1. 3. 5.]\n" * 2), result.stderr


def test_one_file_has_the_private_imports():
    files = Path(stitchjit.tensorflow.__file__).parent.rglob("*.py")
    private = re.compile(r"tensorflow\.(python|core)")
    assert [file.name for file in files if private.search(file.read_text())] == ["_private.py"]


@pytest.mark.fused
def test_new_shapes_stop_tracing_and_compiling():
    fast = wrapped(lambda x: tf.nn.softmax(x * 2 - tf.reduce_mean(x, -1, True)))
    fast(r(3, 70)), fast(r(4, 80))
    before = sj.stats()
    assert fast(r(9, 99)).shape == (9, 99)
    changes = [sj.stats()[name] - before[name] for name in ("kernels_compiled", "kernels_launched")]
    assert (changes, fast.experimental_get_tracing_count()) == ([0, 1], 2)


def test_arguments_and_results_of_any_structure():
    def function(pair, scale=2.0, *, named, flag=False):
        total = pair[0] * scale + pair[1] + named["x"]
        return {"total": -total if flag else total, "rest": (pair[0], None, tf.constant("text"))}

    pair, named = [r(3), np.ones(3, np.float32)], {"x": tf.Variable(r(3))}
    for options in {}, {"flag": True, "scale": 3}:
        assert_same(
            wrapped(function)(pair, named=named, **options), function(pair, named=named, **options)
        )
    assert wrapped(lambda x: x[:0] + 1)(r(3, 2)).shape == (0, 2)


def test_methods_make_and_update_their_own_variables():
    class Counter(tf.Module):
        total = None

        @stitchjit.tensorflow.function(autograph=False)
        def add(self, x):
            """Twice."""
            if self.total is None:
                self.total = tf.Variable(tf.zeros(2))
            before = self.total.read_value()
            self.total.assign_add(x)
            return before, self.total.assign_sub(-x) * 1

    a, b = Counter(), Counter()
    first = a.add(tf.ones(2))
    a.total.assign_add([1, 1])
    results = first, b.add(tf.ones(2) * 5), a.add(tf.ones(2)), (a.total, b.total)
    assert [[x[0] for x in pair] for pair in results] == [[0, 2], [0, 10], [3, 5], [5, 10]]
    assert a.add.__doc__ == "Twice."


def test_changed_weights_are_seen():
    weight, x = tf.Variable(r(256, 512)), r(32, 256) / 16
    fast = wrapped(lambda x: x @ weight)
    for change in weight.assign_add, weight.assign, lambda y: weight[0].assign(y[0]), id:
        for _ in range(3):
            assert_same(fast(x), x @ weight)
        change(r(256, 512))


def test_other_ops_run_in_tensorflow_and_are_reported():
    def function(x):
        return tf.tanh(tf.linalg.inv(tf.matmul(x, x, transpose_a=True) + tf.eye(3)))

    check(function, r(5, 3), fallbacks=["MatrixInverse"])
    assert stitchjit.tensorflow.fallbacks() == {"MatrixInverse": "it has no translation"}


def test_loops_and_branches():
    def function(x):
        y = tf.cond(tf.reduce_sum(x) > 0, lambda: x * x, lambda: -x)
        return tf.while_loop(lambda n, _: n < 3, lambda n, z: (n + 1, tf.sin(z) * x), (0, y))[1] + 1

    check(function, r(3, 2), fallbacks=["StatelessIf"])


def test_effects_keep_their_order():
    seen, table = [], tf.Variable([1.0, 2.0])

    def function(x):
        tf.py_function(lambda y: seen.append(float(y)), [tf.reduce_sum(x * table)], [])
        table.scatter_nd_add([[0]], [10.0])
        tf.py_function(lambda: seen.append("second"), [], [])
        tf.debugging.assert_positive(x, "too small")
        return table * x

    fast = wrapped(function)
    assert (fast(tf.ones(2)).numpy().tolist(), seen) == ([11, 2], [3, "second"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="too small"):
        fast(-tf.ones(2))


def test_inner_functions_and_custom_gradients():
    @tf.custom_gradient
    def reversed_(x):
        return x * 2, lambda grad: -grad

    inner, scale = tf.function(lambda x: tf.exp(x) * scale), tf.Variable(r(4))
    ours = wrapped(tf.sin)
    check(lambda x: (reversed_(inner(ours(x))), x, x), r(3, 4), variables=[scale])


def test_tapes():
    x, unused = tf.constant(3.0), tf.constant(1.0)
    fast = wrapped(lambda y, z: y**3 + x)
    with tf.GradientTape() as outer:
        outer.watch(x)
        with tf.GradientTape(persistent=True) as tape:
            tape.watch([x, unused])
            y = fast(x, unused)
        assert tape.gradient(y, [x, unused]) == [28, None]
        slope = tape.gradient(y, x)
    assert slope == 28
    with pytest.raises(NotImplementedError, match="first derivatives"):
        outer.gradient(slope, x)


def test_forward_mode():
    x = tf.constant(1.0)
    with tf.autodiff.ForwardAccumulator(x, tf.constant(2.0)) as accumulator:
        y = wrapped(tf.square)(x) + x
    assert accumulator.jvp(y) == 6


def test_a_callback_sees_a_variable_as_it_is():
    total, seen = tf.Variable(0.0), []

    @wrapped
    def count():
        tf.py_function(lambda _: seen.append(total.numpy()), [total.assign_add(1)], [])

    count()
    assert seen == [1]


def test_a_variable_may_be_both_captured_and_passed():
    total = tf.Variable(0.0)
    wrapped(lambda same: (total.assign_add(1), same.assign_add(2)))(total)
    assert total == 3


@pytest.mark.fused
def test_traces_share_packed_weights_which_go_with_their_variable():
    weight, x = tf.Variable(r(256, 512)), r(32, 256)
    fast, live = wrapped(lambda w, scale: x @ w * scale), sj.stats()["bytes_live"]
    for scale in [2, 3, 4] * 4:
        fast(weight, scale)
    sj.sync()
    assert (sj.stats()["bytes_live"] - live) // np.asarray(weight).nbytes == 1
    del weight, fast
    gc.collect()
    assert sj.stats()["bytes_live"] <= live


def test_squeezing_follows_each_calls_sizes():
    fast = wrapped(lambda x: tf.squeeze(x + 1))
    assert [fast(r(n, 5)).shape for n in (3, 2, 1)] == [(3, 5), (2, 5), (5,)]


@pytest.mark.parametrize("index", [3, -1])
def test_a_bad_index_raises_and_assigns_nothing(index):
    total = tf.Variable(0.0)
    fast = wrapped(lambda x, k: total.assign_add(tf.gather(x, k)))
    with pytest.raises(tf.errors.InvalidArgumentError, match="GatherV2"):
        fast(tf.ones(3), tf.constant(index))
    assert fast(tf.ones(3), tf.constant(2)) == 1


def test_the_plug_in_pickles_by_public_names():
    plug_in = stitchjit.tensorflow
    assert b"._" not in pickle.dumps([getattr(plug_in, name) for name in plug_in.__all__])
