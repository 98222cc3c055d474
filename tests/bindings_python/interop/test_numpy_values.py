"""Each function that we share with NumPy, against it, over dtypes and edge values.

The quick run takes a few dtypes for each function, and STITCHJIT_TEST_EFFORT=100 takes all.
"""

import itertools
import operator
import os
import random
import warnings
from fractions import Fraction

import numpy as np
import pytest
from support import ALL, assert_same, is_forwarded

import stitchjit as sj

EFFORT = int(os.environ.get("STITCHJIT_TEST_EFFORT", "1"))
DTYPES = [*ALL, "float16"]
REFUSALS = (TypeError, ValueError, OverflowError, IndexError, ZeroDivisionError)
HALF, nan, inf = 0.5, np.nan, np.inf


def some(items, name, count):
    items = list(items)
    return random.Random(name).sample(items, min(len(items), count * EFFORT))


def edges(dtype):
    """Twelve values. Complex ones are finite, as numerics.md has their special cases."""
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.arange(12) % 3 == 0
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        values = [0, 1, 2, 3, 7, 50, high, high - 1, high // 2, low, low and -1, low and -7]
    elif dtype.kind == "f":
        values = [0.0, -0.0, 1, -1, 0.5, 2.5, -7.25, 100, inf, -inf, nan, np.finfo(dtype).max]
    else:
        values = [1, -2, 1j, -3j, 0.5 + 2j, 2 - 1j, -1 - 1j, 3 + 4j, 0.25, 2.5 + 1.5j, 1, -2 + 1j]
    return np.array(values, dtype)


def ours(value):
    if isinstance(value, list | tuple):
        return type(value)(map(ours, value))
    return sj.asarray(value) if isinstance(value, np.ndarray) else value


def difference(got, want, ignored=False):
    """A description, or None if they agree."""
    if isinstance(want, tuple | list):
        return next(filter(None, itertools.starmap(difference, zip(got, want, strict=True))), None)
    got, want = np.array(got), np.array(want)
    if (got.dtype, got.shape) != (want.dtype, want.shape):
        return f"{got.dtype}{got.shape} for {want.dtype}{want.shape}"
    agrees = (got == want) | ignored
    if want.dtype.kind in "fc":
        info = np.finfo(want.dtype)
        bound = (16 if want.dtype.kind == "f" else 64) * info.eps
        agrees |= np.isclose(got, want, bound, bound if want.dtype.kind == "c" else info.tiny)
        agrees |= np.isnan(got) & np.isnan(want)
    if agrees.all():
        return None
    return f"{got[~agrees][:3]} for {want[~agrees][:3]} at {np.argwhere(~agrees)[:3].tolist()}"


def check_calls(calls):
    """``calls`` gives a label, a function of a namespace, and a mask of elements left open."""
    found, compared = [], 0
    for label, call, ignored in calls:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                want = call(np, lambda value: value)
            except REFUSALS:
                continue
            try:
                got = call(sj, ours)
            except TypeError:
                # Complex numbers have no order, and bools little arithmetic.
                if "complex" in str(label) or "1j" in str(label) or np.array(want).dtype == "int8":
                    continue
                raise
            compared += 1
            if text := difference(got, want, ignored):
                found.append(f"{label}: {text}")
    assert compared and found == []


UFUNCS = sorted(
    {
        getattr(sj, name).__name__
        for name, function in vars(np).items()
        if isinstance(function, np.ufunc)
        and not is_forwarded(getattr(sj, name))
        and not function.signature
    }
)


def left_open(name, *operands):
    """Where the standard fixes another result than NumPy's, or NumPy's depends on the processor."""
    a, b = operands[0], operands[-1]
    if name == "floor_divide":
        a, b = (np.asarray(x, np.result_type(a, b, 1.0)) for x in (a, b))
        return np.isinf(a) | np.isinf(b)
    if name == "pow" and b is HALF:
        return a == -inf
    if name == "reciprocal" and a.dtype.kind in "biu":
        return a == 0
    if name == "copysign":
        return np.isnan(b * 1.0)
    if name == "pow" and np.result_type(a, b).kind == "c":
        return (abs(b * 1.0) > 4) | ~(abs(a * 1.0) < 1e3) | np.isnan(b * 1.0)
    if np.result_type(a, b).kind == "c":
        return ~(abs(a * 1.0) < 1e30) | ~(abs(b * 1.0) < 1e30) | (name == "divide") & (b == 0)
    return False


@pytest.mark.parametrize("name", UFUNCS)
def test_ufuncs(name):
    def calls():
        if getattr(np, name).nin == 1:
            cases = [(edges(dtype),) for dtype in ("bool", "int32", *some(DTYPES, name, 1))]
        else:
            pairs = [(d, d) for d in ("uint8", *some(DTYPES, name, 1))]
            pairs += some(itertools.permutations(DTYPES, 2), name, 1)
            cases = [(edges(a)[:, None], edges(b)) for a, b in pairs]
            scalars = itertools.product(DTYPES, [True, -1, 2, 300, 2**63, HALF, inf, 1j])
            for dtype, scalar in some(scalars, name, 2):
                cases.append((edges(dtype), scalar))
                if name != "ldexp" or type(scalar) is not int:  # NumPy would give float16.
                    cases.append((scalar, edges(dtype)))
        for case in cases:
            yield (
                [getattr(x, "dtype", x) for x in case],
                lambda xp, to, case=case: getattr(xp, name)(*to(case)),
                left_open(name, *case),
            )

    check_calls(calls())


def samples(dtype):
    values = edges(dtype)
    yield "edges", values.reshape(4, 3)
    yield "small", values[:6].reshape(2, 3)
    yield "empty", values[:0].reshape(0, 3)
    if values.dtype.kind in "iu":
        yield "huge", np.full((2, 3), np.iinfo(dtype).max // 16 * 3, dtype)
    if values.dtype.kind == "f":
        yield "NaNs", np.array([[nan, nan, nan], [1, nan, 3], [1, 2, 4], [inf, inf, nan]], dtype)


MASK = np.array([True, False, True])
REDUCTIONS = "sum prod mean var std max min all any nansum nanmean nanvar nanstd nanmax nanmin"
CALLS = [
    *(f"{name}(x, 1)" for name in f"{REDUCTIONS} argmax argmin ptp median count_nonzero".split()),
    *(f"{name}(x[:2], axis=0, keepdims=True)" for name in f"{REDUCTIONS} median".split()),
    *(f"{name}(x, 1, where=m)" for name in "sum prod mean var std all any nanmean nanvar".split()),
    *(f"{name}(x, 1, where=m, initial=1)" for name in "sum prod max min nanmax nansum".split()),
    *(f"{name}(x[:0], 0, initial=1)" for name in "sum max nanmin".split()),
    *(f"{name}(x[:1], 1, 'float32')" for name in "sum mean nansum nanmean cumsum".split()),
    *(f"{name}(x, 1)" for name in "cumsum cumprod sort roll flip diff repeat tile pad".split()),
    *(
        f"{name}(x)"
        for name in "argwhere copy diag diagonal flatnonzero nan_to_num nonzero ones_like ravel "
        "real imag round trace transpose tril triu unique zeros_like".split()
    ),
    "argsort(x, stable=True)",
    "nanvar(x, 1, ddof=1)",
    "var(x, 1, 'float64')",
    "var(x, 1, mean=x[:, :1])",
    "round(x[:2], 1)",
    "round(x[:2], -1)",
    "clip(x, 0, 2)",
    "clip(x, -1, 2**63)",
    "clip(x, 0.5, None)",
    "clip(x, None, True)",
    "clip(x, x[:1], x[-1:])",
    "where(m, x, 1)",
    "where(m, x, 0.5)",
    "where(x, 1, 2)",
    "isclose(x, x[::-1])",
    "allclose(x, x)",
    "array_equal(x, x)",
    "isin(x, x[:1])",
    "isin(x, [1, 2.5, -1])",
    "searchsorted(xp.sort(x.ravel()), x)",
    "searchsorted(xp.sort(x.ravel()), 2.5, 'right')",
    "unique(x, True, True, True)",
    "quantile(x[:2], 0.25, 1)",
    "quantile(x[:2], [0.1, 0.75], 1)",
    "quantile(x[:2], 1, 1)",
    "percentile(x[:2], 30, 1)",
    "percentile(x[:2], [30, 100], 1)",
    "dot(x[:2], x[:2].T)",
    "dot(x, 2)",
    "matmul(x[:2], x[:2].T)",
    "outer(x[:2], x[:1])",
    "vecdot(x[:2], x[:2])",
    "tensordot(x[:2], x[:2])",
    "einsum('ij->j', x[:2])",
    "append(x, 1)",
    "append(x, [])",
    "concatenate([x, m[None]])",
    "hstack([x[0], 1])",
    "stack([x.ravel()[1], 1.5])",
    "column_stack([x, x])",
    "diff(x, prepend=0)",
    "diag(x.ravel(), 1)",
    "take(x, [-1, 13], mode='wrap')",
    "take(x, [-1, 13], mode='clip')",
    "full_like(x, 2.5)",
    "full(2, x.ravel()[1])",
    "pad(x, 1, constant_values=2.5)",
    "bincount(x.ravel()[:6] % 5, m.repeat(2)[: x.size])",
    "linspace(x.ravel()[2], x.ravel()[4], 4)",
    "linspace(x[0], x[1], 3)",
    "arange(x.ravel()[1] % 3, x.ravel()[4] % 9, 0.5)",
    "meshgrid(x.ravel(), m)",
    "add.reduce(x)",
    "maximum.accumulate(x)",
    "minimum.accumulate(x, -1)",
    "maximum.accumulate(x > 1)",
    "maximum.accumulate(x, (1,))",
    "subtract.accumulate(x)",
    "subtract.outer(x[0], x[1])",
]


@pytest.mark.parametrize("text", CALLS)
def test_functions(text):
    def calls():
        for dtype in ("int64", *some(DTYPES, text, 1)):
            for label, x in samples(dtype):
                yield (
                    f"{label} {dtype}",
                    lambda xp, to, x=x: eval(f"xp.{text}", {"xp": xp, "x": to(x), "m": to(MASK)}),
                    False,
                )

    check_calls(calls())


@pytest.mark.parametrize(
    "text",
    [
        "xp.nanmean(xp.full(6, 17 * 10**17))",
        "xp.nanvar(xp.full(6, 17 * 10**17))",
        "xp.nanstd(xp.full(6, 17 * 10**17))",
        "xp.nanmean(xp.full(3000, 100, 'float16'), dtype='float32')",
        "xp.quantile(xp.asarray([-inf, 1, 2]), 0.25)",
        "xp.quantile(xp.asarray([1, 2, inf]), 0.6)",
        "xp.square(xp.asarray([True, False]))",
        "xp.square([True, False])",
        "xp.reciprocal(xp.asarray([1, -1, 2]))",
        "xp.clip(xp.asarray([True, False]), 0, 2)",
        "xp.clip(xp.asarray([0, 200], 'uint8'), -1, 256)",
        "xp.hypot(xp.asarray([3], 'uint8'), xp.asarray([4], 'int8'))",
        "xp.isin(xp.asarray([2**63 - 1, -1, 5]), xp.asarray([2**63, 2**64 - 1, 5], 'uint64'))",
        "xp.isin(xp.asarray([2**63, 2**64 - 1, 5], 'uint64'), xp.asarray([2**63 - 1, -1, 5]))",
        "xp.arange(0.1, 1, 0.3)",
        "xp.arange(0, 1, 0.1, 'float32')",
        "xp.arange(-3, 3, 0.5, 'int64')",
    ],
)
def test_exact_results(text):
    assert_same(eval(text, {"xp": sj, "inf": inf}), eval(text, {"xp": np, "inf": inf}))


def test_a_quantile_beside_an_infinity_is_its_limit():
    found = sj.quantile(sj.asarray([-inf, 1, 2, inf]), [0, 0.1, 0.5, 0.9, 1])
    assert found.tolist() == [-inf, -inf, 1.5, inf, inf]


def test_what_numpy_refuses_is_refused():
    x = sj.asarray([2, -1])
    for attempt in (lambda: 2**x, lambda: x**x, lambda: sj.pow(x, [1, -1]), lambda: x**-1):
        with pytest.raises(ValueError, match="no integer"):
            attempt()
    with pytest.raises(OverflowError, match="300 does not fit uint8"):
        sj.clip(sj.ones(2, "uint8"), 300, None)
    with pytest.raises(TypeError):
        operator.lt(x, None)


@pytest.mark.parametrize("compare", [operator.eq, operator.ne])
@pytest.mark.parametrize(
    "other", [None, "a", b"a", object(), Fraction(2), [1, None], np.array(["a", "b"]), 2**70, {1}]
)
def test_comparison_with_any_object_gives_an_array(compare, other):
    a = np.array([[1, 2]])
    assert_same(compare(sj.asarray(a), other), compare(a, other))
    if not isinstance(other, np.ndarray):
        assert_same(compare(other, sj.asarray(a)), compare(other, a))


def test_other_comparisons():
    x = sj.asarray([1, 2])
    assert_same([x < 2**70, x > Fraction(3, 2)], [np.array([True, True]), np.array([False, True])])
    assert_same(sj.not_equal(x, None), np.array([True, True]))
    assert x == pytest.approx([1, 2]) and None not in x and not sj.array_equal(x, None)


@pytest.mark.parametrize("text", ["a, b c", "", "(", "1,2(", "float33"])
def test_a_dtype_equals_no_other_text(text):
    assert (sj.float32 == text) is False and sj.float32 != text


def test_error_settings_that_would_go_unheard_are_refused():
    for mode in ("raise", "call", "print", "log"):
        for function in (sj.errstate, sj.seterr):
            with pytest.raises(ValueError, match=f"divide='{mode}' is not supported"):
                function(divide=mode)
    with sj.errstate(all="ignore", over="warn"):
        assert (np.geterr()["divide"], sj.geterr()["over"]) == ("ignore", "warn")
        assert sj.seterr(divide="warn")["divide"] == "ignore"
        assert (sj.ones(1) / 0).item() == inf
