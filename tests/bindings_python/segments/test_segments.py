"""segment_reduce, and reduceat and embedding bags, which are made of it."""

import hashlib

import numpy as np
import pytest
from support import assert_same, counting, run_python

import stitchjit as sj

FOLDS = {"sum": np.sum, "prod": np.prod, "max": np.max, "min": np.min, "mean": np.mean}
# Empty, short, on both sides of each change of method, and of several blocks.
LENGTHS = [0, 1, 0, 0, 3, 31, 32, 33, 63, 64, 65, 150, 2, 0]
OFFSETS = np.append(0, np.cumsum(LENGTHS))


def gradient(function, x, **options):
    x = x if x.requires_grad else sj.asarray(x, requires_grad=True)
    return sj.grad(function(x), x, **options)[0]


def by_slices(x, offsets, op, axis=0):
    limits = np.iinfo(x.dtype) if x.dtype.kind in "iu" else None
    low, high = (limits.min, limits.max) if limits else (-np.inf, np.inf)
    options = {"max": {"initial": low}, "min": {"initial": high}}.get(op, {})
    parts = np.split(x, offsets[1:-1], axis)
    return np.stack([FOLDS[op](part, axis, **options) for part in parts], axis)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("op", FOLDS)
@pytest.mark.parametrize(
    "dtype, before, after",
    [("float32", (), ()), ("float64", (2,), ()), ("float32", (2,), (83,)), ("int8", (), (2, 3))],
)
def test_segments_are_reduced_as_their_slices_are(op, dtype, before, after):
    x = np.random.default_rng(0).choice([-2, -1, 1, 1, 1], (*before, OFFSETS[-1], *after))
    x, axis = x.astype(dtype), len(before)
    assert_same(sj.segment_reduce(x, OFFSETS, op, axis), by_slices(x, OFFSETS, op, axis), 1)


def test_bools_complex_numbers_halves_and_nan():
    flags = np.arange(OFFSETS[-1]) % 40 == 1
    assert_same(sj.segment_reduce(flags, OFFSETS), by_slices(flags, OFFSETS, "sum"))
    assert_same(sj.segment_reduce(flags, OFFSETS, "max"), by_slices(flags, OFFSETS, "sum") > 0)
    assert sj.segment_reduce([1j, 2, 3j], [0, 2, 3]).tolist() == [2 + 1j, 3j]
    assert_same(sj.segment_reduce(np.ones(4096, "f2"), [0, 4096]), np.full(1, 4096, "f2"))
    x = np.where(flags, np.nan, 1.0)
    assert_same(sj.segment_reduce(x, OFFSETS, "min"), by_slices(x, OFFSETS, "min"))
    with pytest.raises(TypeError, match="needs real numbers"):
        sj.segment_reduce([1j], [0, 1], "max")


def test_nothing_to_reduce():
    assert sj.segment_reduce(np.zeros((0, 2)), [0, 0, 0], "prod").tolist() == [[1, 1], [1, 1]]
    assert sj.segment_reduce(np.zeros(0), [0]).shape == (0,)
    assert sj.segment_reduce(np.zeros((3, 0)), [0, 1, 3]).shape == (2, 0)


@pytest.mark.parametrize("after", [(), (3,)])
def test_a_long_float32_sum_stays_accurate(after):
    sums = sj.segment_reduce(sj.full((1_000_000, *after), 0.1, sj.float32), [0, 1_000_000])
    np.testing.assert_allclose(sums, 100_000, rtol=1e-6)


@pytest.mark.parametrize("size", [0, 6, 100_000])
@pytest.mark.parametrize(
    "bad", [[1, 2, "n"], [0, 2, 5], [0, 4, 3, "n"], [0, -(2**62), "n"], [0, 2**63 - 1, "n"]]
)
def test_bad_offsets_fail_the_result_and_its_gradient(bad, size):
    offsets = [size if x == "n" else x for x in bad]
    x = sj.asarray(np.ones(size), requires_grad=True)
    with pytest.raises(IndexError, match=r"segment_reduce: the offsets must start at 0"):
        sj.sync(sj.segment_reduce(x, offsets))
    if size:
        with pytest.raises(IndexError):
            sj.sync(gradient(lambda x: sj.segment_reduce(x, offsets).sum(), x))


@pytest.mark.parametrize("offsets", [[], [[0, 2]], [0], [0.0, 2.0]])
def test_offsets_of_the_wrong_shape_or_dtype_are_refused(offsets):
    with pytest.raises((ValueError, TypeError), match="segment_reduce"):
        sj.segment_reduce(np.ones(2), offsets)


BITS = """
import hashlib, numpy as np, stitchjit as sj
rng = np.random.default_rng(1)
offsets = np.append(0, np.cumsum(rng.integers(0, 150, 900)))
indices, data = rng.integers(0, 50, offsets[-1]), rng.normal(size=offsets[-1])
digest = hashlib.sha256(np.asarray(sj.bincount(indices, data)))
for shape in (50,), (50, 5):
    table = sj.asarray(rng.normal(size=shape), sj.float32)
    terms = table[indices] * sj.asarray(data, sj.float32).reshape(-1, *[1] * (len(shape) - 1))
    for values in terms, np.asarray(terms):
        digest.update(np.asarray(sj.segment_reduce(values, offsets)))
    fused = sj.segment_reduce(table[indices], offsets)
    assert np.array_equal(fused, sj.segment_reduce(np.asarray(table)[indices], offsets))
print(digest.hexdigest())
"""


def test_the_bits_depend_on_neither_fusion_tier_nor_threads(monkeypatch):
    found = set()
    for tiers, threads in ("fused", "1"), ("fused", "3"), ("op_by_op", "2"):
        monkeypatch.setenv("STITCHJIT_TIERS", tiers)
        monkeypatch.setenv("STITCHJIT_NUM_THREADS", threads)
        found.add(run_python(BITS))
    assert [len(x) for x in found] == [2 * hashlib.sha256().digest_size]


@pytest.mark.fused
@pytest.mark.parametrize("after", [(), (64,)])
def test_the_producer_and_the_consumers_share_one_kernel(after):
    rng = np.random.default_rng(2)
    given = rng.normal(size=(9, *after)), rng.integers(0, 9, OFFSETS[-1]), OFFSETS
    table, indices, offsets = map(sj.asarray, given)
    with counting() as rise:
        result = sj.tanh(sj.segment_reduce(sj.exp(table[indices]), offsets) * 0.01)
        sj.sync(result)
    assert (rise["kernels_launched"], rise["bytes_written"]) == (1, result.nbytes)
    assert_same(result, np.tanh(by_slices(np.exp(given[0][given[1]]), OFFSETS, "sum") / 100), 99)


@pytest.mark.fused
def test_a_table_that_is_read_many_times_is_computed_once():
    for count, kernels in (400, 2), (2, 1):
        x, indices = sj.asarray(np.zeros(9)), sj.asarray(np.arange(count) % 9)
        with counting() as rise:
            sums = sj.segment_reduce(sj.exp(x)[indices], [0, count]).tolist()
        assert (sums, rise["kernels_launched"]) == ([count], kernels)


def test_a_result_may_overwrite_the_values():
    x = sj.arange(50_000.0)
    x[...] = sj.segment_reduce(x, np.append(0, np.full(50_000, 50_000)))
    assert (float(x[0]), float(x[1:].max())) == (49_999 * 25_000, 0)


@pytest.mark.parametrize("op", FOLDS)
def test_gradients_of_the_first_and_second_order(op):
    offsets = [0, 3, 3, 5, 8, 11]
    x = sj.asarray([[2.0, 2, -1, 0, 3, 0, 0, 4, 1, 5, 3]] * 2).T
    kept = [0, 2, 3, 4]

    def ours(x):
        parts = sj.segment_reduce(x, offsets, op)[kept]
        return (parts**2 + parts).sum()

    def theirs(x):
        parts = sj.stack([getattr(sj, op)(x[offsets[i] : offsets[i + 1]], 0) for i in kept])
        return (parts**2 + parts).sum()

    def second(f):
        return gradient(lambda x: (sj.arange(11.0) @ gradient(f, x, create_graph=True)).sum(), x)

    np.testing.assert_allclose(gradient(ours, x), gradient(theirs, x), rtol=1e-12)
    np.testing.assert_allclose(second(ours), second(theirs), rtol=1e-12)


@pytest.mark.parametrize(
    "name", "add multiply maximum minimum logical_or logical_and hypot".split()
)
@pytest.mark.parametrize("dtype", ["bool", "uint8", "float32"])
def test_reduceat(name, dtype):
    x = np.random.default_rng(3).integers(0, 3, (8, 9)).astype(dtype)
    for indices in [0, 4], [2, 3, 3, 7], [5, 1, 6, 0], [7]:
        for axis in 0, -1:
            found = getattr(sj, name).reduceat(sj.asarray(x), sj.asarray(indices), axis)
            assert_same(found, getattr(np, name).reduceat(x, indices, axis))


def test_reduceat_takes_numpys_options_and_raises_its_errors():
    x = np.arange(250, 256, dtype=np.uint8)
    for dtype in "uint8", "float32", "complex64":
        assert_same(
            sj.add.reduceat(x, [0, 4], dtype=dtype), np.add.reduceat(x, [0, 4], dtype=dtype)
        )
    for dtype in "uint64", "float64":
        out = sj.zeros(2, dtype)
        assert sj.add.reduceat(x, [0, 4], out=out) is out and out.tolist() == [1006, 509]
    assert sj.add.reduceat(x, np.zeros(0, int)).shape == (0,)
    for indices in [0, 6], [-1, 2], [9, 0]:
        with pytest.raises(IndexError):
            sj.sync(sj.add.reduceat(x, indices))


@pytest.mark.parametrize(
    "indices, counts", [([1, 3, 3], [0, 1, 1, 2, 1]), ([0, 4, 1, 3], [1, 2, 2, 2, 2])]
)
def test_reduceat_has_gradients(indices, counts):
    assert gradient(lambda x: sj.add.reduceat(x, indices).sum(), sj.ones(5)).tolist() == counts


def test_embedding_bags():
    table = np.arange(-6.0, 6).reshape(6, 2)
    bag = sj.nn.embedding_bag
    assert bag([0, 1, 5], table, [0, 2, 2]).tolist() == [[-5, -4], [0, 0], [4, 5]]
    assert bag([0, 1], table, [0, 0, 2], mode="max", include_last_offset=True).tolist() == [
        [0, 0],
        [-4, -3],
    ]
    assert bag([[0, 5]], table, mode="sum", per_sample_weights=[[1, 2]]).tolist() == [[2, 5]]
    for index in -1, 6:
        with pytest.raises(IndexError, match=f"embedding_bag: index {index} is out of range"):
            sj.sync(bag([[0, index]], table))
    with pytest.raises(ValueError, match="a vector and offsets"):
        bag([0, 1], table)


def test_an_export_serves_other_sizes_and_offsets(tmp_path):
    def function(table, indices, starts):
        return sj.nn.embedding_bag(indices, table, starts) + sj.add.reduceat(table[indices], starts)

    table = np.arange(12.0).reshape(6, 2)
    example = {"table": table, "indices": np.arange(5), "starts": np.array([0, 2])}
    dynamic = {"indices": {0: "n"}, "starts": {0: "m"}}
    program = sj.trace_program(function, example, dynamic=dynamic)
    program.export(tmp_path / "bags.sjx", sizes={"n": range(20, 50), "m": range(2, 9)})
    given = {"table": table, "indices": np.arange(40) % 6, "starts": np.array([0, 1, 1, 30])}
    (found,) = sj.load_program(tmp_path / "bags.sjx").run(given)
    assert_same(found, np.asarray(function(*map(sj.asarray, given.values()))))


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
def test_empty_bags_have_a_gradient_of_zeros(mode):
    table = sj.asarray(np.ones((3, 2)), requires_grad=True)
    bags = sj.nn.embedding_bag(sj.zeros(0, int), table, sj.asarray([0, 0]), mode=mode)
    assert sj.grad(bags.sum(), [table])[0].tolist() == [[0, 0]] * 3


def test_a_product_that_underflows_keeps_its_gradient():
    x = sj.asarray([2.0**-80, 2.0**-90], sj.float32, requires_grad=True)
    assert sj.grad(sj.segment_reduce(x, [0, 2], "prod").sum(), [x])[0].tolist() == x.tolist()[::-1]
