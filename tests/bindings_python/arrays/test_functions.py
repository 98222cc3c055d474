"""The standard's other functions against array-api-strict, and NumPy's against NumPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import (
    ALL,
    COMPLEX,
    FLOATS,
    INTEGERS,
    NUMBERS,
    REALS,
    arrays,
    assert_same,
    axes_of,
    axis_of,
    call,
    check,
    run_python,
    shapes,
    strict,
    tame_arrays,
)

import stitchjit as sj

dtypes = st.sampled_from(ALL).map(np.dtype)
small = st.integers(-5, 5)
sizes = st.integers(0, 5)


@given(x=arrays(), dtype=st.none() | dtypes, value=st.sampled_from([False, 1, 2.5, 1j]))
def test_filling(x, dtype, value):
    for name in ("zeros", "ones"):
        check(name, x.shape, dtype=dtype)
        check(f"{name}_like", x, dtype=dtype)
    check("full", x.shape, value)
    check("full_like", x, True, dtype=dtype)
    for empty in (sj.empty(x.shape, dtype or x.dtype), sj.empty_like(x, dtype)):
        assert (empty.shape, empty.dtype) == (x.shape, dtype or x.dtype)


@given(start=small, stop=small, step=small.filter(bool), num=sizes, endpoint=st.booleans())
def test_ranges(start, stop, step, num, endpoint):
    check("arange", start)
    check("arange", start, stop, step, dtype=np.dtype("int8"))
    check("arange", start / 4, stop, step / 2)
    check("arange", 2**63 + 9 + start, 2**63 + 9 + stop, step, dtype=np.dtype("uint64"))
    check("linspace", start, stop, num, endpoint=endpoint, ulps=2)
    check("linspace", start, stop * 1j, num, dtype=np.dtype("complex64"), ulps=2)


@given(x=arrays(shape=shapes(2)), k=small, dtype=dtypes)
def test_triangles(x, k, dtype):
    check("eye", *x.shape[-2:], k=k, dtype=dtype)
    check("tril", x, k=k)
    check("triu", x, k=k)


@given(
    vectors=st.lists(arrays(["int8"], shapes(1, 1)), max_size=3),
    indexing=st.sampled_from(["xy", "ij"]),
)
def test_meshgrid(vectors, indexing):
    check("meshgrid", *vectors, indexing=indexing)


@given(x=arrays(), data=st.data())
def test_rearranging(x, data):
    check("reshape", x, x.shape[::-1])
    check("permute_dims", x, tuple(data.draw(st.permutations(range(-x.ndim, 0)))))
    check("flip", x, axis=data.draw(axes_of(x)))
    check(
        "expand_dims", x, axis=data.draw(hnp.valid_tuple_axes(x.ndim + 2, min_size=2, max_size=2))
    )
    check("squeeze", x, tuple(i for i, n in enumerate(x.shape) if n == 1))
    source = data.draw(hnp.valid_tuple_axes(x.ndim))
    check(
        "moveaxis",
        x,
        source,
        data.draw(hnp.valid_tuple_axes(x.ndim, min_size=len(source), max_size=len(source))),
    )
    check("roll", x, data.draw(small))
    if source:
        check("roll", x, tuple(data.draw(small) for _ in source), axis=source)
    check("tile", x, data.draw(shapes(max_side=2)))
    check("matrix_transpose", x[None, None])


@given(both=hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=3), data=st.data())
def test_broadcasting(both, data):
    a, b = (data.draw(arrays(shape=shape)) for shape in both.input_shapes)
    assert sj.broadcast_shapes(*both.input_shapes) == both.result_shape
    check("broadcast_arrays", a, b)
    check("broadcast_to", a, both.result_shape)


@given(x=arrays(shape=shapes(1)), data=st.data())
def test_joining_and_splitting(x, data):
    axis = data.draw(axis_of(x))
    shape = list(x.shape)
    shape[axis] = data.draw(sizes)
    other = data.draw(arrays(shape=tuple(shape)))
    check("concat", [x, other, x], axis=data.draw(st.sampled_from([axis, None])), reference=np)
    check("stack", (x, x), axis=axis)
    check("unstack", x, axis=axis)
    check("split", x, data.draw(st.lists(sizes, max_size=2).map(sorted)), axis, reference=np)
    check("repeat", x, data.draw(sizes), axis=data.draw(st.sampled_from([axis, None])))
    check("repeat", x, data.draw(hnp.arrays(np.int32, x.shape[axis], elements=sizes)), axis=axis)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
@given(x=arrays(shape=shapes(1, 2, 1)), data=st.data())
def test_pad(mode, x, data):
    pair = st.tuples(sizes, sizes)
    widths = data.draw(sizes | pair | st.lists(pair, min_size=x.ndim, max_size=x.ndim))
    values = {"constant_values": data.draw(sizes | pair)} if mode == "constant" else {}
    check("pad", x, widths, mode, **values, reference=np)


@given(x=arrays(shape=shapes(1, min_side=1)), data=st.data())
def test_taking(x, data):
    axis = data.draw(axis_of(x))
    positions = st.integers(-x.shape[axis], x.shape[axis] - 1)
    check("take", x, data.draw(hnp.arrays(np.int8, sizes, elements=positions)), axis=axis)
    check(
        "take_along_axis",
        x,
        data.draw(hnp.arrays(np.int64, x.shape, elements=positions)),
        axis=axis,
    )


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("sum", NUMBERS),
        ("prod", NUMBERS),
        ("mean", FLOATS + COMPLEX),
        ("var", FLOATS),
        ("std", FLOATS),
        ("count_nonzero", ALL),
    ],
)
@given(data=st.data(), keepdims=st.booleans())
def test_arithmetic_reductions(name, kinds, data, keepdims):
    x = data.draw(tame_arrays(kinds))
    if x.size and x.dtype.kind == "f":
        x.flat[0] = data.draw(st.sampled_from([1, np.inf, -np.inf, np.nan]))
    check(name, x, axis=data.draw(axes_of(x)), keepdims=keepdims, ulps=32)


@pytest.mark.parametrize("name", ["max", "min", "all", "any", "argmax", "argmin"])
@given(x=arrays(REALS, shapes(1, min_side=1)), data=st.data(), keepdims=st.booleans())
def test_exact_reductions(name, x, data, keepdims):
    axis = data.draw(st.none() | axis_of(x) if name.startswith("arg") else axes_of(x))
    check(name, x, axis=axis, keepdims=keepdims)


def test_corrections():
    x = np.array([1.0, 2, 4])
    check("var", x, correction=1, ulps=2)
    check("std", x * 1j + 1, ddof=1, reference=np, ulps=2)
    assert sj.isnan(sj.var(x, correction=3))


@pytest.mark.parametrize("name", ["cumulative_sum", "cumulative_prod"])
@given(x=tame_arrays(NUMBERS, shapes(1, max_side=6)), data=st.data(), initial=st.booleans())
def test_running_totals(name, x, data, initial):
    dtype = data.draw(st.sampled_from([None, x.dtype]))
    check(name, x, axis=data.draw(axis_of(x)), dtype=dtype, include_initial=initial)


@given(x=arrays(NUMBERS, shapes(1)), n=st.integers(1, 3), data=st.data())
def test_diff(x, n, data):
    ends = st.sampled_from([None, x])
    check(
        "diff", x, n=n, axis=data.draw(axis_of(x)), prepend=data.draw(ends), append=data.draw(ends)
    )


@given(x=arrays(REALS, shapes(1) | shapes(1, 1, 60, 200)), descending=st.booleans(), data=st.data())
def test_sorting(x, descending, data):
    axis = data.draw(axis_of(x))
    check("sort", x, axis=axis, descending=descending)
    check("argsort", x, axis=axis, descending=descending)
    k = data.draw(st.integers(0, x.shape[axis]))
    order = np.from_dlpack(call(strict, "argsort", x, axis=axis, descending=descending)).take(
        range(k), axis
    )
    assert_same(
        sj.topk(x, k, axis, largest=descending), (np.take_along_axis(x, order, axis), order)
    )


@given(
    x=arrays(REALS, shapes(1, 1, 0, 20)), side=st.sampled_from(["left", "right"]), data=st.data()
)
def test_searchsorted(x, side, data):
    for values in (data.draw(arrays([x.dtype])), x, 1):
        check("searchsorted", np.sort(x), values, side=side)
    check("searchsorted", x, x, side=side, sorter=np.argsort(x))


@given(x=arrays() | tame_arrays(), data=st.data())
def test_sets(x, data):
    if x.dtype.kind == "c":  # NumPy has its own order for these.
        x = np.where(np.isnan(x), 0, x)
    flat = np.unique(x, return_index=True, return_inverse=True, return_counts=True, equal_nan=False)
    values, indices, inverse, counts = expected = (
        flat[0],
        flat[1],
        flat[2].reshape(x.shape),
        flat[3],
    )
    assert_same(sj.unique_all(x), expected)
    assert_same(sj.unique_counts(x), (values, counts))
    assert_same(sj.unique_inverse(x), (values, inverse))
    assert_same(sj.unique_values(x), values)
    check("unique", x, return_index=True, return_counts=True, reference=np)
    check(
        "isin", x, data.draw(tame_arrays([x.dtype])), invert=data.draw(st.booleans()), reference=np
    )
    check("nonzero", x[None])


@given(
    both=hnp.mutually_broadcastable_shapes(signature=np.matmul.signature, min_side=0, max_dims=2),
    data=st.data(),
)
def test_matmul(both, data):
    check(
        "matmul",
        *(data.draw(tame_arrays(shape=shape)) for shape in both.input_shapes),
        reference=np,
    )


@given(a=tame_arrays(NUMBERS, shapes(1)), data=st.data())
def test_other_products(a, data):
    count = data.draw(st.integers(0, a.ndim))
    b = data.draw(tame_arrays([a.dtype], (*a.shape[a.ndim - count :], 2)))
    check("tensordot", a, b, axes=count)
    check("tensordot", a, a.T, axes=([0], [-1]))
    check("vecdot", a, a[::-1], axis=data.draw(st.integers(-a.ndim, -1)))
    check("dot", a, np.ones((2, a.shape[-1], 3), a.dtype), reference=np)
    check("outer", a, b, reference=np)


@given(data=st.data(), dtype=st.sampled_from(["bool", "int16", "float32", "complex128"]))
def test_einsum(data, dtype):
    size = {letter: data.draw(st.integers(0, 3)) for letter in "ijkZ"}
    terms = data.draw(st.lists(st.text("ijkZ", max_size=3), min_size=1, max_size=4))
    batches = [data.draw(st.sampled_from([None, (), (2,), (3, 1)])) for _ in terms]
    operands = [
        data.draw(tame_arrays([dtype], (*(batch or ()), *map(size.get, term))))
        for term, batch in zip(terms, batches, strict=True)
    ]
    spec = ", ".join(
        term if batch is None else "..." + term for term, batch in zip(terms, batches, strict=True)
    )
    if data.draw(st.booleans()):
        letters = data.draw(st.permutations(sorted(set("".join(terms)))))
        spec += "->" + "".join(letters[: data.draw(sizes)]) + "..."
    check("einsum", spec, *operands, reference=np)


@given(x=arrays(FLOATS, shapes(2, min_side=1)), k=small, data=st.data())
def test_numpys_names(x, k, data):
    for name in "array copy ravel transpose nan_to_num amax amin absolute conjugate".split():
        check(name, x, reference=np)
    for name in ("vstack", "hstack", "concatenate"):
        check(name, [x[0], x[-1]], reference=np)
    check("swapaxes", x, 0, -1, reference=np)
    check("diagonal", x, k, -1, 0, reference=np)
    check("diag", x.ravel(), k, reference=np)
    check("identity", abs(k), reference=np)
    check("median", np.clip(x, -1e30, 1e30), data.draw(axes_of(x)), keepdims=True, reference=np)
    check("isclose", x, x[::-1], equal_nan=True, reference=np)
    assert sj.allclose(x, x[::-1]) == np.allclose(x, x[::-1])
    assert sj.array_equal(x, x[::-1]) == np.array_equal(x, x[::-1])
    whole = data.draw(tame_arrays(INTEGERS, x.shape))
    for name in ("trace", "cumsum", "cumprod", "invert"):
        check(name, whole, reference=np)


@given(x=tame_arrays(["int32", "float64"], shapes(1, min_side=1)), data=st.data())
def test_numpys_statistics(x, data):
    check("bincount", abs(x.astype(int).ravel()), x.ravel(), 2, reference=np)
    check("bincount", abs(x.astype(int).ravel()), reference=np)
    if x.dtype.kind == "f" and data.draw(st.booleans()):
        x[x == 1] = np.nan
    axis = data.draw(axes_of(x))
    for name in "nansum nanmean nanvar nanstd nanmax nanmin ptp".split():
        check(name, x, axis, reference=np, ulps=32)
    for q in (50, [0, 25, 100]):
        check("percentile", x, q, axis, reference=np, ulps=4)
    for name in "argwhere flatnonzero atleast_1d atleast_2d".split():
        check(name, x, reference=np)
    check("append", x, 1, reference=np)
    check("column_stack", [x, x], reference=np)


@pytest.mark.parametrize(
    "x", [np.nan, [np.nan, 2, np.nan, 1, 2], [complex(0, np.nan), 5, complex(np.nan, 1), 1j, 5]]
)
def test_unique_gives_nan_once_and_last(x):
    check("unique", np.array(x), True, True, True, reference=np)


def test_nan_to_num_replaces_each_element_once():
    x = np.array([np.inf, -np.inf, np.nan])
    check("nan_to_num", x, posinf=-np.inf, neginf=np.nan, nan=1, reference=np)


@pytest.mark.parametrize("x", [[], [True, False, True]])
def test_bincount_takes_bools_and_an_empty_list(x):
    check("bincount", x, minlength=1, reference=np)


def test_extreme_arguments():
    largest = np.finfo(float).max
    assert not sj.eye(2, k=2**63).any() and sj.triu(sj.ones((2, 2)), -(2**70)).all()
    assert sj.linspace(-largest, largest, 3).tolist() == [-largest, 0, largest]
    assert sj.arange(2**60 + 1, 2**60 + 100, 1.0).size == 99
    tie = 2**60 + 2**36 + 1
    assert (
        sj.asarray(tie, sj.float32)
        == sj.arange(tie, tie + 1, dtype=sj.float32)[0]
        == sj.full((), tie, sj.float32)
    )


@pytest.mark.parametrize(
    ("error", "words", "attempt"),
    [
        (np.exceptions.AxisError, "sum: axis 2", lambda x: x.sum(2)),
        (np.exceptions.AxisError, "axis 9", lambda x: sj.expand_dims(x, (0, 9))),
        (ValueError, r"add: cannot broadcast f64\[2,3\] with f64\[3,2\]", lambda x: x + x.T),
        (ValueError, "inner sizes 3 and 2", lambda x: x @ x),
        (ValueError, "cannot arrange the 6 elements", lambda x: x.reshape(4, -1)),
        (ValueError, "has no elements", lambda x: x[:0].max()),
        (ValueError, "needs an axis", sj.cumulative_sum),
        (ValueError, "cannot broadcast", lambda x: sj.broadcast_shapes((2,), (3,))),
        (ValueError, "count is negative", lambda x: sj.repeat(x, [1, -1], 0)),
        (ValueError, "convert it to a float", lambda x: x.astype(int) ** -1),
        (ValueError, "at least 0 everywhere", lambda x: sj.random.choice(2, p=[-1, 2])),
        (ValueError, "must be finite", lambda x: sj.random.choice(2, p=[np.inf, 2])),
        (ValueError, "negative size", lambda x: sj.random.choice(3, -1, replace=False)),
        (
            ValueError,
            r"weights i64\[1\] must have the shape of i64\[2\]",
            lambda x: sj.bincount([1, 2], [1]),
        ),
        (TypeError, "bincount: needs integers", lambda x: sj.bincount(x[0])),
        (ValueError, "k is 4", lambda x: sj.topk(x, 4)),
        (ValueError, "must be letters", lambda x: sj.einsum("i;j", x)),
        (ValueError, "equally many", lambda x: sj.moveaxis(x, (0, 1), 0)),
        (ValueError, 'no device "tpu"', lambda x: x.to_device("tpu")),
        (TypeError, "cannot be interpreted as an integer", lambda x: sj.zeros((2.5, 1))),
        (TypeError, "needs integers or bools", lambda x: ~x),
        (TypeError, "no dtype like", lambda x: sj.random.random(1, str)),
        (ValueError, "out has shape", lambda x: x.sum(out=x)),
        (MemoryError, "out of memory", lambda x: sj.sync(sj.arange(2**50))),
    ],
)
def test_errors_name_their_cause(error, words, attempt):
    with pytest.raises(error, match=words):
        attempt(sj.ones((2, 3)))


@pytest.mark.parametrize("dtype", ["int64", "int8", "uint8"])
def test_statistics_in_a_whole_dtype(dtype):
    x = np.array([[100, 100, 3], [1, 0, 9]], "int16")
    for options in ({}, {"axis": 1, "keepdims": True}):
        check("mean", x, dtype=dtype, reference=np, **options)
    check("var", x // 16, 1, dtype, ddof=1, reference=np)
    check("std", x // 16, dtype=dtype, reference=np)


def test_a_whole_mean_truncates_towards_zero():
    assert_same(sj.asarray([1.9, 2.9, -10.5]).mean(dtype=int), np.int64(-2))
    check("var", np.array([1.5, 2.5, 9.9]), dtype=int, reference=np)
    assert_same(sj.mean([1, 0], dtype=bool), np.mean([1, 0], dtype=bool))


def test_no_differences_leave_the_array_as_it_is():
    x = sj.arange(3)
    assert sj.diff(x, n=0, prepend=0.5, append=[7]) is x


@pytest.mark.parametrize("x", [0, 2.5, np.array(True)])
def test_argwhere_of_a_scalar(x):
    check("argwhere", x, reference=np)


@pytest.mark.parametrize("axes", [1, [1, 0], [[0, 1], [1, 0]]])
def test_tensordot_takes_an_array_of_axes(axes):
    a = np.arange(6).reshape(2, 3)
    for xp in (np, sj):
        assert_same(sj.tensordot(a, a.T, xp.asarray(axes)), np.tensordot(a, a.T, axes))


@pytest.mark.parametrize("axis", [None, 0, (0, -1)])
@pytest.mark.parametrize("q", [0.5, [[0.25], [1.0]]])
def test_quantiles_keep_axes(axis, q):
    x = np.arange(24.0).reshape(2, 3, 4)
    check("quantile", x, q, axis, keepdims=True, reference=np)
    check("percentile", x, np.multiply(q, 100), axis, keepdims=True, reference=np)


def test_array_takes_a_device():
    source = """
        import stitchjit as sj
        sj.configure(cpu_devices=2)
        print(sj.array([1], device="cpu:1").device, sj.array(sj.ones(1), device="cpu:1").device)
    """
    assert run_python(source) == "cpu:1 cpu:1"
