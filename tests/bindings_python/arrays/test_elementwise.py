import itertools
import operator

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    ALL,
    BOOLS,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    arrays,
    assert_same,
    check,
    shapes,
)

import stitchjit as sj

inf, nan = np.inf, np.nan

MATH = "acos acosh asin asinh atan atanh cos cosh exp expm1 log log1p log2 log10 sin sinh".split()
MATH += ["sqrt", "tan", "tanh"]
UNARY = {
    **dict.fromkeys([*MATH, "reciprocal"], FLOATS + COMPLEX),
    **dict.fromkeys(
        "abs conj isfinite isinf isnan negative positive real round sign square".split(), NUMBERS
    ),
    **dict.fromkeys("ceil floor trunc".split(), REALS),
    "bitwise_invert": BOOLS + INTEGERS,
    "imag": COMPLEX,
    "logical_not": BOOLS,
    "signbit": FLOATS,
}
BINARY = {
    **dict.fromkeys("add multiply pow subtract".split(), NUMBERS),
    **dict.fromkeys(
        "floor_divide greater greater_equal less less_equal maximum minimum remainder".split(),
        REALS,
    ),
    **dict.fromkeys("atan2 copysign hypot logaddexp nextafter".split(), FLOATS),
    **dict.fromkeys("bitwise_and bitwise_or bitwise_xor".split(), BOOLS + INTEGERS),
    **dict.fromkeys("bitwise_left_shift bitwise_right_shift".split(), INTEGERS),
    **dict.fromkeys("logical_and logical_or logical_xor".split(), BOOLS),
    **dict.fromkeys("equal not_equal".split(), ALL),
    "divide": FLOATS + COMPLEX,
}
INEXACT = {*MATH, "atan2", "hypot", "logaddexp", "pow"}


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        return np.array(
            [n for n in (info.min, -7, -1, 0, 1, 2, 7, info.bits, info.max) if n >= info.min], dtype
        )
    info = np.finfo(dtype)
    sizes = [0, info.smallest_subnormal, 1e-10, 0.5, 1, 2, 2.5, 3, 50, 1e20, info.max, inf]
    parts = np.array([nan, *sizes, *np.negative(sizes)], info.dtype)
    if dtype.kind == "f":
        return parts
    return np.array(list(itertools.product(parts, parts))).view(dtype)[:, 0]


def from_parts(real, imag):
    return np.stack(np.broadcast_arrays(real, imag), -1).view(np.result_type(real, 1j))[..., 0]


def expected_complex(name, z):
    """NumPy in extended precision, except where the standard says otherwise."""
    wide = z.astype(np.clongdouble)
    w = np.array(getattr(np, name)(wide))
    x, y = wide.real, wide.imag
    if name == "expm1":  # NumPy's has no care for infinities.
        w = np.where(abs(x) < 1, w, np.exp(wide) - 1)
    if name == "log1p":  # Nor for small numbers.
        w.real = np.where(abs(wide) < 0.5, np.log1p(x * (2 + x) + y * y) / 2, w.real)
    if name == "acosh":
        w.imag = np.where((x == 0) & np.isnan(y), np.pi / 2, w.imag)
    return w.astype(z.dtype)


def check_complex_function(name, z):
    actual, expected = np.array(getattr(sj, name)(sj.asarray(z))), expected_complex(name, z)
    # Beside a NaN or an infinity, the sign of a part is mostly unspecified.
    loose = ~np.isfinite(z) & (np.isnan(expected) | np.isnan(z))
    actual, expected = (
        np.where(loose, from_parts(abs(w.real), abs(w.imag)), w) for w in (actual, expected)
    )
    assert_same(sj.asarray(actual), expected, ulps=8)


def check_unary(name, x):
    if x.dtype.kind == "c" and name in MATH:
        check_complex_function(name, x)
    elif x.dtype.kind == "c" and name in ("abs", "reciprocal", "sign", "square"):
        x = x[(abs(x) < 1e15) & ((abs(x) > 1e-15) | (name != "reciprocal"))]
        assert_same(
            getattr(sj, name)(x),
            getattr(np, name)(x.astype(np.clongdouble)).astype(getattr(np, name)(x).dtype),
            ulps=4,
        )
    else:
        check(name, x, ulps=6 * (name in INEXACT), signed_zeros=True)


def check_binary(name, a, b):
    kind = a.dtype.kind
    if kind == "i" and ("shift" in name or name == "pow"):
        b = np.asarray(np.maximum(b, 0))
    if kind == "c" and name in ("divide", "multiply", "pow"):  # The standard leaves extremes open.
        a, b = (np.where((abs(z) < 8) & (abs(z) > 1e-3), z, 1) for z in (a, b))
        check(name, a, b, ulps=256 if name == "pow" else 4)
    elif kind == "f" and name == "floor_divide":
        assert_same(
            sj.floor_divide(a, b),
            np.where(np.isinf(a) | np.isinf(b), a / b, a // b),
            signed_zeros=True,
        )
    elif name == "logaddexp":  # Its two terms may cancel.
        np.testing.assert_allclose(
            sj.logaddexp(a, b), np.logaddexp(a, b), *[4 * np.finfo(a.dtype).eps] * 2
        )
    else:
        check(
            name,
            a,
            b,
            ulps=6 * (name in INEXACT),
            signed_zeros=name not in ("maximum", "minimum", "nextafter"),
        )


@pytest.mark.parametrize("name", UNARY)
def test_unary_at_special_values(name):
    for dtype in UNARY[name]:
        check_unary(name, special_values(dtype))


@pytest.mark.parametrize("name", BINARY)
def test_binary_at_special_values(name):
    for dtype in BINARY[name]:
        values = special_values(dtype)
        check_binary(name, values[:, None], values)


@pytest.mark.parametrize("name", UNARY)
@given(data=st.data())
def test_unary(name, data):
    check_unary(name, data.draw(arrays(UNARY[name])))


@pytest.mark.parametrize("name", BINARY)
@given(data=st.data())
def test_binary(name, data):
    dtype = data.draw(st.sampled_from(BINARY[name]))
    both = data.draw(
        hnp.mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=0, max_side=3)
    )
    check_binary(name, *(data.draw(arrays([dtype], shape)) for shape in both.input_shapes))


@pytest.mark.parametrize("name", MATH)
def test_complex_functions_keep_their_branch_cuts_and_signed_zeros(name):
    parts = np.array([0.0, -0.0, 0.5, -0.5, 2, -2])
    z = from_parts(parts[:, None], parts)
    if name == "expm1":
        z = z[z.real != 0]
    assert_same(getattr(sj, name)(z), expected_complex(name, z), ulps=8, signed_zeros=True)


def test_where_the_standard_differs_from_numpy():
    assert_same(
        sj.asarray([inf, -inf, 1, -1]) // sj.asarray([2, 2, -inf, inf]),
        np.array([inf, -inf, -0.0, -0.0]),
        signed_zeros=True,
    )
    assert_same(sj.tanh(sj.asarray([complex(inf, 2)])), np.array([1 + 0j]), signed_zeros=True)
    assert_same(sj.expm1(sj.asarray([complex(-0.0, 0)])), np.array([0j]), signed_zeros=True)
    assert_same(sj.sign(sj.asarray([0j, complex(nan, inf)])), np.array([0j, complex(nan, nan)]))


def test_every_pair_of_dtypes_promotes_as_in_numpy():
    for a, b in itertools.product([*ALL, "float16"], repeat=2):
        assert (
            (sj.zeros(1, a) + sj.zeros(1, b)).dtype == np.result_type(a, b) == sj.result_type(a, b)
        )
        assert sj.can_cast(a, b) == np.can_cast(a, b)
    for a, scalar in itertools.product([*ALL, "float16"], [True, 1, 1.0, 1j]):
        assert (
            (scalar * sj.zeros(1, a)).dtype
            == np.result_type(a, scalar)
            == sj.result_type(scalar, a)
        )


OPERATORS = (
    "add sub mul truediv floordiv mod pow and or xor lshift rshift lt le gt ge eq ne".split()
)


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_take_anything_on_either_side(name):
    apply = getattr(operator, f"__{name}__")
    a = np.array([1, 2, 6], np.int32)
    for other in (3, True, np.int8(3), np.array([[2], [3]]), [3, 2, 1]):
        assert_same(apply(sj.asarray(a), other), apply(a, other))
        assert_same(apply(other, sj.asarray(a)), apply(other, a))


@pytest.mark.parametrize("name", OPERATORS[:12])
def test_operators_in_place_change_the_array_and_not_its_copies(name):
    apply = getattr(operator, f"__i{name}__")
    a = np.array([1, 2, 6], "float32" if name == "truediv" else "int16")
    x = sj.asarray(a)
    earlier = x.copy()
    assert apply(x, np.array([3, 2, 1])) is x
    assert_same(earlier, a)
    assert_same(x, apply(a, np.array([3, 2, 1])))


def test_operators_refuse_what_numpy_does():
    x = sj.asarray([1, 2], sj.uint8)
    with pytest.raises(TypeError, match="float64 in an array of uint8"):
        x += 0.5
    with pytest.raises(ValueError, match=r"shape \(2, 2\) in an array of shape \(2,\)"):
        x += sj.ones((2, 2), sj.uint8)
    with pytest.raises(OverflowError, match="256 does not fit"):
        x + 256
    with pytest.raises(OverflowError, match="more than 64 bits"):
        x + 2**70
    with pytest.raises(TypeError, match="unsupported operand"):
        x + None
    assert x.tolist() == [1, 2]
    assert (x == None).tolist() == [False, False]  # noqa: E711
    assert (x < 256).tolist() == [True, True]
    assert (x * 1.0 * 2**70).tolist() == [2.0**70, 2.0**71]


@given(data=st.data())
def test_where_and_clip(data):
    shape = data.draw(shapes())
    x = data.draw(arrays(REALS, shape))
    other = data.draw(
        arrays([x.dtype], data.draw(hnp.broadcastable_shapes(shape, max_dims=3, min_side=0)))
    )
    check("where", data.draw(arrays(BOOLS, shape)), x, other)
    check("clip", x, min=other, reference=np)
    check("clip", x, max=other, reference=np)
    check("clip", x, 1, 5)
    check("clip", x, 0.5, 2.5, reference=np)


@given(x=arrays(), dtype=st.sampled_from(ALL))
def test_astype(x, dtype):
    if x.dtype.kind == "c" and dtype in REALS:
        with pytest.raises(TypeError, match="imaginary part"):
            sj.astype(x, dtype)
        return
    if x.dtype.kind == "f" and dtype in INTEGERS:
        x = np.where((x >= 0) & (x < 100), x, 0)
    check("astype", x, np.dtype(dtype), reference=np)


def test_beyond_the_standard():
    import scipy.special

    x = special_values("float64")
    assert_same(sj.erf(x), scipy.special.erf(x), ulps=4)
    assert_same(sj.rsqrt(x), 1 / np.sqrt(x))
    assert_same(sj.round(x[np.abs(x) < 100] / 7, 2), np.round(x[np.abs(x) < 100] / 7, 2))


def test_the_tables_cover_the_standards_elementwise_functions():
    module = strict.add.__module__
    theirs = {
        name
        for name in strict.__all__
        if getattr(getattr(strict, name), "__module__", "") == module
    }
    assert theirs == {*UNARY, *BINARY, "clip"}
