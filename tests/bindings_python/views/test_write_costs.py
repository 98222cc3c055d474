"""A write costs what it touches. These count bytes and kernels."""

import contextlib
import gc

import numpy as np
import pytest

import stitchjit as sj

pytestmark = pytest.mark.fused

ROWS, COLUMNS, TURNS = 400, 250, 40
ROW_BYTES = COLUMNS * 8


@contextlib.contextmanager
def counting():
    """Gives how much each statistic has risen, once the block's work is done."""
    gc.collect()
    sj.sync()
    before, risen = sj.stats(), {}
    yield risen
    sj.sync()
    risen.update({name: count - before[name] for name, count in sj.stats().items()})


def with_previous_row(xp, S, t, kept):
    kept[:] = [previous := S[t - 1]]
    S[t] = previous * 0.99


def with_copies(xp, S, t, kept):
    S[t] = S[t - 1] * 0.99
    kept.append(S[t].copy())


def with_elements(xp, S, t, kept):
    S[t] = S[t - 1] * 0.99
    kept.append(S[t, 3])


def with_pending_results(xp, S, t, kept):
    S[t] = S[t - 1] * 0.5 + 1
    kept += [S[t].sum(), S[t - 1] * 2]


def with_views_alive(xp, S, t, kept):
    kept += [S.T, S[::-1], S[t]]
    S.reshape(-1, 2, COLUMNS)[t, 1] += 1


def swapping_rows(xp, S, t, kept):
    S[t], S[-t] = S[-t].copy(), S[t].copy()


def through_indices(xp, S, t, kept):
    S[[t, t + 1], [0, 5]] = 1
    S.T[1:][[2, 3], t] = 2
    S[t][S[t] > 0.5] = 0


LOOPS = [
    with_previous_row,
    with_copies,
    with_elements,
    with_pending_results,
    with_views_alive,
    swapping_rows,
    through_indices,
]


@pytest.mark.parametrize("period", [1, 7, TURNS + 1], ids=["reads", "rare reads", "no reads"])
@pytest.mark.parametrize("turn", LOOPS)
def test_a_row_written_in_a_loop_moves_a_few_rows_of_bytes(turn, period):
    def loop(xp, S):
        kept = []
        for t in range(1, TURNS + 1):
            turn(xp, S, t, kept)
            if t % period == 0:
                float(S[t, 0])
        return kept

    expected = np.random.default_rng(0).random((ROWS, COLUMNS))
    S = sj.asarray(expected)
    with counting() as risen:
        kept = loop(sj, S)
    assert risen["bytes_written"] <= TURNS * 4 * ROW_BYTES
    assert risen["bytes_live"] <= TURNS * 2 * ROW_BYTES
    for found, wanted in zip([*kept, S], [*loop(np, expected), expected], strict=True):
        np.testing.assert_allclose(found.numpy(), wanted, 1e-12)


def test_a_cache_append_through_a_transposed_view_moves_one_entry():
    heads, length, width = 4, 512, 32
    expected = np.zeros((heads, length, width), "float32")
    cache = sj.asarray(expected)
    by_position, keys = cache.transpose(1, 0, 2), cache.mT
    entry = sj.ones((heads, width), "float32")
    with counting() as risen:
        for t in range(TURNS):
            by_position[t] = entry * t
            expected[:, t] = t
            assert float(keys[:, 0, : t + 1].sum()) == heads * t * (t + 1) / 2
    assert risen["bytes_written"] <= TURNS * 2 * entry.nbytes
    np.testing.assert_array_equal(cache.numpy(), expected)


def test_rows_on_the_tape_do_not_keep_each_version_of_their_base():
    w = sj.asarray(np.full(COLUMNS, 0.5), requires_grad=True)
    H = sj.asarray(np.ones((ROWS, COLUMNS)))
    with counting() as risen:
        for t in range(1, TURNS + 1):
            H[t] = H[t - 1] * w
            float(H[t, 0])
        (gradient,) = sj.grad(H[TURNS].sum(), w)
    assert risen["bytes_written"] <= (2 * ROWS + TURNS * 8) * ROW_BYTES
    np.testing.assert_allclose(gradient.numpy(), TURNS * 0.5 ** (TURNS - 1))


@pytest.mark.parametrize("code", ["x.T[i]", "x[1:][:, i]", "x.reshape(2, -1, COLUMNS)[::-1, :, i]"])
def test_the_gradient_of_a_slice_of_a_view_moves_only_its_own_bytes(code):
    x = sj.asarray(np.ones((ROWS, COLUMNS)), requires_grad=True)
    expected, total = np.zeros((ROWS, COLUMNS)), 0
    for i in range(TURNS):
        total += (eval(code, globals(), {"x": x, "i": i}) * i).sum()
        eval(code, globals(), {"x": expected, "i": i})[...] = i
    with counting() as risen:
        (gradient,) = sj.grad(total, [x])
    assert risen["bytes_written"] < 2 * x.nbytes
    assert np.array_equal(gradient.numpy(), expected)


def test_a_copy_is_free_until_one_side_is_written():
    a = sj.asarray(np.ones((ROWS, COLUMNS)))
    with counting() as risen:
        b = a.copy()
    assert risen["bytes_written"] == risen["bytes_live"] == 0
    with counting() as risen:
        b[0] = 2
    assert risen["bytes_written"] == (ROWS + 1) * ROW_BYTES
    assert (float(a.sum()), float(b.sum())) == (a.size, a.size + COLUMNS)


def test_a_small_copy_does_not_keep_its_base_alive():
    history = []
    with counting() as risen:
        x = sj.ones((ROWS, COLUMNS))
        for _ in range(TURNS):
            x = x + 1
            sj.sync(x)
            history += [x[0].copy(), x[0, 0]]
    assert risen["bytes_live"] <= 2 * ROWS * ROW_BYTES
    assert [float(s) for s in history[1::2]] == list(range(2, TURNS + 2))


def test_a_view_of_an_expression_computes_only_what_it_shows():
    x = sj.asarray(np.ones(10_000))
    with counting() as risen:
        row = (x[:, None] * x)[5]
        assert np.asarray(row).sum() == x.size
    assert risen["bytes_written"] == x.nbytes


@pytest.mark.parametrize(
    "code",
    [
        "a[1:-1] = xp.tanh(b[2:]) * 2",
        "a[1:-1, 1:] += b[2:, 1:] * 2",
        "a[5] = a[4] * 2 + a[6]",
        "a[:, 0] = a[:, 1]",
        "a.T[1:] *= 3",
        "a[9:, 9:] -= xp.outer(a[9:, 8], a[8, 9:])",
        "v = a[3:]; v /= v.sum(1, keepdims=True)",
        "a[:, 7] = b.max(1)",
        "a[:64] = b[:64, :64] @ b[:64]",
    ],
)
def test_a_write_is_one_kernel_with_its_producer(code):
    a, b = np.random.default_rng(0).random((2, ROWS, COLUMNS))
    names = {"xp": sj, "a": sj.asarray(a), "b": sj.asarray(b)}
    with counting() as risen:
        exec(code, names)
    exec(code, {"xp": np, "a": a, "b": b})
    assert risen["kernels_launched"] == 1 and risen["buffers_allocated"] == 0
    assert risen["bytes_written"] <= a.nbytes
    np.testing.assert_allclose(names["a"].numpy(), a, 1e-12)


def test_a_stencil_step_is_one_kernel_with_its_boundaries():
    def step(u):
        u[1:-1, 1:-1] = (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]) / 4
        u[0] = u[-1] = 0
        u[:, 0] = 1
        u[:, -1] = 2

    expected = np.random.default_rng(0).random((ROWS, COLUMNS))
    u = sj.asarray(expected)
    with counting() as risen:
        for _ in range(TURNS):
            step(u)
            step(expected)
    assert (risen["kernels_launched"], risen["bytes_written"]) == (TURNS, TURNS * u.nbytes)
    np.testing.assert_array_equal(u.numpy(), expected)


def test_other_rows_are_no_new_plan():
    expected = np.random.default_rng(0).random((ROWS, COLUMNS))
    a = sj.asarray(expected)
    with counting() as risen:
        for i, j in np.random.default_rng(0).integers(0, 4, (TURNS, 2)):
            for x in (a, expected):
                x[i] = x[j] * 2
            sj.sync(a)
    assert risen["plans_built"] <= 1
    np.testing.assert_array_equal(a.numpy(), expected)
