"""Memory and work stay in proportion to a program's inputs and outputs."""

import re

import numpy as np
import pytest
from support import counting, run_python

import stitchjit as sj

POINTS = 1100  # Their pairs just count as a large expansion.


def distances(xp, step, p):
    return step(xp.sqrt(step(step((p[:, None] - p[None]) ** 2).sum(-1))))


def forces(xp, step, p):
    d = step(p[:, None] - p[None])
    r = step(xp.sqrt(step(step(d**2).sum(-1)) + 1))
    return step(d / r[..., None] ** 3).sum(1)


def periodic_forces(xp, step, p):
    d = step(p[:, None] - p[None])
    d = step(d - xp.round(d))
    return step(d / (step(step(d * d).sum(-1)) + 1)[..., None]).sum(1)


def both_ways(xp, step, p):
    d = distances(xp, step, p)
    return d.sum(0) + d.max(1)


def written_in_place(xp, step, p):
    out = xp.zeros((len(p), 2), dtype=p.dtype)
    out[:, 1] = distances(xp, step, p).sum(1)
    return out


def coordinates_first(xp, step, p):
    q = step(p.T.copy())
    return step(step(abs(q[:, :, None] - q[:, None])).sum(0)).sum(1)


def reactions(xp, step, p):
    d = step(p[:, None] - p[None])
    return step(d / (step(step(d * d).sum(-1)) + 1)[..., None]).sum(0)


def three_levels(xp, step, p):
    a, b, c = p[:, None, None], p[None, :20, None], p[None, None, :50]
    return step(step(step(abs(a - b * c)).sum(-1)).sum(-1)).max(-1)


# Each takes a function to apply to its intermediate values.
NESTED = {
    "mean": lambda xp, step, p: distances(xp, step, p).mean(),
    "argmax": lambda xp, step, p: distances(xp, step, p).argmax(1),
    "flat": lambda xp, step, p: distances(xp, step, p).reshape(-1).sum(),
    "sorted": lambda xp, step, p: step(xp.sort(distances(xp, step, p), axis=1))[:, 1:4] * 2,
    "product": lambda xp, step, p: step(xp.exp(-distances(xp, step, p))) @ p,
    "chebyshev": lambda xp, step, p: step(step(abs(p[:, None] - p)).max(-1)).sum(1),
    **{f.__name__: f for f in (forces, periodic_forces, both_ways, written_in_place)},
    **{f.__name__: f for f in (coordinates_first, reactions, three_levels)},
}


def lazily(x):
    return x


def stored(x):
    sj.eval(x)
    return x


def points(coordinates, dtype="float32"):
    return np.random.default_rng(coordinates).random((POINTS, coordinates)).astype(dtype)


@pytest.mark.parametrize("coordinates", [3, 17])
@pytest.mark.parametrize("name", NESTED)
def test_nested_reductions_give_the_bits_of_separate_ops(name, coordinates):
    p = points(coordinates)
    fused = np.asarray(NESTED[name](sj, lazily, sj.asarray(p)))
    np.testing.assert_array_equal(fused, NESTED[name](sj, stored, sj.asarray(p)))
    np.testing.assert_allclose(fused, NESTED[name](np, lazily, p), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("coordinates", [2, 4, 5, 8, 11, 16])
def test_an_unrolled_sum_keeps_its_order_and_its_zeros(coordinates):
    p = sj.asarray(points(coordinates) - 0.5)
    p[0], p[1] = -0.0, 0.0
    sj.eval(p)
    fused = (p[:, None] * p).sum(-1)
    assert "row_add" not in str(sj.explain(fused))
    assert np.asarray(fused).tobytes() == np.asarray(stored(p[:, None] * p).sum(-1)).tobytes()


@pytest.mark.parametrize("coordinates", [19, 50])
def test_a_longer_sum_is_unrolled_for_many_results(coordinates):
    p = sj.asarray(np.random.default_rng(0).random((2900, coordinates), dtype="float32"))
    fused = (p[:, None] * p).sum(-1)
    assert "row_add" not in str(sj.explain(fused))
    np.testing.assert_array_equal(np.asarray(fused)[:9], stored(p[:9, None] * p).sum(-1))


def test_nested_reductions_store_no_pairs():
    peaks = run_python(
        """
        import os, sys
        os.environ["STITCHJIT_NUM_THREADS"] = "2"
        sys.path.insert(0, sys.argv[1])
        from test_growth import *

        def spread(xp, step, p):
            return distances(xp, step, p).std()

        def closest_pair(xp, step, p):
            return distances(xp, step, p).argmax()

        for coordinates in (3, 17):
            p = sj.asarray(np.random.default_rng(0).random((2200, coordinates)))
            # A sort is no reduction, and needs its whole operand.
            programs = [f for name, f in NESTED.items() if name != "sorted"]
            for program in (*programs, spread, closest_pair):
                np.asarray(program(sj, lazily, p))
                print(sj.stats()["bytes_peak"])
        """,
        __file__.rpartition("/")[0],
    )
    pairs = 2200 * 2200 * 8
    assert max(map(int, peaks.split())) < pairs / 4, peaks


def test_a_recomputed_expansion_has_the_same_bits():
    p = sj.asarray(np.random.default_rng(0).random((2200, 3)))
    for reduce in (sj.std, sj.argmax):
        fused = reduce(distances(sj, lazily, p))
        assert fused.item() == reduce(stored(distances(sj, lazily, p))).item()


@pytest.mark.fused
def test_the_plan_of_a_concatenation_is_linear():
    def text_length(count):
        pieces = [np.arange(2.0 + i % 4) + i for i in range(count)]
        joined = sj.concatenate([sj.asarray(piece) * 2 for piece in pieces])
        length = len(re.sub(r"\d+", "0", str(sj.explain(joined))))
        np.testing.assert_array_equal(joined, np.concatenate(pieces) * 2)
        return length

    assert text_length(1000) <= 12 * text_length(100)


def test_many_readers_wait_for_all_pieces():
    pieces = [np.full((2, 3000), float(i)) for i in range(40)]

    def sums(xp):
        joined = xp.concatenate([xp.exp(xp.asarray(piece) / 40) for piece in pieces])
        return xp.stack([(joined[-1 - i] * i).sum() for i in range(60)])

    np.testing.assert_allclose(sums(sj), sums(np))


ROWS, WIDTH = 300, 256


def gradient_of_rows():
    x = sj.asarray(np.ones((ROWS, WIDTH)), requires_grad=True)
    return sj.grad(sum(x[i].sum() * i for i in range(ROWS)), x)[0][:, 0], np.arange(ROWS)


def gradient_through_writes():
    w, out = sj.asarray(np.ones(WIDTH), requires_grad=True), sj.zeros((ROWS, WIDTH))
    for i in range(ROWS):
        out[i] = w * i
    return sj.grad((out * out).sum(), w)[0], np.full(WIDTH, 2 * (np.arange(ROWS) ** 2).sum())


def rows_of_a_pending_array():
    a = sj.asarray(np.ones((ROWS, WIDTH))) + 1
    return [float(s) for s in [(a[i] * i).sum() for i in range(ROWS)]], np.arange(ROWS) * 2 * WIDTH


@pytest.mark.parametrize(
    "loop", [gradient_of_rows, gradient_through_writes, rows_of_a_pending_array]
)
@pytest.mark.fused
def test_a_loop_over_rows_writes_each_a_few_times(loop):
    with counting() as rise:
        np.testing.assert_array_equal(*loop())
    assert rise["bytes_written"] < 16 * ROWS * WIDTH * 8


@pytest.mark.parametrize(
    "loop", [gradient_of_rows, gradient_through_writes, rows_of_a_pending_array]
)
def test_a_loop_over_rows_keeps_few_copies_of_its_array(loop):
    peak = run_python(
        f"""
        import sys
        sys.path.insert(0, sys.argv[1])
        import test_growth
        from test_growth import np, sj

        test_growth.ROWS = 3000
        np.testing.assert_array_equal(*test_growth.{loop.__name__}())
        print(sj.stats()["bytes_peak"])
        """,
        __file__.rpartition("/")[0],
    )
    assert int(peak) < 5 * 3000 * WIDTH * 8


def test_a_loop_that_takes_in_arrays_and_never_reads_holds_few():
    peak = run_python("""
        import numpy as np, stitchjit as sj
        total, new = 0, np.ones(2**18)
        for _ in range(500):
            total = total + sj.asarray(new)
        assert total[7] == 500
        print(sj.stats()["bytes_peak"])
    """)
    assert int(peak) < 256 << 20
