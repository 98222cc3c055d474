"""What the tests share: strategies, and the comparison with a reference library."""

import contextlib
import subprocess
import sys
import textwrap

import array_api_strict as strict
import numpy as np
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import stitchjit as sj

BOOLS = ["bool"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
FLOATS = ["float32", "float64"]
COMPLEX = ["complex64", "complex128"]
REALS = INTEGERS + FLOATS
NUMBERS = REALS + COMPLEX
ALL = BOOLS + NUMBERS


def shapes(min_dims=0, max_dims=3, min_side=0, max_side=4):
    return hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def arrays(dtypes=ALL, shape=None):
    """With any values, the special ones included."""
    return hnp.arrays(st.sampled_from(dtypes), shapes() if shape is None else shape)


@st.composite
def tame_arrays(draw, dtypes=ALL, shape=None):
    """With small whole values, so that sums are exact in any order."""
    shape = shapes() if shape is None else shape
    shape = shape if isinstance(shape, tuple) else draw(shape)
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    real, imag = np.random.default_rng(draw(st.integers(0, 1000))).integers(-3, 4, (2, *shape))
    return np.asarray(real + 1j * imag if dtype.kind == "c" else real).astype(dtype)


def axis_of(x):
    return st.integers(-x.ndim, x.ndim - 1)


def axes_of(x):
    several = st.none() | hnp.valid_tuple_axes(x.ndim)
    return several | axis_of(x) if x.ndim else several


def assert_same(actual, expected, ulps=0, signed_zeros=False):
    """Shape, dtype and values agree. A complex number's error is relative to its magnitude."""
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair, ulps, signed_zeros)
        return
    assert isinstance(actual, sj.Array)
    actual = np.asarray(actual)
    expected = (
        np.asarray(expected)
        if hasattr(expected, "__array_interface__")
        else np.from_dlpack(expected)
    )
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected)
        return
    info = np.finfo(expected.dtype)
    size = np.maximum(
        *(np.where(np.isfinite(p), abs(p), 0) for p in (expected.real, expected.imag))
    )
    for got, want in ((actual.real, expected.real), (actual.imag, expected.imag)):
        close = abs(got - want) <= ulps * (size * info.eps + info.smallest_subnormal)
        agrees = close | (got == want) | (np.isnan(got) & np.isnan(want))
        if signed_zeros:
            agrees &= (want != 0) | (np.signbit(got) == np.signbit(want))
        assert agrees.all(), (np.argwhere(~agrees)[:5], actual[~agrees][:5], expected[~agrees][:5])


def converted(xp, value):
    if isinstance(value, np.ndarray):
        return xp.asarray(value, copy=True)
    if isinstance(value, np.dtype):
        return getattr(xp, value.name)
    if isinstance(value, list | tuple):
        return type(value)(converted(xp, item) for item in value)
    return value


def call(xp, name, *args, **kwargs):
    return getattr(xp, name)(
        *converted(xp, args), **{k: converted(xp, v) for k, v in kwargs.items()}
    )


def check(name, *args, reference=strict, ulps=0, signed_zeros=False, **kwargs):
    """Call one function of ours and of the reference library, and compare."""
    expected = call(reference, name, *args, **kwargs)
    assert_same(call(sj, name, *args, **kwargs), expected, ulps, signed_zeros)


@contextlib.contextmanager
def counting():
    """Gives a dict that ends up with how much each counter rose."""
    sj.sync()
    before, rise = sj.stats(), {}
    yield rise
    sj.sync()
    rise.update({name: count - before[name] for name, count in sj.stats().items()})


def is_forwarded(value):
    """Whether a public object is NumPy's own, or only stands in for it."""
    homes = type(value).__module__, getattr(value, "__module__", None) or ""
    return any(home.startswith(("numpy", "stitchjit._forwarding")) for home in homes)


def run_python(source, *arguments):
    """Run a program that must succeed, and return what it printed to both streams."""
    command = [sys.executable, "-c", textwrap.dedent(source), *arguments]
    result = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    return (result.stdout + result.stderr).strip()
