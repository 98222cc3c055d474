"""Data in and out: what asarray takes, NumPy, DLPack, pickles and printing."""

import array
import collections
import copy
import gc
import pickle
import time
import weakref

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from support import ALL, arrays, assert_same, counting, shapes, strict

import stitchjit as sj


def unaligned(a):
    return np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)


def field(a):
    records = np.zeros(a.shape, [("tag", "u1"), ("value", a.dtype)])
    records["value"] = a
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "reversed": lambda a: np.flip(np.flip(a).copy()),
    "every other": lambda a: np.repeat(a, 2, -1)[..., ::2],
    "big-endian": lambda a: a.astype(a.dtype.newbyteorder(">")),
    "read-only and unaligned": unaligned,
    "a field of records": field,
    "a memoryview": memoryview,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@given(a=arrays([*ALL, "float16"], shapes(1)))
def test_every_layout(layout, a):
    assert_same(sj.asarray(LAYOUTS[layout](a)), a, signed_zeros=True)


@given(a=arrays(), step=st.sampled_from([1, -1, 2]))
def test_sharing_in_both_directions(a, step):
    a = a[None, ...].T[..., ::step].T[0, ...] if a.ndim < 2 else a[::step].T
    for share in (False, None):
        assert_same(sj.asarray(a, copy=share), a)
        assert_same(sj.from_dlpack(a, copy=share), a)
        assert_same(sj.from_dlpack(strict.from_dlpack(sj.asarray(a, copy=share))), a)
    assert_same(sj.asarray(np.from_dlpack(sj.flip(sj.asarray(a).T))), np.flip(a.T))
    if a.dtype.kind != "c":
        assert_same(sj.asarray(np.from_dlpack(sj.asarray(a).T, copy=False)), a.T)


def test_python_values():
    for value in (
        True,
        1,
        2**63,
        1.5,
        1j,
        [],
        [[], []],
        [[1, 2.5]],
        (1, 2j),
        range(3),
        [np.ones(2)] * 2,
        np.float32(1),
    ):
        assert_same(sj.asarray(value), np.asarray(value))
    assert_same(sj.asarray(b"ab"), np.array([97, 98], np.uint8))
    assert_same(sj.asarray(array.array("h", [1, 2])), np.array([1, 2], np.int16))
    assert_same(sj.asarray([2**70], float), np.array([2.0**70]))
    assert_same(sj.asarray([2**64 - 1, 1], sj.uint64), np.array([2**64 - 1, 1], np.uint64))
    assert_same(sj.asarray([[sj.ones(()), 2]]), np.array([[1.0, 2]]))


@pytest.mark.parametrize(
    ("value", "error", "words"),
    [
        (
            [[1, 2], [3]],
            ValueError,
            r"ragged: item \[0\] has length 2, but item \[1\] has length 1",
        ),
        (
            [[[1]], [2]],
            ValueError,
            r"ragged: item \[0\]\[0\] has length 1, but item \[1\]\[0\] is a scalar",
        ),
        (["a"], TypeError, "needs numbers, but got strings"),
        ("12", TypeError, "needs numbers, but got strings"),
        ([1, None], TypeError, "object of type NoneType"),
        ({1: 2}, TypeError, "object of type dict"),
        (np.array([1, 2], object), TypeError, "array of Python objects"),
        (np.array(["2020"], "M8[Y]"), TypeError, "dates"),
        ([1, 2**70], TypeError, "more than 64 bits"),
        (np.ma.array([1, 2], mask=[0, 1]), ValueError, "masked elements"),
        (scipy.sparse.eye(2), TypeError, "toarray"),
    ],
)
def test_what_is_not_numbers_is_named(value, error, words):
    with pytest.raises(error, match=words):
        sj.nn.relu(value)


def test_foreign_memory_is_copied_unless_asked():
    a = np.zeros(3)
    shared = sj.asarray(a, copy=False)
    copies = [sj.asarray(a) + 0, sj.from_dlpack(a), shared.copy(), sj.asarray(shared[:], copy=True)]
    a[0] = 1
    assert [x[0].item() for x in (shared, *copies)] == [1, 0, 0, 0, 0]
    for value, options in (
        ([1], {}),
        (a, {"dtype": "float32"}),
        (a.astype(">f8"), {}),
        (unaligned(a), {}),
    ):
        with pytest.raises(ValueError, match="copy"):
            sj.asarray(value, copy=False, **options)


@pytest.mark.parametrize("borrow", [sj.asarray, sj.from_dlpack])
def test_a_lender_lives_as_long_as_it_is_needed(borrow):
    a = np.arange(9000.0)
    lender = weakref.ref(a)
    y = borrow(a, copy=False) + 1
    del a
    gc.collect()
    assert lender() is not None
    assert y.tolist() == list(range(1, 9001))
    for _ in range(6000):
        if lender() is None:
            break
        time.sleep(0.01)
    assert lender() is None


def test_what_dlpack_gives_is_never_changed_or_changing():
    x = sj.arange(4) + 0
    view = np.from_dlpack(x, copy=False)
    np.from_dlpack(x)[1] = 9
    np.asarray(x)[0] = 5
    x += 1
    assert (x.tolist(), view.tolist(), view.flags.writeable) == ([6, 2, 3, 4], [0, 1, 2, 3], False)


def test_an_unused_capsule_frees_its_array():
    with counting() as rise:
        for version in (None, (1, 0)):
            sj.arange(1000).__dlpack__(max_version=version)
    assert rise["bytes_live"] <= 0


def test_bfloat16():
    a = np.array([1.5, -3e38], ml_dtypes.bfloat16)
    x = sj.asarray(a)
    assert (x.dtype, np.asarray(x).dtype, x.tolist()) == (sj.bfloat16, a.dtype, a.tolist())
    assert sj.asarray(1.004, sj.bfloat16).item() == 1.0078125


def test_numpy_functions_take_our_arrays():
    a = np.arange(6.0).reshape(2, 3)
    x = sj.asarray(a)
    for function in (
        np.sum,
        np.mean,
        np.std,
        np.max,
        np.argmax,
        np.cumsum,
        np.exp,
        np.transpose,
        np.squeeze,
        np.round,
    ):
        assert_same(function(x), function(a), ulps=4)
    assert_same(a.T @ x, a.T @ a)
    np.testing.assert_array_equal(np.i0(x), np.i0(a))
    np.testing.assert_array_equal(np.concatenate([x, a]), np.concatenate([a, a]))
    a += x
    assert type(a) is np.ndarray and a[1, 2] == 10


def test_methods_are_numpys():
    a = np.array([[3.0, 0, 2], [1, 5, 4]])
    calls = {
        **dict.fromkeys(
            "sum prod mean var std max min argmax argmin all any cumsum cumprod argsort".split(),
            (1,),
        ),
        **dict.fromkeys(
            "copy ravel flatten transpose squeeze conj round nonzero diagonal trace".split(), ()
        ),
        "astype": (np.int8,),
        "reshape": (3, -1),
        "swapaxes": (0, 1),
        "repeat": (2, 0),
        "take": ([2, 0], 1),
        "clip": (1, 4),
        "dot": (a.T,),
    }
    for name, arguments in calls.items():
        assert_same(getattr(sj.asarray(a), name)(*arguments), getattr(a, name)(*arguments), ulps=2)
    x = sj.asarray(a)
    x.sort()
    assert (x.item(4), x.item(0, 1), x.nbytes, len(x), 5 in x, 7 in x) == (4, 2, 48, 2, True, False)
    assert_same(list(x), list(np.sort(a)))
    assert_same(divmod(7, x + 1), divmod(7, np.sort(a) + 1))


def test_scalars():
    x = sj.asarray(2.75, sj.float32)
    assert (bool(x), int(x), float(x), complex(x), round(x), f"{x:.1f}") == (
        True,
        2,
        2.75,
        2.75,
        3,
        "2.8",
    )
    assert "abc"[sj.asarray(1)] == "b"
    for convert, error in (
        (bool, ValueError),
        (float, TypeError),
        (hash, TypeError),
        (sj.Array.item, ValueError),
    ):
        with pytest.raises(error):
            convert(sj.ones(2))
    for convert in (len, iter, range):
        with pytest.raises(TypeError):
            convert(x)


def test_printing():
    assert repr(sj.eye(2, dtype="float32")) == "Array([[1., 0.],\n       [0., 1.]], dtype=float32)"
    assert (
        repr(sj.asarray(0.5, requires_grad=True)) == "Array(0.5, dtype=float64, requires_grad=True)"
    )
    assert repr(sj.zeros((0, 3), bool)) == "Array([], shape=(0, 3), dtype=bool)"
    assert str(sj.arange(2000)) == str(np.arange(2000))


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_copies_and_pickles(duplicate):
    for dtype in [*ALL, "float16", "bfloat16"]:
        x = sj.ones((2, 1), dtype)
        y = duplicate(x)
        x[0] = 0
        assert (y.dtype, y.tolist()) == (duplicate(x.dtype), [[1], [1]])
    leaf = sj.asarray([1.0], requires_grad=True)
    assert duplicate(leaf).is_leaf
    assert sj.grad(leaf * 2, [duplicate(leaf)])[0].item() == 0


def test_a_result_with_no_axes_is_a_value_and_one_from_asarray_is_a_place():
    total, history = 0, []
    for step in sj.asarray([1, 2, 3]):
        total += step
        history.append(total)
    total /= 4
    assert (history, total, {3: "c"}[history[1]]) == ([1, 3, 6], 1.5, "c")
    for place in (sj.asarray(1), sj.ones((), int), sj.asarray(total, int)):
        alias = place
        place += 1
        assert alias is place and alias == 2


def test_other_libraries_see_our_dtypes():
    import jax.numpy as jnp

    x = sj.arange(3).astype(sj.float32)
    assert jnp.asarray(x).tolist() == [0, 1, 2] == list(reversed(x[::-1]))
    assert np.issubdtype(x.dtype, np.floating) and x.dtype.type is np.float32


def test_dlpack_refuses_to_share_what_it_would_have_to_copy():
    x = sj.asarray([1.0, 2.0, 3.0])
    assert not np.from_dlpack(x, copy=False).flags.writeable
    for unshareable in (x[::-1], x * 1j):
        with pytest.raises(BufferError, match="without a copy"):
            np.from_dlpack(unshareable, copy=False)
        assert np.from_dlpack(unshareable).tolist() == unshareable.tolist()


def test_a_deque_of_scalars_keeps_their_gradients():
    x = sj.asarray([1.0, 2.0], requires_grad=True)
    assert sj.grad(sj.array(collections.deque([x[1], x[1]])).sum(), [x])[0].tolist() == [0, 2]
