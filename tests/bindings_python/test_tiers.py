"""Small ops run at once, new traces op by op, and long ones rolled, all with the same bits."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from support import counting
from tier_programs import complex_calls

import stitchjit as sj
from stitchjit._base.dtypes import BY_CODE

FOLDER = Path(__file__).parent


def run_in(tiers, script, *arguments):
    command = [sys.executable, FOLDER / script, *arguments]
    environment = os.environ | {"STITCHJIT_TIERS": tiers}
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout


@functools.cache
def report_of(tiers):
    return json.loads(run_in(tiers, "tier_programs.py"))


def test_every_tier_gives_the_bits_of_fused_kernels():
    fused = report_of("fused")
    assert (fused["stats"]["ops_run_singly"], fused["stats"]["traces_rolled"]) == (0, 0)
    for tiers in ("auto", "at_once", "op_by_op", "rolled"):
        digests = report_of(tiers)["digests"]
        assert [name for name, x in fused["digests"].items() if digests[name] != x] == [], tiers
    assert report_of("at_once")["stats"]["plans_built"] < fused["stats"]["plans_built"] / 20
    assert report_of("op_by_op")["stats"]["ops_run_singly"] > 1000
    assert report_of("rolled")["stats"]["traces_rolled"] > 0


@pytest.mark.parametrize("tiers", ["fused", "op_by_op"])
def test_views_and_writes_match_numpy_when_they_are_recorded(tiers):
    assert b"15 programs match" in run_in(tiers, "views/view_programs.py", "5000", "15")


def test_small_complex_arrays_match_numpy():
    for (call, got), (_, wanted) in zip(complex_calls(sj), complex_calls(np), strict=True):
        assert got.dtype == wanted.dtype, call
        np.testing.assert_allclose(got, wanted, rtol=2e-4, atol=1e-5, err_msg=call)


def test_a_small_part_of_a_large_complex_array_is_updated_in_place():
    z, step = sj.asarray(np.zeros((5000, 4), complex)) + 1j, sj.asarray([1j, 2, 3, 4])
    sj.sync(z)
    with counting() as rise:
        for i in range(100):
            z[i] += z[i + 1] * step
    assert z[99].tolist() == [-1 + 1j, 3j, 4j, 5j]
    assert rise["trace_cuts"] == rise["plans_built"] == rise["ops_run_singly"] == 0


def test_a_loop_over_complex_elements_gives_pythons_values():
    def run(z):
        for i in range(1, 50):
            z[i] = z[i - 1] ** 2 + (0.25j - 0.5) * abs(z[i - 1] - 1)
        return z[-1]

    with counting() as rise:
        last = run(sj.asarray(np.zeros(50, complex)))
    assert complex(last) == last.item() == pytest.approx(run([0j] * 50), rel=1e-12)
    assert (f"{last:.3f}", last.real, last.imag) == (
        f"{complex(last):.3f}",
        complex(last).real,
        complex(last).imag,
    )
    assert rise["ops_recorded"] < 20


@pytest.mark.parametrize("name", [dtype.name for dtype in BY_CODE.values() if dtype != "bfloat16"])
def test_numbers_convert_to_a_dtype_as_in_numpy(name):
    edges = [
        sign * 2**bits + step
        for bits in (7, 8, 15, 16, 31, 32)
        for sign in (1, -1)
        for step in (-1, 0)
    ]
    for given in [
        *edges,
        2**63 - 1,
        -(2**63),
        True,
        2.75,
        [True, False],
        [[1, True], [0, 9]],
        (0.5, 3),
    ]:
        try:
            with np.errstate(over="ignore"):
                wanted = np.array(given, name)
        except OverflowError:
            with pytest.raises(OverflowError):
                sj.array(given, dtype=getattr(sj, name))
        else:
            np.testing.assert_array_equal(
                sj.array(given, dtype=getattr(sj, name)), wanted, strict=True
            )
        assert sj.array(given).dtype == np.array(given).dtype


def test_small_ops_need_no_plan():
    x, m = sj.arange(100.0), sj.eye(4) * 2
    with counting() as rise:
        for i in range(50):
            x[i] = x[i + 1] * 2 + (x[:4] @ m).sum()
            assert (x[i : i + 5] > 0).any().is_ready
    assert (rise["plans_built"], rise["plan_hits"], rise["ops_run_singly"]) == (0, 0, 0)


@pytest.mark.parametrize("row", [(), (8,)])
def test_a_loop_that_fills_a_large_new_array_soon_writes_it_directly(row):
    x = sj.zeros((5000, *row))
    with counting() as rise:
        for i in range(5000):
            x[i] = i
    np.testing.assert_array_equal(np.asarray(x).reshape(5000, -1)[:, -1], np.arange(5000))
    assert rise["trace_cuts"] <= 2


def test_a_new_trace_runs_without_a_plan_or_a_compile():
    x = sj.asarray(np.linspace(0, 1, 40000))
    with counting() as rise:
        y = sj.arctan(sj.sinh(x) - x.max()) * sj.cosh(x)
        sj.sync(y)
    assert (rise["plans_built"], rise["compile_waits"], rise["ops_run_singly"]) == (0, 0, 6)
    host = np.linspace(0, 1, 40000)
    np.testing.assert_allclose(y, np.arctan(np.sinh(host) - 1) * np.cosh(host), atol=1e-14)


def test_a_first_matrix_vector_product_stores_no_products():
    host = np.random.default_rng(0).random((700, 900))
    m = sj.asarray(host)
    row, column = m[0, 1:].copy(), m[:, 0].copy()
    with counting() as rise:
        products = m[:, 1:] @ row, column @ m
        sj.sync(*products)
    assert (rise["compile_waits"], rise["ops_run_singly"]) == (0, 2)
    np.testing.assert_allclose(products[0], host[:, 1:] @ host[0, 1:], rtol=1e-13)
    np.testing.assert_allclose(products[1], host[:, 0] @ host, rtol=1e-13)


@pytest.mark.parametrize(
    "shapes",
    [[(600, 3, 3)] * 2, [(3,), (600, 3, 3)], [(30, 1, 2, 4), (20, 4, 3)], [(2, 2), (999, 2, 5)]],
)
def test_many_tiny_matrices_are_multiplied_as_sums(shapes):
    a, b = (np.random.default_rng(0).random(shape) for shape in shapes)
    x, y = sj.asarray(a, requires_grad=True), sj.asarray(b)
    assert "matmul" not in sj.explain(x @ y)
    np.testing.assert_allclose((x @ y).detach(), a @ b, rtol=1e-14)
    (gradient,) = sj.grad((x @ y).sum(), [x])
    np.testing.assert_allclose((gradient * a).sum(), (a @ b).sum(), rtol=1e-12)


def test_a_loop_over_growing_slices_needs_few_plans():
    def run(xp, turns):
        x = xp.asarray(np.linspace(1, 2, 11000))
        for k in range(5000, 5000 + turns):
            x[:k] -= 0.001 * x[:k][::-1] / x[k]
        return np.asarray(x)

    with counting() as rise:
        got = run(sj, 5000)
    np.testing.assert_array_equal(got, run(np, 5000))
    assert rise["traces_rolled"] > 0 and rise["plans_built"] <= 12


def test_a_small_view_follows_its_base_when_that_is_recorded():
    base, host = sj.zeros((100, 50)) + 1, np.ones((100, 50))
    sj.sync(base)
    for x in (base, host):
        row = x[3][::-2]
        x *= 3
        row += x.sum()
        x[4, :25] = row
    np.testing.assert_array_equal(base, host)


def test_an_update_in_place_leaves_copies_and_pending_readers_alone():
    x, large = sj.arange(4.0), sj.ones((2000, 4))
    copy, reader = x.copy(), large * x
    x += 10
    x[[0, 1]] = 7
    x[3] = -1
    assert (x.tolist(), copy.tolist()) == ([7, 7, 12, -1], [0, 1, 2, 3])
    assert reader[999].tolist() == [0, 1, 2, 3]


def test_reading_elements_does_not_change_later_bits():
    a, v = (sj.asarray(np.random.default_rng(0).random(shape)) for shape in [(100, 100), 100])
    unread, read = a.T * 1, a.T * 1
    assert {float(read[0, 0]) for _ in range(300)} == {float(a[0, 0])}
    assert (v @ read).tolist() == (v @ unread).tolist()
