"""The names, options and dtypes that only NumPy implements, reached through our module."""

import ctypes
import datetime
import fractions
import importlib
import io
import pickle
import pkgutil

import numpy as np
import pytest
from support import run_python

import stitchjit as sj

MODULES = """char ctypeslib dtypes emath exceptions fft lib lib.array_utils lib.format lib.npyio
    lib.recfunctions lib.stride_tricks linalg ma polynomial polynomial.chebyshev rec strings testing
    typing""".split()


def evaluate(text, xp):
    x = xp.asarray([[3.0, -1.0, 2.0], [0.5, 4.0, -6.0]])
    names = {"io": io, "datetime": datetime, "Fraction": fractions.Fraction}
    return eval(text, {"np": xp, "x": x, "v": x[0], **names})


@pytest.mark.parametrize("path", ["", *(f".{name}" for name in MODULES)])
def test_every_public_name_is_there(path):
    ours, theirs = importlib.import_module(f"stitchjit{path}"), pkgutil.resolve_name(f"numpy{path}")
    names = getattr(theirs, "__all__", [name for name in dir(theirs) if name[0] != "_"])
    assert [name for name in names if not hasattr(ours, name) or name not in dir(ours)] == []
    with pytest.raises(AttributeError, match=f"'stitchjit{path}' has no attribute 'nothing'"):
        ours.nothing  # noqa: B018


def test_arrays_dtypes_and_ufuncs_have_numpys_attributes():
    for ours, theirs in ((sj.Array, np.ndarray), (sj.int8, np.dtype), (sj.add, np.ufunc)):
        assert [name for name in dir(theirs) if name[0] != "_" and not hasattr(ours, name)] == []


def test_modules_import_in_a_fresh_process():
    run_python("""
        from stitchjit.lib.stride_tricks import sliding_window_view
        from stitchjit.polynomial import Polynomial
        from stitchjit.typing import NDArray
        import stitchjit.testing, importlib.util
        stitchjit.testing.assert_equal(sliding_window_view([1, 2, 3], 2), [[1, 2], [2, 3]])
        assert NDArray[stitchjit.float32] and Polynomial([1, 2])(3) == 7
        assert importlib.util.find_spec("stitchjit.nothing") is None
        assert importlib.util.find_spec("stitchjit.nn.nothing") is None
    """)


@pytest.mark.parametrize(
    "text",
    [
        "np.polyfit(v, v * v, 1)",
        "np.poly1d(v)(x)",
        "np.polynomial.Polynomial.fit(v, v * v, 2)(x)",
        "np.polynomial.legendre.leggauss(3)[1]",
        "np.vectorize(lambda a, b: max(a, b), otypes=[np.float32])(x, 1)",
        "np.emath.sqrt(x)",
        "np.loadtxt(io.StringIO('1 2\\n3 4'), dtype=np.intp, unpack=True)",
        "np.frombuffer(x.tobytes())",
        "np.fromiter(iter(v), np.double)",
        "np.strings.str_len(np.array(['a', 'bc']))",
        "np.unique(['b', 'a', 'b'], return_counts=True)[1]",
        "np.array(['1.5', '2'], float)",
        "np.array([1, None], dtype=np.float32)",
        "np.float32('2.5')",
        "np.isnat(np.array(['NaT', '2020'], 'M8[D]'))",
        "np.equal(['a', 'b'], 'a')",
        "np.max(x * 1j, axis=0)",
        "x * 1j < 1j",
        "np.roll(v, 2**70)",
        "type('Holder', (), {'make': np.array})().make([1])",
        "np.power(x > 0, x > 1)",
        "np.zeros((2, 3), order='F')",
        "np.sum(a=x, axis=1)",
        "np.ndarray((0, 3), np.int16)",
        "np.ndarray.flatten(x)",
        "x.byteswap().byteswap()",
        "x.compress([0, 1], axis=0)",
        "np.fromiter((a * 2 for a in v), float, 2)",
        "np.vectorize(lambda row: row.sum(), signature='(n)->()')(x)",
        "np.vectorize(lambda a: (a, -a))(v[0])[1]",
    ],
)
def test_numbers_come_back_as_ours(text):
    got = evaluate(text, sj)
    assert isinstance(got, sj.Array)
    np.testing.assert_allclose(got, evaluate(text, np), rtol=1e-12, strict=True)


@pytest.mark.parametrize(
    "text",
    [
        "np.array(['a', 'bc'])",
        "np.asarray([v[0], 'a'])",
        "np.array([2**70])",
        "np.zeros(3, dtype=object)",
        "np.zeros(2, [('a', np.int32), ('b', 'U2')])",
        "np.ones(2, np.longdouble)",
        "np.arange(3, dtype='>u2')",
        "np.full(2, 'x')",
        "np.unique(['b', 'a', 'b'])",
        "np.sort(['b', 'a'])[np.argsort(v[:2])]",
        "np.concatenate([['a'], ['b']])",
        "np.where(v > 0, 'yes', 'no')",
        "np.arange('2020-01', '2020-04', dtype='datetime64[M]')",
        "np.arange(np.datetime64('2020-01-01'), np.datetime64('2020-01-03'))",
        "np.arange(3) * np.timedelta64(2, 's') + np.datetime64('2020')",
        "np.arange(3) * datetime.timedelta(days=1)",
        "np.arange(3) * Fraction(1, 3)",
        "np.add(np.array([1, 2], object), 1)",
        "np.add.reduce(np.array(['a', 'b'], object), keepdims=True)",
        "x.astype(str)",
        "np.ma.masked_less(x, 0)",
        "np.rec.fromarrays([v, v], names='a,b')",
    ],
)
def test_other_arrays_stay_numpys(text):
    got, want = evaluate(text, sj), evaluate(text, np)
    assert type(got) is type(want) and repr(got) == repr(want) and isinstance(got, sj.ndarray)


@pytest.mark.parametrize(
    "text",
    [
        "np.issubdtype(x.dtype, np.floating), np.issubdtype(np.intp, np.inexact)",
        "[isinstance(a, np.floating) for a in (x, x.sum(), x.argmax(), 1.0, np.longdouble(1))]",
        "[isinstance(x.argmax(), t) for t in (np.integer, np.int64, np.int32, np.ndarray)]",
        "isinstance(x, np.ndarray), isinstance(x.dtype, np.dtype), type(x) == np.ndarray",
        "[isinstance(f, np.ufunc) for f in (np.add, np.isnat, np.sum)]",
        "issubclass(np.float32, np.floating), issubclass(x.dtype.type, np.integer | np.float64)",
        "np.dtype(np.single) == np.float32, np.dtype('<i2').itemsize, x.dtype.str, x.dtype.names",
        "np.double is np.float64, np.bool_ is np.bool, np.absolute is np.abs",
        "np.add.nin, np.add.nargs, np.add.identity, np.isnat.nout, np.add.types",
        "np.array2string(x, precision=1), np.binary_repr(x.argmax()), np.min_scalar_type(300)",
        "np.finfo(np.float32).resolution, np.finfo(np.longdouble).eps",
        "x.flags == x.T.flags, x.T.flags['F'], x.flags.forc, x.argmax().numerator",
        "type(np.cumsum(np.sqrt(abs(x).view(np.recarray)))).__name__",
        "np.ma.getmask(x) is np.ma.nomask",
    ],
)
def test_queries_have_numpys_answers(text):
    assert evaluate(text, sj) == evaluate(text, np)


def test_ndarray_serves_in_annotations_and_as_a_base():
    assert (sj.ndarray[tuple[int], sj.dtype[sj.float32]] | None) and (sj.float32 | None)

    class Tagged(sj.ndarray):
        tag = "mine"

    assert (sj.arange(3).view(Tagged) + 1).tag == "mine"


def test_no_write_is_lost():
    x = sj.zeros(4, sj.int32)
    x.view(sj.uint32)[0] = 2**32 - 1
    sj.lib.stride_tricks.as_strided(x, (2,), (8,))[1] = 7
    for item in sj.nditer(x[1:2], op_flags=["readwrite"]):
        item[...] = 5
    assert sj.ma.getdata(x) is not None and sj.require(x) is x
    assert x.tolist() == [-1, 5, 7, 0]
    sj.frombuffer(buffer := bytearray(2), sj.uint8)[1] = 9
    assert buffer == b"\0\x09"
    with pytest.raises(TypeError, match="no dtype like"):
        x += np.ones(4, np.longdouble)


@pytest.mark.parametrize(
    "view",
    """reshape(a, -1); ravel(a); transpose(a); swapaxes(a, 0, 1); squeeze(a); moveaxis(a, 0, 1)
    expand_dims(a, 1); flip(a); flipud(a); rot90(a); atleast_3d(a); split(a, 2)[1]; unstack(a)[1]
    permute_dims(a, (1, 0)); matrix_transpose(a); ravel(a=a)
    lib.stride_tricks.sliding_window_view(a, 2, 0, writeable=True)""".replace("\n    ", "; ").split(
        "; "
    ),
)
def test_writes_pass_through_views_of_the_views_that_numpy_made(view):
    def written(xp):
        x, records = xp.zeros((2, 2), complex), xp.zeros((2, 3), [("a", float)])
        for a in x.view(float), records["a"]:
            eval(f"xp.{view}", {"xp": xp, "a": a})[0] = 1
        return x.tolist(), records.tolist()

    assert written(sj) == written(np)
    assert isinstance(sj.reshape(np.arange(6.0)[2:], (2, 2)), sj.Array)


def test_writeable_windows_reach_our_array():
    sj.sliding_window_view(x := sj.zeros(3), 2, writeable=True)[1, 0] = 5
    assert x.tolist() == [0, 5, 0]


@pytest.mark.parametrize(
    "write",
    [
        lambda xp, x: xp.gcd.at(x, [0], 2),
        lambda xp, x: xp.multiply.at(x, [0, 0], 2),
        lambda xp, x: x.setfield(3, int),
        lambda xp, x: x.byteswap(True),
        lambda xp, x: x.byteswap(inplace=True),
        lambda xp, x: x.put([0], ["7"]),
        lambda xp, x: xp.ma.put(x, [0], 7),
    ],
)
def test_numpy_never_writes_borrowed_memory(write):
    lent, expected = np.array([4, 6]), np.array([4, 6])
    write(sj, x := sj.asarray(lent, copy=False))
    write(np, expected)
    assert (x.tolist(), lent.tolist()) == (expected.tolist(), [4, 6])


@pytest.mark.parametrize("library", [sj, np])
def test_a_failing_callback_runs_once(library):
    calls = []

    def failing(x):
        calls.append(x)
        raise TypeError("mine")

    x = sj.ones(2)
    with pytest.raises(TypeError, match="mine"):
        library.apply_along_axis(failing, 0, x)
    with pytest.raises(TypeError, match="mine"):
        library.piecewise(x, [x > 0], [failing])
    assert len(calls) == 2


def test_assignment_converts_as_numpy_does():
    x = sj.zeros((3, 2))
    x[0], x[1, 0], x[2] = "1.5 2".split(), None, np.array([3, 4], object)
    np.testing.assert_array_equal(x, [[1.5, 2], [np.nan, 0], [3, 4]])


def test_the_shape_changes_in_place_unless_memory_is_shared():
    x = sj.arange(6)
    x.shape = (2, -1)
    assert x.tolist() == [[0, 1, 2], [3, 4, 5]]
    x.resize(2, 4)
    assert x.tolist() == [[0, 1, 2, 3], [4, 5, 0, 0]]
    one = sj.asarray(5)
    one.shape = (1,)
    assert type(one) is sj.Array and one.tolist() == [5]
    view, alias = x.view(), np.asarray(y := sj.ones(4))
    for shared in (view, x, y):
        with pytest.raises(ValueError, match="may share its memory"):
            shared.shape = (-1, 1)
    assert alias.shape == (4,)


def test_an_address_stays_valid():
    x = sj.zeros(10_000, sj.uint8)
    address, copy = x.ctypes.data, x.copy()
    x += 1
    ctypes.memset(address, 7, 1)
    assert (x[:2].tolist(), copy[:2].tolist()) == ([7, 1], [0, 0])


def test_files(tmp_path):
    x = sj.arange(6.0).reshape(2, 3)
    sj.save(tmp_path / "x.npy", x.T)
    sj.savez(tmp_path / "x.npz", first=x)
    x.tofile(tmp_path / "x.bin")
    assert sj.array_equal(sj.load(tmp_path / "x.npy"), x.T)
    assert sj.array_equal(sj.load(tmp_path / "x.npz")["first"], x)
    assert sj.array_equal(sj.fromfile(tmp_path / "x.bin"), x.ravel())
    sj.load(tmp_path / "x.npy", mmap_mode="r+")[0, 0] = 8
    assert sj.load(tmp_path / "x.npy")[0, 0] == 8


@pytest.mark.parametrize(
    "attempt",
    [
        lambda w: sj.polyfit(w, w, 1),
        lambda w: sj.emath.log(w),
        lambda w: sj.vectorize(abs)(w),
        lambda w: sj.polynomial.Polynomial([1, 2])(w),
        lambda w: sj.poly1d(w),
        lambda w: sj.ma.sum(w),
        lambda w: sj.sum(w, dtype=sj.longdouble),
        lambda w: w.byteswap(),
    ],
)
def test_gradients_and_traces_are_refused(attempt):
    with pytest.raises(TypeError, match=r"cannot carry the gradient.*\.detach\(\)"):
        attempt(sj.asarray([3.0, 4.0], requires_grad=True))
    with pytest.raises(TypeError, match="runs in NumPy, but the values of its operand depend on"):
        sj.trace_program(lambda x: attempt(x), {"x": np.ones(2)})


@pytest.mark.parametrize(
    "text",
    """sj.multiply.at(y, [0], 5.0); np.multiply.at(y, [0], 5.0); sj.maximum.at(z, [0, 0, 1], w)
    sj.add.at(n, [0, 1, 2], w); z.setfield(w, 'f8'); y.setfield(1.0, 'f8'); y.byteswap(True)
    sj.arange(w[0], 4); sj.linalg.norm(z, w[1]); sj.nditer(w); sj.ndenumerate(w)
    sj.vectorize(lambda t: t * w[0])(z); sj.vectorize(lambda t: (t, t * w[0]))(1.0)
    sj.vectorize(lambda row: row @ w, signature='(n)->()')(z); sj.fromiter(w.flat, float)
    sj.fromiter((t for t in w), float); sj.fromiter(map(sj.exp, w), sj.float32)""".replace(
        "\n    ", "; "
    ).split("; "),
)
def test_writes_callbacks_and_iterators_lose_no_gradient(text):
    w = sj.asarray([1.0, 2, 3], requires_grad=True)
    y, z, n = w * 1, sj.zeros(3), np.zeros(3)
    with pytest.raises(TypeError, match="cannot carry the gradient"):
        eval(text, {"sj": sj, "np": np, "w": w, "y": y, "z": z, "n": n})
    assert y.tolist() == [1, 2, 3] and not z.any() and not n.any()


def test_a_keyword_of_numpys_keeps_the_gradient():
    w = sj.asarray([3.0, 4.0], requires_grad=True)
    assert sj.grad(sj.sum(a=sj.asarray(w * w, order=None)), [w])[0].tolist() == [6, 8]


def test_forwarded_objects_pickle():
    for value in (sj.polyfit, sj.testing.assert_equal, sj.floating, sj.ndarray):
        assert pickle.loads(pickle.dumps(value)) is value
    assert pickle.loads(pickle.dumps(sj.polynomial.Polynomial([1, 2])))(3) == 7


@pytest.mark.parametrize(
    "start",
    [
        "os.environ['STITCHJIT_LOG'] = 'forwards'; import stitchjit as sj",
        "import stitchjit as sj; sj.configure(log='forwards')",
    ],
)
def test_the_log_shows_what_was_forwarded(start):
    output = run_python(f"""
        import os, sys
        sys.stderr = sys.stdout
        {start}
        sj.polyfit(sj.arange(3), sj.ones(3), 1).sum()
    """)
    assert output == "stitchjit forwards: numpy.polyfit(int64[3], float64[3])"
