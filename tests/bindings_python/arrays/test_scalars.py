"""Results with no axes are immutable scalars, as NumPy's are."""

import copy
import json
import math
import pickle
import sqlite3

import numpy as np
import pytest
from support import run_python

import stitchjit as sj


def is_immutable(x):
    other = x
    other += x
    return other is not x


@pytest.mark.parametrize(
    "expression",
    [
        "np.float64(1)", "a.sum()", "a[0, 1]", "a[0][1]", "a[0] @ a[1]", "a.flat[3]", "s + 1", "-z",
        "z[()]", "s[()]", "s.copy()", "s.astype('float32')", "s.T", "s.real", "s.reshape(())",
        "np.sqrt(4.0)", "np.round(s, 1)", "np.median(a)", "np.trace(a)", "np.clip(s, 0, 1)",
        "np.take(a, 1)", "np.einsum('ij->', a)", "a[a.argmin(), a.argmin()]", "next(iter(a[0]))",
        "copy.copy(s)", "pickle.loads(pickle.dumps(s))", "s.squeeze()",
        # These are arrays with no axes.
        "z", "z.copy()", "z.astype('float32')", "z.T", "np.asarray(s)", "np.array(s)", "s[...]",
        "a[0, 1, ...]", "a[:1, :1].squeeze()", "a[0, :1].reshape(())", "np.zeros(())",
        "np.zeros_like(s)", "np.full((), s)", "copy.copy(z)", "pickle.loads(pickle.dumps(z))",
    ],
)  # fmt: skip
def test_what_is_a_scalar(expression):
    def evaluate(xp):
        a = xp.ones((2, 2))
        modules = {"np": xp, "copy": copy, "pickle": pickle}
        return eval(expression, {**modules, "a": a, "s": a.sum(), "z": xp.asarray(2.0)})

    assert is_immutable(evaluate(sj)) == is_immutable(evaluate(np))


def test_a_running_total_keeps_its_history():
    s, history = sj.float64(0), []
    for _ in range(3):
        s += 1
        history.append(s)
    assert history == [1, 2, 3]


def test_nothing_changes_a_scalar():
    s = sj.arange(4).sum()
    with pytest.raises(TypeError, match="immutable"):
        s[...] = 0
    for array in (s[None], s.reshape(1), sj.asarray(s), np.asarray(s), s.ravel()):
        array[...] = 0
    assert s == 6


@pytest.mark.parametrize(
    "expression",
    [
        "[0] * n", "n * (1, 2)", "'ab' * n", "list(range(n))", "[5, 6, 7, 8][n]", "{3: 1}[n]",
        "{2.675: 1}[x]", "len({n, 3, x})", "round(x)", "round(x, 2)", "round(n * 15, -1)",
        "json.dumps(round(x, 1))", "math.floor(x)", "math.ceil(x)", "math.trunc(x)",
        "x.is_integer()", "f'{x:.1f} {n:03d} {n}'", "'%d' % n", "divmod(n, 2)",
        "([1, 2] + n).tolist()",
    ],
)  # fmt: skip
def test_a_scalar_acts_as_numpys_does(expression):
    def evaluate(xp):
        numbers = {"n": xp.array([1, 2, 3]).max(), "x": xp.array([2.675]).sum()}
        return eval(expression, {"math": math, "json": json, **numbers})

    found, expected = evaluate(sj), evaluate(np)
    assert type(found) is type(expected) and found == expected


def test_only_an_integer_repeats_a_list():
    with pytest.raises(TypeError):
        [0] * sj.float64(2)
    assert ([1, 2] * sj.asarray(2)).tolist() == [2, 4]


def test_a_known_float64_is_a_python_float(monkeypatch):
    monkeypatch.setenv("STITCHJIT_TIERS", "auto")  # With "fused", every result is pending.
    printed = run_python("""
import json, math, statistics, pandas, stitchjit as sj
x = sj.asarray([1.5, 2.5, 5.0])
known = [sj.float64(2), x[1], x.mean(), sj.sqrt(4.0) + 1]
print(json.dumps(known), [math.ldexp(value, 1) for value in known], statistics.mean(x))
print(pandas.Series([1.0, 2.0]).apply(lambda v: sj.log(v)).dtype)
print((x.astype("float32") * known[0]).dtype)  # A Python float would give float32.
""")
    assert printed.splitlines() == [
        "[2.0, 2.5, 3.0, 3.0] [4.0, 5.0, 6.0, 6.0] 3.0",
        "float64",
        "float64",
    ]


@pytest.mark.parametrize(
    "expression",
    ["sj.asarray(2.0)", "sj.array(x[0])", "x[0, ...]", "x[:1].reshape(())", "sj.zeros(())"],
)
def test_an_array_that_can_change_is_no_python_float(expression):
    z = eval(expression, {"sj": sj, "x": sj.ones(2)})
    z[...] = 7
    assert not isinstance(z, float) and math.ldexp(z, 1) == 14


def test_a_scalar_with_a_gradient_is_no_python_float():
    x = sj.asarray([1.0, 2.0], requires_grad=True)
    assert not isinstance(x[0], float) and not isinstance(x.sum(), float)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint64", "float32", "float64", "complex64"])
def test_numpy_copies_a_list_of_scalars(dtype):
    expected = np.array([1, 0, -3]).astype(dtype)
    scalars = list(sj.asarray(expected))
    np.testing.assert_array_equal(np.array(scalars), expected, strict=True)
    np.asarray(scalars[0])[...] = 0
    assert [str(x) for x in scalars] == [str(x) for x in expected]


def test_sqlite_stores_a_pending_scalar_as_a_number():
    total = sj.ones(1_000_000).sum()
    assert sqlite3.connect(":memory:").execute("select ?", (total,)).fetchone() == (1e6,)
