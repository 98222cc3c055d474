"""Generated ops and custom gradients, from stitchjit's own arrays."""

import gc
import inspect
import sys
import threading
import time

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from projects import ASSORTED, EXAMPLE, built, load, run

import stitchjit as sj

X = np.float32([[3, 9, 1], [7, 2, 5]])


@pytest.fixture
def ops():
    return load(ASSORTED, "stitchjit_apis")


def leaf(*values):
    return sj.asarray(values, sj.float64, requires_grad=True)


def counting(name, work):
    sj.sync()
    before = sj.stats()[name]
    sj.sync(work())
    return sj.stats()[name] - before


def test_outputs_become_sizes_where_they_stood(ops):
    assert str(inspect.signature(ops.extreme)) == "(input1, dim1_0, side, dim2_0, device0=None)"
    assert str(inspect.signature(ops.spread)) == "(values, places, dim_0, dim_1, device0=None)"
    assert str(inspect.signature(ops.scale)) == "(input1, lambda_, device0=None)"
    values, places = ops.extreme(X, 2, ops.side_t.most, 2, "cpu")
    assert (values.tolist(), places.tolist(), places.dtype) == ([9, 7], [1, 0], sj.int64)
    assert ops.extreme(X, 2, 0, 2)[0].tolist() == [1, 2]


@pytest.mark.parametrize("columns", [4, 5])
def test_a_shape_rule_computes(ops, columns):
    x = np.arange(5 * 2 * 3 * columns, dtype=np.uint8).reshape(5, 2, 3, columns)
    expected = np.zeros((3, 3 - columns % 2, 1), np.int32)
    expected[:, 1, 0] = x[::2, 1, 2, 3]
    assert_array_equal(ops.sample(x, 2), expected, strict=True)
    with pytest.raises(ValueError, match="sample: a size is divided by zero"):
        ops.sample(x, 0)
    with pytest.raises(ValueError, match="sample: step cannot hold 40000"):
        sj.sync(ops.sample(x, 40000))


def test_short_floats_round_as_numpy_does(ops):
    patterns = np.arange(1 << 16, dtype=np.uint16)
    both = patterns.view(np.float16), patterns.view(ml_dtypes.bfloat16)
    for found, given in zip(ops.widen(*both), both, strict=True):
        assert_array_equal(found, given.astype(np.float32))
    # Each tie of either type, and its neighbours.
    bits = np.arange(0, 1 << 32, 1 << 12)[:, None] + [-1, 0, 1]
    x = bits.astype(np.uint32).view(np.float32).ravel()
    for found, given in zip(ops.narrow(x), both, strict=True):
        assert_array_equal(found.astype(sj.float32), x.astype(given.dtype).astype(np.float32))


@pytest.mark.fused
def test_neighbours_fuse_and_new_sizes_compile_nothing(ops):
    def work(rows):
        x = sj.asarray(np.ones((rows, 7)))
        return lambda: sj.tanh(ops.scale(sj.exp(x * 2).T + 1, rows) * 3 - 1)

    assert counting("kernels_launched", work(5)) == 3
    assert counting("plans_built", work(6)) == 0
    assert_allclose(work(6)(), np.ones((7, 6)))


def test_gradients(ops):
    x, y = leaf(1, 2), leaf(3, 5)
    gx, gy = sj.grad(ops.product(x * 2, y) @ sj.asarray([1.0, 10.0]), [x, y])
    assert (gx.tolist(), gy.tolist()) == ([6, 100], [2, 40])
    assert_allclose(sj.grad(ops.grow(x, y.detach()).sum(), x)[0], np.exp([1, 2]) * [3, 5])
    with pytest.raises(ValueError, match="grow: it has no backward for input2"):
        sj.grad(ops.grow(x, y).sum(), y)
    with pytest.raises(ValueError, match="product_backward has no gradient"):
        sj.grad(ops.product_backward(x, y, y, 2, 2)[0].sum(), x)
    m = sj.asarray(X, requires_grad=True)
    assert sj.grad(ops.extreme(m, 2, 1, 2)[0].sum(), m)[0].tolist() == [[0, 1, 0], [1, 0, 0]]


def test_a_backward_with_a_backward_gives_second_derivatives(ops):
    x = leaf([1, 2])
    (first,) = sj.grad((ops.scale(x, 2) ** 3).sum(), x, create_graph=True)
    assert sj.grad(first.sum(), x)[0].tolist() == [[48, 96]]


def test_a_failure_is_late_and_spoils_only_its_dependants(ops):
    x = sj.asarray([1.0, 2.0])
    bad, good = ops.product(x, x[:1]) + 1, ops.product(x, x)
    sj.eval(bad, good)
    assert good.tolist() == [1, 4]
    with pytest.raises(IndexError, match="product: input2 is too short"):
        bad.tolist()
    with pytest.raises(ValueError, match=r"unwritten: its body in kernel\.cpp is not written yet"):
        ops.unwritten(1).tolist()


def test_a_step_whose_gradient_fails_loses_nothing(ops):
    x = leaf(1, 2)
    loss = (x * ops.product(x.detach(), sj.asarray([1.0])) ** 2).sum()
    with pytest.raises(IndexError, match="too short"):
        sj.optim.SGD([x]).step(sj.grad(loss + 0, x))
        float(loss)
    assert x.tolist() == [1, 2]


def test_an_object_lives_as_long_as_its_work(ops):
    y = ops.count(ops.counter_t(2), 5, 4)
    gc.collect()
    assert ops.classes.living() == 1
    assert y.tolist() == [True, False, True, False, False]
    for _ in range(10_000):  # Another thread lets it go.
        if ops.classes.living() > 0:
            time.sleep(0.001)
    assert ops.classes.living() == 0


def test_a_call_sees_an_object_as_it_was(ops):
    counter = ops.counter_t(2)
    first = ~ops.count(counter, 4, 4)
    counter.period = 1
    second = ops.count(counter, 4, 4)
    counter.lengthen()
    assert (first.tolist(), second.tolist()) == ([False, True, False, True], [True] * 4)


def test_objects_do_not_pile_up_in_a_busy_loop(ops):
    most = 0
    for _ in range(20_000):
        ops.count(ops.counter_t(2), 1, 1)
        most = max(most, ops.classes.living())
    assert most < 15_000


def test_queued_work_ends_before_a_plug_in_s_globals():
    script = """
import threading, stitchjit as sj
first = threading.Thread(target=lambda: sj.ones(1).tolist())
first.start(), first.join()
import stitchjit_apis as ops
sj.eval(*[ops.count(ops.counter_t(1), 10**7, 10**7) for _ in range(20)])
"""
    assert run(sys.executable, "-c", script, cwd=built(ASSORTED, False)) == ""


def test_bad_calls_name_their_cause(ops):
    other = load(EXAMPLE, "stitchjit_apis").graph_t([0], [])
    for call, error, message in [
        (lambda: ops.scale(X, 2), TypeError, r"scale: input1 needs f64, but got f32\[2,3\]"),
        (lambda: ops.scale([1.0], 2), ValueError, "scale: input1 needs rank 2"),
        (lambda: ops.scale([[1.0]], "2"), TypeError, "scale: lambda needs a number, but got str"),
        (lambda: ops.scale([[1.0]], leaf(2)[0]), ValueError, "lambda is a number, so it gets no"),
        (lambda: ops.unwritten(-1), ValueError, "unwritten: .*-1"),
        (lambda: ops.unwritten(1.5), TypeError, "output needs a shape of 1 integers"),
        (
            lambda: ops.count(other, 1, 1),
            TypeError,
            "needs a bound shop::counter_t, but got graph_t",
        ),
        (
            lambda: sj.trace_program(lambda x: ops.scale(x, 2), {"x": [[1.0]]}),
            TypeError,
            "custom op",
        ),
        (lambda: sj.custom.load("absent.so"), FileNotFoundError, "absent.so"),
        (lambda: sj.custom.load(ASSORTED / "kernel.dsl"), ValueError, "cannot load"),
        (lambda: sj.custom.load(sj._core.__file__), ValueError, "is no plug-in"),
        (lambda: sj.custom.Project(ASSORTED), ImportError, "is not built"),
    ]:
        with pytest.raises(error, match=message):
            call()


def test_the_plug_in_loads_without_its_python_modules():
    scale = sj.custom.load(built(ASSORTED, False) / "lib/libkernel.so")["scale"]
    assert (
        scale([[1.0, 2.0]], None, 3).tolist() == scale([[1.0, 2.0]], (1, 2), 3).tolist() == [[3, 6]]
    )
    with pytest.raises(
        ValueError, match=r"given the shape \[2,2\], but the shape rule gives \[1,2\]"
    ):
        scale([[1.0, 2.0]], (2, 2), 3)


@pytest.mark.fused
def test_a_custom_gradient_replaces_the_composition_s_and_fuses():
    @sj.custom_gradient(lambda g, y, x, step: g)
    def quantise(x, step):
        return sj.round(x / step) * step

    x = leaf(0.2, 1.4)
    assert sj.grad((quantise(x * 2, 0.5) ** 2).sum(), x)[0].tolist() == [2, 12]
    assert (
        counting("kernels_launched", lambda: sj.grad((quantise(x * 2, 0.5) ** 2).sum(), x)[0]) == 1
    )


def test_a_custom_gradient_reaches_every_argument_or_says_why_not():
    @sj.custom_gradient(lambda g, y, a, b, more=(): (g * b, g * a))
    def product(a, b, *, more=()):
        a *= b
        return a

    a, b = leaf(2), leaf(3)
    assert [g.tolist() for g in sj.grad(product(b=b, a=a * 1).sum(), [a, b])] == [[3], [2]]
    with pytest.raises(TypeError, match="only a positional array"):
        product(a * 1, b, more=[b])


def test_other_threads_run_while_a_custom_gradient_waits():
    def gradient(g, y, x):
        for _ in range(20):
            x = sj.tanh(x @ x)
        go.set()
        sj.sync(x)
        seen.append(done.is_set())
        return g

    go, done, seen = threading.Event(), threading.Event(), []
    x = sj.asarray(np.eye(512), requires_grad=True)
    loss = sj.custom_gradient(gradient)(sj.exp)(x).sum()
    threading.Thread(target=lambda: go.wait(60) and done.set()).start()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(60)
    try:
        sj.grad(loss, x)
    finally:
        sys.setswitchinterval(interval)
    assert seen == [True]


def test_a_custom_gradient_takes_tuples_and_differentiates_again():
    @sj.custom_gradient(lambda g, y, a, b: (g[0] * y[1] - g[1] * y[0], None))
    def wave(a, b):
        return sj.sin(a + b), sj.cos(a + b)

    a, b = leaf(0.5), leaf(0.25)
    first, zero = sj.grad(wave(a, b)[0].sum(), [a, b], create_graph=True)
    assert_allclose([first[0], zero[0]], [np.cos(0.75), 0])
    assert_allclose(sj.grad(first.sum(), a)[0], -np.sin(0.75))


@pytest.mark.parametrize(
    "gradient, error, message",
    [
        (lambda g, y, x: {}["key"], KeyError, "key"),
        (lambda g, y, x: g[:1], ValueError, r"gave f64\[1\] for input 0, which is f64\[2\]"),
        (lambda g, y, x: (g, g), ValueError, "gave 2 gradients for 1 arrays"),
    ],
)
def test_a_bad_custom_gradient_raises(gradient, error, message):
    x = leaf(1, 2)
    with pytest.raises(error, match=message):
        sj.grad(sj.custom_gradient(gradient)(sj.exp)(x).sum(), x)
    assert sj.grad((x * x).sum(), x)[0].tolist() == [2, 4]
