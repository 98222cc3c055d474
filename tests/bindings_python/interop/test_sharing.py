"""numpy.asarray and the buffer protocol share memory."""

import concurrent.futures
import gc
import hashlib
import io
import threading

import numpy as np
import pandas
import pytest
import scipy.linalg
import scipy.ndimage
import support

import stitchjit as sj

SIZES = [(3, 4), (300, 400)]  # Ops copy the first, and read the second in place.


@pytest.mark.parametrize("dtype", [*support.ALL, "float16", "bfloat16"])
def test_each_side_sees_the_writes_of_the_other(dtype):
    x = sj.zeros((2, 3), dtype)
    alias = np.asarray(x)
    alias[0] = 1
    x.T[2] = 1
    assert alias.tolist() == x.tolist() == [[1, 1, 1], [0, 0, 1]]
    assert alias.dtype == x.dtype.dtype and np.shares_memory(alias, np.asarray(x[1]))
    del alias
    x[0, 0] = 0
    assert x.tolist() == [[0, 1, 1], [0, 0, 1]]


@pytest.mark.parametrize("shape", SIZES)
def test_an_op_takes_the_elements_as_they_are_when_it_is_called(shape):
    x = sj.ones(shape)
    before, copy = x * 2, x.copy()
    alias = np.asarray(x)
    w = sj.asarray(1.0, requires_grad=True)
    during = [x * 3, x.sum(), x.copy(), x.astype(x.dtype), x[1, 1], x[0, :, None] * x[0], x[[0]]]
    loss = (x * w).sum()
    alias[...] = 5
    assert [float(y.mean()) for y in (before, copy, *during)] == [2, 1, 3, x.size, 1, 1, 1, 1, 1]
    assert float(sj.grad(loss, w)[0]) == x.size and float(x.mean()) == 5


def test_a_result_is_shared_with_no_copy_and_is_lazy_again_afterwards():
    x = sj.arange(100_000.0).reshape(100, -1) * 2
    sj.sync(x)
    gc.collect()
    live = sj.stats()["bytes_live"]
    alias = np.asarray(x)
    assert sj.stats()["bytes_live"] == live and (x + 1).is_ready
    del alias
    assert not (x + 1).is_ready and sj.stats()["bytes_live"] == live


def test_an_alias_outlives_its_array():
    alias = np.asarray((sj.arange(6.0) * 2)[::-2])
    sj.sync([sj.arange(6.0) + i for i in range(20)])
    assert alias.tolist() == [10, 6, 2]


def test_other_libraries_write_into_our_arrays():
    x, out = sj.arange(10.0), sj.zeros((2, 10))
    scipy.ndimage.uniform_filter(x, 3, output=out[1])
    assert out.tolist() == [[0] * 10, scipy.ndimage.uniform_filter(np.arange(10.0), 3).tolist()]
    np.random.default_rng(0).shuffle(np.asarray(x[:5]))
    assert sorted(x.tolist()) == list(range(10)) != x.tolist()


def test_scipy_strides_over_our_memory():
    assert scipy.linalg.circulant(sj.arange(3)).tolist() == [[0, 2, 1], [1, 0, 2], [2, 1, 0]]


def test_pandas_drops_no_gradient():
    series, w = pandas.Series([1.0, 2.0]), sj.asarray([3.0, 4.0], requires_grad=True)
    with pytest.raises(TypeError, match="detach"):
        series + w
    assert (series + w.detach()).tolist() == [4, 6]


def test_the_buffer_protocol():
    x = sj.zeros((2, 4), sj.uint8)
    assert io.BytesIO(b"\1\2\3\4").readinto(x[1]) == 4
    assert hashlib.md5(x).digest() == hashlib.md5(b"\0\0\0\0\1\2\3\4").digest()
    with memoryview(x.T[::-1]) as view:
        assert (view.format, view.shape, view.strides) == ("B", (4, 2), (-1, 4))
        view[0, 0] = 9
    assert x.tolist() == [[0, 0, 0, 9], [1, 2, 3, 4]]
    with pytest.raises(BufferError, match="not contiguous"):
        hashlib.md5(x.T)


def test_copies_stay_copies():
    x = sj.zeros(3)
    for copy in (np.array(x), x.numpy(), np.asarray(x, np.float32), np.asarray(x[0])[None]):
        copy[0] = 1
    source = np.zeros(3)
    sj.asarray(source)[0] = 1
    assert x.tolist() == source.tolist() == [0, 0, 0]


def test_an_array_on_the_tape_is_shared_read_only():
    w = sj.asarray([1.0, 2.0], requires_grad=True)
    alias = np.asarray(w)
    with pytest.raises(ValueError, match="read-only"):
        alias[0] = 0
    optimizer = sj.optim.SGD([w], lr=0.5)
    for _ in range(2):
        optimizer.step(sj.grad((w * w).sum() / 2, [w]))
    assert alias.tolist() == w.tolist() == [0.25, 0.5]


def test_a_late_error_reaches_the_caller():
    with pytest.raises(IndexError, match="99"):
        np.asarray(sj.arange(3)[sj.asarray([99])])


def test_a_trace_refuses_writes_that_it_could_not_repeat():
    def function(x):
        constant = sj.zeros(2)
        np.asarray(constant)[0] = 1
        return x + constant

    with pytest.raises(ValueError, match="read-only"):
        sj.trace_program(function, {"x": np.ones(2)})


@pytest.mark.parametrize("make", [lambda w: w.T * 2, lambda w: (w * 2)[:, 1:]])
def test_sharing_leaves_a_view_where_it_is_on_the_tape(make):
    hidden = make(sj.asarray(np.ones((2, 3)), requires_grad=True))
    loss = (hidden * hidden).sum()
    np.asarray(hidden)
    assert (sj.grad(loss, [hidden])[0].numpy() == 4).all()


def test_another_threads_writes_do_not_starve_a_share():
    x, started, shared = sj.zeros((64, 64)), threading.Event(), threading.Event()

    def simulate():
        for _ in range(200_000):
            x[1:-1] = (x[2:] + x[:-2]) / 2 + 1
            started.set()
            if shared.is_set():
                return "stopped"

    with concurrent.futures.ThreadPoolExecutor() as pool:
        outcome = pool.submit(simulate)
        started.wait()
        assert np.asarray(x)[0, 0] == 0
        shared.set()
        assert outcome.result() == "stopped"


def test_an_element_of_a_shared_array_is_read_alone():
    x = sj.arange(1e6)
    alias = np.asarray(x)
    before = sj.stats()["bytes_live"]
    element = x[7]
    alias[7] = 0
    assert sj.stats()["bytes_live"] - before < 1000 and element == 7


def test_assigning_foreign_memory_copies_it():
    source, x = np.arange(3.0), sj.zeros(3)
    x[:] = sj.from_dlpack(source, copy=False)
    source += 1
    assert x.tolist() == [0, 1, 2]


@pytest.mark.parametrize("side", [3, 70])
@pytest.mark.parametrize("make", [lambda x: x, lambda x: x.copy(), lambda x: x.T + 0])
def test_a_loop_over_elements_keeps_to_the_shared_memory(make, side):
    x = make(sj.arange(side**2 * 1.0).reshape(side, side))
    host = np.asarray(x)
    for turn in range(300):
        x[0, 0] += 1
        x[1, 1:] = turn
        host[2, 2] = -turn
        assert (host[0, 0], host[1, 2], x[2, 2]) == (turn + 1, turn, -turn)
    np.testing.assert_array_equal(x.sum(0), host.sum(0))


@pytest.mark.parametrize("size", [6, 5000])
@pytest.mark.parametrize("key", [lambda n: slice(None, None, -1), lambda n: np.arange(n)[::-1]])
def test_a_write_may_read_a_loan_of_its_own_target(key, size):
    x = sj.arange(size) * 1.0
    x[key(size)] = sj.asarray(np.asarray(x), copy=False)
    assert x.tolist() == list(reversed(range(size)))


def test_a_write_reaches_a_constant_with_no_axes():
    x = sj.zeros((), int)
    np.asarray(x)[...] = 5
    assert (int(x), int(x + 1), int(sj.zeros((), int))) == (5, 6, 0)
