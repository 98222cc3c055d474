"""Views and writes behave as NumPy's, eagerly, under gradients and while tracing."""

import concurrent.futures
import os
import threading

import numpy as np
import pytest
import torch
import view_gradients
import view_programs
from bench.programs.measure import Program
from bench.programs.worker import load

import stitchjit as sj

EFFORT = int(os.environ.get("STITCHJIT_TEST_EFFORT", "1"))

WRITES = [
    "def f(q): q[0] = 1\nf(a[0])",
    "u = a[1:-1]; u += 1",
    "for row in a: row /= row.sum()",
    "a.ravel()[::3] = 1",
    "a.T[0] = 1",
    "a.T.ravel()[0] = 1",
    "a[:, :2].reshape(-1)[0] = 1",
    "a[:, ::2].reshape(-1)[1] = 1",
    "a[::-1, ::-1].reshape(-1)[:2] = 1",
    "a.flatten()[0] = a.copy()[0] = np.array(a)[0] = 1",
    "a[[0, 1]][0] = 1",
    "a[::-1][:2].sort(0)",
    "a[0].fill(3)",
    "a[1][2] = 5",
    "v = a[0]; a += 1; a[1] = v",
    "s = a[0, 1]; a += 1; a[1] = s",
    "s = a[0, 1, ...]; s += 1; a[1] = s",
    "a[np.argmax(a[:, 0])] += 1; a[a[:, 0].argmin()][1] = 7",
    "a[np.asarray(1)][0] = 7",
    "for i in np.arange(3): a[i][i] = 0",
    "a[0], a[2] = a[2], a[0]",
    "a[1:] = a[:-1]",
    "a[:, ::-1] += a",
    "a[:, :3] = a[:, :3].T",
    "np.split(a, 2, 1)[1][...] = 0; np.hsplit(a, [1])[0][:] = 9",
    "np.array_split(a, 2)[1][:] = 1; np.vsplit(a, 3)[0][:] = 2; np.dsplit(a[None], 2)[0][:] += 1",
    "np.flipud(a)[0] = 1; np.fliplr(a)[:, 0] = 2",
    "for k in range(4): np.rot90(a, k)[0, :2] = k",
    "np.moveaxis(a[None], 0, 2)[0] = 1; np.swapaxes(a, 0, 1)[1] = 2",
    "np.expand_dims(a, 1)[0] = 1; a[:1].squeeze()[1] = 2; np.atleast_2d(a[2])[0, 0] = 3",
    "np.einsum('ii->i', a[:, :3])[:] = 0; np.einsum('ij->ji', a)[3] = 1",
    "d = a.diagonal(); a += 1; a[:, 3] = d",
    "b = np.broadcast_to(a[0], (3, 4)); a[0] = 7; a[...] = b",
    "a.flat[::5] = 0; a.T.flat[1:4] = [7, 8]; a[::2].flat[5] = 9",
    "a.flat = [1, 2, 3]",
    "a[0] = [x * 2 for x in a[1].flat]; a.flat[:2][0] = 100",
    "a.real[0] = 1; a.real = a[::-1].copy()",
    "z = a + 0j; z.real[0] = 1; z.imag = a; z[1:].T.imag[0] = 5; a[:] = z.real - z.imag",
    "b = a.T * 2; b.ravel()[0] = 1; b.T.ravel()[1] = 1; a[:] = b.T",
    "b = np.zeros_like(a.T); b.T.reshape(-1)[1] = 1; b.reshape(-1)[0] = 1; a[:] = b.T",
    "np.ascontiguousarray(a[1])[0] = 1; np.ascontiguousarray(a[:, 1])[0] = 1",
    "x, y = np.meshgrid(a[0], a[:, 0]); x[0] = 1; np.full((2, 4), a[0])[0] = 1; a += x",
    "np.roll(a, 0, 0)[0] = np.tile(a, 1)[0] = np.concatenate([a])[0] = (+a)[0] = 1",
    "np.asarray(a)[0] = 1; a.astype(a.dtype, copy=False)[1] = 2; a.astype(a.dtype)[2] = 3",
]


def after(code, xp, a):
    exec(code, {"np": xp, "a": a})
    return a


def matrix():
    return np.arange(12.0).reshape(3, 4) + 2


@pytest.mark.parametrize("code", WRITES)
def test_a_write_reaches_what_it_reaches_in_numpy(code):
    expected = after(code, np, matrix())
    np.testing.assert_array_equal(after(code, sj, sj.asarray(matrix())).numpy(), expected)
    shared = sj.asarray(matrix())
    alias = np.asarray(shared)
    after(code, sj, shared)
    np.testing.assert_array_equal(alias, expected)


@pytest.mark.parametrize("code", WRITES)
def test_and_so_it_does_in_a_traced_program(code):
    program = sj.trace_program(lambda x: after(code, sj, x.copy()), {"x": np.ones((3, 4))})
    (found,) = program.run({"x": matrix()})
    np.testing.assert_array_equal(found.numpy(), after(code, np, matrix()))


def test_a_traced_write_follows_dynamic_sizes():
    def function(x):
        y = x * 1
        last = y.T[1:, -1]
        y[x.shape[0] // 2 :].reshape(-1)[::2] *= 10
        last += 1
        return y, last

    program = sj.trace_program(function, {"x": np.ones((2, 4))}, dynamic={"x": {0: "rows"}})
    for rows in (1, 2, 7):
        x = np.arange(rows * 4.0).reshape(rows, 4)
        for found, expected in zip(program.run({"x": x}), function(x), strict=True):
            np.testing.assert_array_equal(found.numpy(), expected)


def test_a_trace_refuses_a_write_to_its_argument_through_a_view():
    with pytest.raises(TypeError, match="changing an argument"):
        sj.trace_program(lambda x: x[0].fill(1), {"x": matrix()})


@pytest.mark.parametrize("work", [lambda x: x * 2, sj.tanh, sj.sum, np.asarray, lambda x: x[0]])
def test_a_trace_refuses_work_on_another_thread(work):
    kept = []

    def function(x):
        kept.append(x + 1)
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            return x + pool.submit(work, kept[0]).result()

    with pytest.raises(TypeError, match="another thread"):
        sj.trace_program(function, {"x": np.ones(2)})
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        assert pool.submit(kept[0].tolist).result() == [2, 2]


@pytest.mark.parametrize(
    "view", [lambda a: sj.broadcast_to(a, (2, 3, 4))[0], sj.diagonal, lambda a: a.imag]
)
def test_read_only_views_refuse_writes(view):
    a = sj.asarray(matrix())
    target = view(a)
    with pytest.raises(ValueError, match="read-only"):
        target[0] = 1
    with pytest.raises(ValueError, match="read-only"):
        target += 1
    assert not np.asarray(target).flags.writeable
    np.testing.assert_array_equal(a.numpy(), matrix())


@pytest.mark.parametrize(
    "code", ["a", "a.T", "a[::-1, 1::2]", "a[1:]", "a.T + 1", "(a + 0j).imag", "a.diagonal(1)"]
)
def test_strides_and_flags_are_numpys(code):
    found, expected = (eval(code, {"a": a}) for a in (sj.asarray(matrix()), matrix()))
    assert found.strides == np.asarray(found).strides == expected.strides
    for name in ("C_CONTIGUOUS", "F_CONTIGUOUS", "WRITEABLE"):
        assert found.flags[name] == expected.flags[name]
    found.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        found[0] = 1


def test_reshape_copies_only_if_it_may():
    a = sj.asarray(matrix())
    a.reshape(-1, copy=True)[0] = 100
    a.reshape(-1, copy=False)[1] = 100
    assert a[0, :2].tolist() == [2, 100]
    with pytest.raises(ValueError, match="needs a copy"):
        a.T.reshape(-1, copy=False)


def test_a_long_chain_of_views_still_reaches_its_base():
    def walk(xp):
        base = x = xp.arange(4000.0).reshape(200, 20)
        for i in range(150):
            x = x[1:].T[::-1].T
            x[0, :2] += i
        return base

    np.testing.assert_array_equal(walk(sj).numpy(), walk(np))


def test_threads_that_write_their_own_rows_lose_nothing():
    a = sj.zeros((4, 8))

    def count(row):
        for i in range(3000):
            row += 1
            if i % 500 == 0:
                sj.sync(row)

    threads = [threading.Thread(target=count, args=(row,)) for row in a]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert a.tolist() == [[3000] * 8] * 4


def test_a_failed_write_changes_nothing():
    a = sj.asarray(matrix())
    with pytest.raises(IndexError):
        a.T[1:][[0, 9]] = 1
    with pytest.raises(ValueError, match=r"f64\[3\]"):
        a[0][:2] = sj.ones(3)
    np.testing.assert_array_equal(a.numpy(), matrix())


@pytest.mark.parametrize(
    "use",
    [
        lambda y: y[:1].sum(),
        lambda y: (y * 2)[0],
        lambda y: y[sj.asarray([0])],
        lambda y: sj.concat([y, y])[::2],
        lambda y: y[None].T[0],
    ],
)
def test_a_bad_index_is_reported_though_no_result_needs_its_element(use):
    with pytest.raises(IndexError, match="99"):
        use(sj.arange(3.0)[sj.asarray([0, 99])]).tolist()


def test_gradients_pass_through_views_as_in_pytorch():
    def loss(w):
        y = w * 1
        column, rows = y.T[1], y[1:]
        column *= w[:, 0]
        rows.reshape(-1)[::3] = w[0, :3] ** 2
        y[0][2:] += w[2, :2]
        return (y * y).sum() + (column * rows[:, 0].sum()).sum()

    w, theirs = sj.asarray(matrix(), requires_grad=True), torch.tensor(matrix(), requires_grad=True)
    expected = torch.autograd.grad(loss(theirs), theirs)[0].numpy()
    np.testing.assert_allclose(sj.grad(loss(w), w)[0].numpy(), expected)
    alias = np.asarray(w)
    np.testing.assert_allclose(sj.grad(loss(w), w)[0].numpy(), expected)
    assert not alias.flags.writeable


def test_a_view_of_a_parameter_follows_its_steps_and_can_change_it():
    w = sj.asarray(matrix(), requires_grad=True)
    tied, optimizer = w.T, sj.optim.SGD([w], lr=1)
    for _ in range(2):
        optimizer.step(sj.grad(tied[0].sum(), [w]))
    with sj.no_grad():
        w[0][1:] = 0
    assert w.is_leaf and tied[:2].tolist() == [[0, 4, 8], [0, 7, 11]]


def test_a_gradient_is_refused_for_a_view_that_was_written_after_its_use():
    base = sj.asarray([1.0, 2.0, 3.0], requires_grad=True) * 2
    view = base[1:]
    loss = (view * view).sum()
    base[0] = 0
    with pytest.raises(ValueError, match="changed after the loss used it"):
        sj.grad(loss, [view])


def test_a_view_made_without_gradients_is_not_written_with_them():
    x = sj.asarray([1.0, 2.0, 3.0], requires_grad=True)
    base = x * 1
    with sj.no_grad():
        view = base[1:]
    with pytest.raises(ValueError, match="made with gradients off"):
        view *= x[1:]
    assert base.tolist() == [1, 2, 3]


def test_a_long_chain_of_empty_views_can_be_written():
    view = sj.zeros((30, 0))
    for _ in range(12):
        view = view[1:]
    view[...] = 1
    assert view.flags.writeable and view.shape == (18, 0)


def test_a_write_without_gradients_keeps_the_base_on_the_tape():
    w = sj.asarray([1.0, 2.0], requires_grad=True)
    y = w * 3
    with sj.no_grad():
        y[0] = 0
    assert sj.grad(y.sum() + w.sum(), w)[0].tolist() == [4, 4]


@pytest.mark.parametrize("part", range(2))
@pytest.mark.parametrize(
    "play, count",
    [
        (view_programs.play, 150),
        (view_programs.play_traced, 40),
        (view_gradients.play_gradients, 40),
    ],
    ids=["values", "traced", "gradients"],
)
def test_random_programs(play, count, part):
    for seed in range(part, 2 * count * EFFORT, 2):
        play(seed)


@pytest.mark.parametrize("name", ["heat_boundaries", "gray_scott_views"])
def test_the_benchmark_programs_give_numpys_bits(name):
    path = str(Program("stencils", name).source("numpy"))
    found, expected = (load(path, library)() for library in ("stitchjit", "numpy"))
    for pair in zip(found, expected, strict=True):
        np.testing.assert_array_equal(*map(np.asarray, pair))
