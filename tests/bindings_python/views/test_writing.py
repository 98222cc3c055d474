"""``out=``, ``where=``, the methods of ufuncs and the functions that write in place."""

import inspect
import pickle

import numpy as np
import pytest
from support import assert_same, run_python

import stitchjit as sj

GIVEN = {
    "a": np.array([[1.0, -2.0, 3.5], [4.0, 0.5, -6.0]]),
    "v": np.array([2.0, 0.0, -1.0]),
    "n": np.array([[1, 2, 3], [100, 120, -7]], np.int8),
    "m": np.array([True, False, True]),
    "i": np.array([0, 2, 0, -1]),
    "holes": np.array([[np.nan, 1, np.inf], [2, -np.inf, 3]]),
}
TARGETS = {
    "o": np.arange(6.0).reshape(2, 3),
    "o32": np.arange(6, dtype=np.float32).reshape(2, 3),
    "k": np.arange(6).reshape(2, 3),
    "row": np.array([7.0, 8.0, 9.0]),
    "krow": np.array([7, 8, 9]),
    "brow": np.array([True, True, False]),
    "one": np.array(5.0),
    "sq": np.arange(9.0).reshape(3, 3),
    "tall": np.zeros((7, 2)),
    "cube": np.zeros((2, 2, 2), np.int32),
    "gaps": GIVEN["holes"],
}
REDUCTIONS = "sum prod mean var std max min nansum nanmean nanvar nanstd nanmax nanmin median ptp"
CALLS = [
    "xp.add(a, v, o)",
    "xp.add(a, v, out=(o32,))",
    "xp.add(v, 1, out=o)",
    "xp.add(a, v, out=None)",
    "xp.add(o, o[::-1], out=o)",
    "xp.add(n, n, out=k)",
    "xp.add(n, n, out=k, dtype='int64')",
    "xp.add(n, 1, dtype='float32')",
    "xp.add(a, v, out=k, casting='unsafe')",
    "xp.add(a, v, dtype='int32', casting='unsafe')",
    "xp.add(a, 1j, out=o, casting='unsafe')",
    "xp.add(a, v, out=k)",
    "xp.add(a, v, out=o32, casting='safe')",
    "xp.add(a, n, casting='no')",
    "xp.add(a, v, dtype='int64')",
    "xp.add(n, 0.5, dtype='int64')",
    "xp.add(a, v, out=row)",
    "xp.add(a, v, out=(o, o))",
    "xp.add(a, v, o, out=o)",
    "xp.add(a, v, out=[0])",
    "xp.add(a, v, out=o, where=n)",
    "xp.add(v, v, out=row, where=a > 0)",
    "xp.add(1, 2, out=one)",
    "xp.divide(a, v, out=o, where=v != 0)",
    "xp.divide(n, 2, out=o32, where=[1, 0, 1])",
    "xp.negative(a, o, where=False)",
    "xp.sqrt(xp.abs(n), dtype='float64')",
    "xp.square(m, out=krow)",
    "xp.less(v, 1, out=row)",
    "xp.less(v, 1, out=brow, dtype=bool)",
    "xp.matmul(sq, sq, out=sq)",
    "xp.matmul(n, n.T, dtype='int64')",
    "xp.vecdot(sq, v, out=row)",
    "xp.dot(a, sq, o)",
    "xp.outer(v, v, sq)",
    "xp.einsum('ij,j->ij', a, v, out=o)",
    "xp.einsum('ij,ij->j', n, n, out=krow)",
    "xp.einsum('ij,j->ij', a, v, out=o32)",
    *(f"xp.{name}(a, 0, out=row)" for name in REDUCTIONS.split()),
    *(f"xp.{name}(n, out=one)" for name in "sum prod mean max var".split()),
    *(f"a.{name}(0, None, row)" for name in "sum prod mean var std".split()),
    *(f"a.{name}(0, krow)" for name in "max min argmax argmin".split()),
    *(f"xp.{name}(a > 0, 0, brow, where=m)" for name in ("all", "any")),
    "xp.sum(a, 0, None, krow)",
    "xp.sum(a, 0, out=o)",
    "xp.sum(a, 1, where=i > 0)",
    "xp.max(a, where=m)",
    "xp.argmax(a, 0, row)",
    "a.sum(1, None, None, True, 10, m)",
    "a.max(1, initial=2, where=m)",
    "xp.quantile(a, 0.5, 0, row)",
    "xp.percentile(a, [0, 50], axis=0, out=o)",
    "xp.cumsum(o, 1, out=o)",
    "n.cumprod(0, None, k)",
    "xp.cumulative_sum(n, axis=0, out=o)",
    "xp.trace(sq, out=one)",
    "xp.clip(o, 1, 4, o)",
    "a.clip(0, out=o, where=m)",
    "xp.clip(a, 0, 1, out=k)",
    "xp.clip(n, 0, 9, dtype='float32')",
    "a.round(0, o)",
    "xp.take(a, [0, 5, 2], None, row)",
    "a.take([9, 1, -9], 1, o, 'clip')",
    "xp.concatenate([a, v[None]], 0, sq)",
    "xp.concatenate([a, a], dtype='float32')",
    "xp.concatenate([a], out=k)",
    "xp.stack([v, m], out=o)",
    "xp.vstack([a, v], dtype='int64', casting='unsafe')",
    "a.astype('int64', casting='safe')",
    "xp.nan_to_num(gaps, False, 7, 8, 9)",
    "xp.nan_to_num(gaps)",
    "xp.copyto(o, v)",
    "xp.copyto(o, a[None], where=m)",
    "xp.copyto(o32, 2)",
    "xp.copyto(k, a)",
    "xp.copyto(k, 0.5)",
    "xp.copyto(k, a, 'unsafe')",
    "xp.put(o, i, v)",
    "xp.put(k, [[1], [-2]], 2.5)",
    "xp.put(o, [7, -8], v, 'wrap')",
    "xp.put(o, [], [])",
    "xp.put(row, 1, 0)",
    "xp.put(o, [6], 1)",
    "o.put([7, -8], [1, 2], mode='clip')",
    "xp.put_along_axis(o, xp.argmax(a, 1, keepdims=True), 9, 1)",
    "xp.put_along_axis(o, i[None, :1], v, 0)",
    "xp.putmask(o, a > 0, a)",
    "xp.putmask(o, a > 0, [10, 20, 30, 40])",
    "xp.putmask(k, a > 0, a)",
    "xp.putmask(o, m, 1)",
    "xp.place(o, a > 0, v)",
    "xp.place(o, a > 0, [])",
    "xp.fill_diagonal(sq, v)",
    "xp.fill_diagonal(o, 9)",
    "xp.fill_diagonal(tall, [1, 2, 3])",
    "xp.fill_diagonal(tall, [1, 2, 3], True)",
    "xp.fill_diagonal(cube, 2.5)",
    "xp.fill_diagonal(row, 1)",
    "gaps.sort(0)",
    "o.fill(3)",
    "o.fill([1, 2, 3])",
    "xp.add.at(row, i, 1)",
    "xp.add.at(krow, i, 1.5)",
    "xp.add.at(o, [1, 1], v)",
    "xp.add.at(o, (xp.asarray([0, 0, 1]), [2, 2, 0]), v)",
    "xp.subtract.at(o, (slice(None), i), 2)",
    "xp.add.at(row, m, [1, 2])",
    "xp.add.at(krow, 1, 5)",
    "xp.maximum.at(row, i, [10, 1, 20, 30])",
    "xp.negative.at(row, i)",
    "xp.add.reduce(n, 1, keepdims=True)",
    "xp.maximum.reduce(a, out=row, initial=2)",
    "xp.logical_or.reduce(a > 3)",
    "xp.subtract.reduce(a, out=row)",
    "xp.bitwise_xor.reduce(n, None)",
    "xp.multiply.accumulate(n, 1)",
    "xp.maximum.accumulate(a, 1, out=o)",
    "xp.add.reduceat(v, [0, 2])",
    "xp.multiply.outer(v, v, out=sq)",
    "xp.less.outer(a, v)",
]


def outcome(text, xp, given, target):
    """The result or the error, the targets afterwards, and which of them was returned."""
    names = {name: given(x) for name, x in GIVEN.items()}
    targets = {name: target(x) for name, x in TARGETS.items()}
    try:
        result = eval(text, {"xp": xp, **names, **targets})
    except (TypeError, ValueError, IndexError) as error:
        result = next(
            kind for kind in (TypeError, ValueError, IndexError) if isinstance(error, kind)
        )
    return result, targets, [name for name, x in targets.items() if x is result]


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize(
    ("xp", "given", "target"),
    [
        (sj, sj.array, sj.array),
        (sj, sj.array, np.array),
        (np, sj.array, sj.array),
        (np, np.array, sj.array),
        (np, sj.array, np.array),
    ],
    ids=["ours", "into_numpys", "numpys_function", "from_numpys", "numpys_into_numpys"],
)
@pytest.mark.parametrize("text", CALLS)
def test_does_as_numpy_does(text, xp, given, target):
    if given is np.array and not text.startswith("xp."):
        given = sj.array  # A method of NumPy's array takes no other kind of out.
    want, want_targets, want_returned = outcome(text, np, np.array, np.array)
    got, got_targets, got_returned = outcome(text, xp, given, target)
    if want is None or isinstance(want, type):
        assert got is want
    else:
        assert not isinstance(got, type)
        assert_same(sj.asarray(got), want, ulps=4)
    assert got_returned == want_returned
    for name, x in got_targets.items():
        assert_same(sj.asarray(x), want_targets[name], ulps=4)


def test_has_out_and_where_wherever_numpy_has():
    lacking = []
    for ours, theirs in (
        (sj, np),
        (sj.Array, np.ndarray),
        (sj.random.Generator, np.random.Generator),
    ):
        for name in set(dir(ours)) & set(dir(theirs)):
            try:
                have, need = (
                    inspect.signature(getattr(x, name)).parameters for x in (ours, theirs)
                )
            except (TypeError, ValueError):
                continue
            lacking += [
                (name, p) for p in ("out", "where", "initial") if p in need and p not in have
            ]
    assert lacking == []


def test_an_operator_writes_into_numpys_array():
    a = alias = np.ones(3)
    a += sj.arange(3.0)
    assert a is alias and a.tolist() == [1, 2, 3]


def test_gradients_pass_through_writes():
    w = sj.asarray([4.0, 0.0, 9.0], requires_grad=True)
    roots, totals, matrix = sj.ones(3), sj.zeros(2), sj.zeros((3, 3))
    sj.sqrt(w, out=roots, where=w > 0)
    np.add.at(totals, [0, 0, 1], w)
    np.fill_diagonal(matrix, w)
    for loss, expected in (
        (roots, [1 / 4, 0, 1 / 6]),
        (totals * totals, [8, 8, 18]),
        (matrix, [1] * 3),
    ):
        assert_same(sj.grad(loss.sum(), [w])[0], np.array(expected, float), ulps=1)


def test_a_traced_function_may_write():
    def function(x):
        y = sj.zeros((3, 3))
        sj.fill_diagonal(y, x)
        np.multiply(y, 2, out=y, where=y > 1)
        return y.sum(0, where=y < 6, initial=1)

    program = sj.trace_program(function, {"x": np.zeros(3)})
    assert program.run({"x": np.array([1.0, 2.0, 3.0])})[0].tolist() == [2, 5, 1]


def test_fill_diagonal_allocates_for_the_diagonal_alone():
    printed = run_python(
        """
        import numpy as np, stitchjit as sj
        a = sj.asarray(np.zeros((1000, 1000)))
        for value in range(3):
            sj.fill_diagonal(a, value)
            sj.sync(a)
        print(sj.stats()["bytes_peak"] < 1.1 * a.nbytes, a.sum())
        """
    )
    assert printed == "True 2000.0"


def test_partition():
    x = sj.asarray([5, 1, 4, 2, 3])
    x.partition(2)
    assert x[2] == 3 and x[:2].max() < 3 < x[3:].min()
    with pytest.raises(ValueError, match="kth is 5"):
        x.partition(5)


@pytest.mark.parametrize("make", [sj.array, np.array, list, lambda x: np.array(x, object)])
def test_shuffle_changes_what_it_is_given(make):
    x = make(range(20))
    sj.random.default_rng(3).shuffle(x)
    assert list(map(int, x)) == sj.random.default_rng(3).permutation(20).tolist() != [*range(20)]


@pytest.mark.parametrize("make", [sj.array, np.array])
def test_generators_write_into_out(make):
    for name in ("random", "standard_normal"):
        out = make(np.zeros((2, 3)))
        assert getattr(sj.random.default_rng(1), name)(out=out) is out
        assert out.tolist() == getattr(sj.random.default_rng(1), name)((2, 3)).tolist()
    with pytest.raises(TypeError, match="cannot cast float64 to float32"):
        sj.random.random(out=make(np.zeros(2, np.float32)))
    x = make([range(20)] * 2)
    assert sj.random.default_rng(1).permuted(x, axis=1, out=x) is x
    assert x[0].tolist() != x[1].tolist() and sj.sort(x).tolist() == [[*range(20)]] * 2


def test_functions_look_like_functions():
    class Holder:
        activation = sj.tanh

    assert Holder().activation(0.0) == 0
    for function in (sj.tanh, sj.add, sj.sum, sj.median):
        assert inspect.isroutine(function) and "out" in inspect.signature(function).parameters
        assert getattr(sj, function.__name__) is function and function.__doc__.startswith("The ")
    assert pickle.loads(pickle.dumps(sj.add.reduce))([1, 2]) == 3
    assert sj.amax is sj.max and sj.concatenate is sj.concat
