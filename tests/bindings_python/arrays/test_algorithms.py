"""The CPU's sorts, selections, masks and scans against NumPy, at sizes on each side of a switch."""

import numpy as np
import pytest

import stitchjit as sj

DTYPES = [
    "bool",
    "int8",
    "uint16",
    "int32",
    "uint32",
    "int64",
    "uint64",
    "float16",
    "float32",
    "float64",
]
LENGTHS = [1, 2, 4, 5, 16, 17, 128, 129, 1000, 32767, 70001]


def assert_bits(ours, expected):
    expected = np.asarray(expected)
    ours = ours.numpy()
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    assert ours.tobytes() == expected.tobytes()


def samples(dtype, shape):
    """Arrays that crowd a sort's bins in different ways, or have elements with special orders."""
    rng = np.random.default_rng(0)
    dtype, size = np.dtype(dtype), int(np.prod(shape))
    few = rng.integers(0, 3, size)
    lines = [few, np.ones(size), np.arange(size) % 999, np.arange(size)[::-1] % 999]
    if dtype.kind == "f":
        normal = rng.normal(size=size)
        special = rng.choice([0.0, -0.0, np.nan, np.inf, -np.inf, 1, -1], size)
        close = 1 + rng.integers(0, 5000, size) * np.finfo(dtype).eps
        lines += [normal, np.where(few, normal, special), np.where(few, close, -normal), special]
    elif dtype.kind != "b":
        limits = np.iinfo(dtype)
        wide = rng.integers(limits.min, limits.max, size, dtype, endpoint=True)
        ends = rng.choice(np.array([limits.min, limits.max, limits.max - 1], dtype), size)
        lines += [wide, ends, wide >> rng.integers(0, limits.bits, size).astype(dtype)]
    return [line.astype(dtype).reshape(shape) for line in lines]


def descending_order(x, axis=-1):
    return x.shape[axis] - 1 - np.flip(np.argsort(np.flip(x, axis), axis, stable=True), axis)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sorts_and_selections(dtype):
    for length in LENGTHS:
        for x in samples(dtype, length):
            ours, up, down = sj.array(x), np.argsort(x, stable=True), descending_order(x)
            assert_bits(sj.argsort(ours), up)
            assert_bits(sj.sort(ours), x[up])
            assert_bits(sj.argsort(ours, descending=True), down)
            assert_bits(sj.sort(ours, descending=True), x[down])
            ranks = [-1, length // 2, 0, length // 3, 0]
            assert_bits(sj.order_statistics(ours, ranks), x[up][ranks])
            assert_bits(sj.topk(ours, min(length, 7)).indices, down[:7])
            assert_bits(sj.topk(ours, length // 2, largest=False).values, x[up[: length // 2]])


@pytest.mark.parametrize("shape", [(3, 4, 5), (300, 150), (2, 40000), (9, 33000), (0, 3), (3, 0)])
def test_sorts_along_each_axis(shape):
    for x in samples("float32", shape)[-3:-1]:
        for axis in range(x.ndim):
            order = np.argsort(x, axis, stable=True)
            assert_bits(sj.argsort(sj.array(x), axis), order)
            ascending = np.take_along_axis(x, order, axis)
            assert_bits(sj.sort(sj.array(x), axis), ascending)
            ranks = np.array([[-1], [1]])[: shape[axis]]
            assert_bits(sj.order_statistics(sj.array(x), ranks, axis), ascending.take(ranks, axis))


def test_a_rank_must_be_in_range():
    with pytest.raises(IndexError, match="-4 is out of range"):
        sj.order_statistics(sj.zeros(3), [0, -4]).numpy()


@pytest.mark.parametrize("length", [1, 2, 7, 100, 50000, 50001])
def test_medians_and_quantiles(length):
    x = np.random.default_rng(0).normal(size=(3, length))
    x[1, length // 2] = np.nan
    q = np.linspace(0, 1, 41)[:, None] if length < 1000 else [[0, 0.1], [0.5, 1]]
    for axis in (0, 1, None):
        np.testing.assert_array_equal(sj.median(sj.array(x), axis).numpy(), np.median(x, axis))
        ours = sj.quantile(sj.array(x), q, axis).numpy()
        np.testing.assert_allclose(ours, np.quantile(x, q, axis), 1e-14)


@pytest.mark.parametrize("dtype", DTYPES)
def test_sets(dtype):
    for length in (0, 1, 100, 40000):
        for x in samples(dtype, length):
            # Asking for positions avoids NumPy's vector sort, which is faulty for float16.
            np.testing.assert_array_equal(sj.unique(sj.array(x)).numpy(), np.unique(x, True)[0])
            every = sj.unique(sj.array(x), True, True, True)
            for ours, expected in zip(every, np.unique(x, True, True, True), strict=True):
                np.testing.assert_array_equal(ours.numpy(), expected)
            assert_bits(sj.isin(sj.array(x), sj.array(x[:9])), (x[:, None] == x[:9]).any(1))


@pytest.mark.parametrize("dtype", DTYPES[3:])
def test_positions_of_extremes(dtype):
    for shape in [(1,), (31,), (33,), (513,), (400_001,), (7, 9), (300, 1000)]:
        for x in samples(dtype, shape):
            for axis in (None, 0, -1):
                assert_bits(sj.array(x).argmax(axis), x.argmax(axis))
                assert_bits(sj.array(x).argmin(axis, keepdims=True), x.argmin(axis, keepdims=True))


@pytest.mark.parametrize(("size", "bins"), [(1, 1), (9, 1000), (100, 7), (200_001, 999)])
def test_counts_of_integers(size, bins):
    rng = np.random.default_rng(0)
    x, weights = rng.integers(bins, size=size), rng.normal(size=size)
    for dtype in ("int64", "uint16", "bool"):
        assert_bits(
            sj.bincount(sj.array(x, dtype), minlength=9), np.bincount(x.astype(dtype), minlength=9)
        )
    if x.size >= 65_536:  # It is summed in parts, so use weights that are exact in any order.
        weights = (weights * 2**20).round() / 2**20
    assert_bits(sj.bincount(sj.array(x), weights), np.bincount(x, weights))
    x[-1] = -2
    with pytest.raises(ValueError, match="at least 0.*but got -2"):
        sj.bincount(sj.array(x))


@pytest.mark.parametrize("size", [10, 100_000])
def test_a_bad_index_leaves_its_target_whole(size):
    x, indices = sj.zeros(size), np.arange(-size, 0)
    x[sj.array(indices)] = sj.arange(size)
    for bad in (size, -size - 1):
        indices[3] = bad
        with pytest.raises(IndexError, match=str(bad)):
            x[sj.array(indices)] = 7
    assert_bits(x, np.arange(size, dtype=float))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_a_small_draw_begins_a_large_one(dtype):
    draws = [sj.random.Generator.random, sj.random.Generator.standard_exponential]
    draws += [sj.random.Generator.standard_normal] * (dtype == "float32")
    for draw in draws:
        few, many = sj.random.default_rng(2**40 + 5), sj.random.default_rng(2**40 + 5)
        few.state = many.state = few.state[0], 2**32 - 50
        assert_bits(draw(few, 101, dtype), draw(many, 5000, dtype).numpy()[:101])


@pytest.mark.parametrize(
    "given",
    [
        1.5, True, -3, [True, False], [True, 2], [1, 2.5, True], [2**63, 1], [2**63, 1.0], [[]],
        ((1, 2), [3, 4]), [[1.0], [np.float32(2)]], [1.0, 2j], [-0.0, np.inf], [1, np.array(2)],
        np.arange(6).reshape(2, 3).T, np.arange(3, dtype=">f8"), np.zeros((0, 2), "u2"),
        np.array(2j), *(np.ones((2, 2), dtype) for dtype in "?bBhHiIlLqQefdFD"),
    ],
    ids=repr,
)  # fmt: skip
def test_plain_objects_convert_as_in_numpy(given):
    expected = np.array(given)
    assert_bits(sj.array(given), expected.astype(expected.dtype.newbyteorder("=")))


def masks(size):
    rng, places = np.random.default_rng(0), np.arange(size)
    dense, sparse = rng.random(size) < 0.5, rng.random(size) < 0.002
    return [
        dense,
        sparse,
        ~sparse,
        places // 150 % 2 == 1,
        places < 0,
        places >= 0,
        places == size - 1,
    ]


@pytest.mark.parametrize("size", [0, 1, 63, 64, 65, 2048, 2049, 300_000])
def test_masks(size):
    for mask in masks(size):
        ours = sj.array(mask)
        assert_bits(sj.nonzero(ours)[0], np.flatnonzero(mask))
        assert_bits(sj.flatnonzero(ours[::-2]), np.flatnonzero(mask[::-2]))
        for name in ("any", "all", "sum"):
            assert_bits(getattr(ours, name)(), getattr(mask, name)())
            assert_bits(
                getattr(ours[3:], name)(keepdims=True), getattr(mask[3:], name)(keepdims=True)
            )
        for dtype in ("uint8", "float16", "int32", "float64", "complex64"):
            x = (np.arange(size) % 199).astype(dtype)
            target = sj.array(x)
            before = target.copy()
            assert_bits(target[ours], x[mask])
            target[ours] = target[ours][::-1]
            assert_bits(before, x)
            x[mask] = x[mask][::-1]
            assert_bits(target, x)
            target[ours] += 1
            x[mask] += 1
            assert_bits(target, x)


def test_masks_of_views_and_rows():
    x = np.arange(6000.0).reshape(60, 100)
    ours, mask = sj.array(x), x % 7 < 3
    for a, m in ((x, mask), (ours, sj.array(mask))):
        a.T[m.T] = a[m]
        a[m[:, 0]] = a[m[:, 0]] * 2
        a[10:][m[:50]] -= a[:50][m[:50]]
        a.reshape(6, -1)[m.reshape(6, -1)] *= 3
    assert_bits(ours, x)
    with pytest.raises(ValueError, match="broadcast"):
        ours[sj.array(mask)] = sj.zeros(2)


def test_masks_with_no_memory():
    x = sj.arange(3.0)
    assert x[x.sum() > 0].tolist() == [[0, 1, 2]]
    assert x.sum()[x.sum() > 0].tolist() == [3]
    assert x[sj.broadcast_to(x.sum() > 0, 3)].tolist() == [0, 1, 2]
    assert sj.flatnonzero(sj.ones(100_000, bool)).tolist() == list(range(100_000))


def test_any_looks_past_its_first_search():
    mask = np.zeros(5 << 20, bool)
    mask[-1] = True
    assert sj.array(mask).any()
    assert not sj.array(~mask).all()
    assert sj.array(mask).sum() == 1


def test_a_mask_that_failed_raises():
    mask = sj.take(sj.array([True, False]), sj.array([0, 5]))
    for use in (lambda: sj.zeros(2)[mask], lambda: bool(mask.any()), lambda: int(mask.sum())):
        with pytest.raises(IndexError):
            use()


def test_finished_operands_need_no_kernel():
    x, mask = sj.array(np.arange(50000.0)), sj.array(np.arange(50000) % 3 == 0)
    before = sj.stats()["kernels_compiled"]
    sj.sync(x[mask], sj.sort(x), x.argsort(), x.argmax(), x.cumsum(), mask.any(), sj.isin(x, x))
    assert sj.stats()["kernels_compiled"] == before


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "function",
    [
        sj.sort,
        sj.cumsum,
        sj.median,
        lambda x: sj.cumprod(1 + x / 100),
        lambda x: sj.order_statistics(x, [5, -2]),
        lambda x: x[x > 0],
    ],
)
def test_compositions_give_the_same_bits(function, dtype):
    """An operand that needs a gradient takes the composition."""
    x = np.round(np.random.default_rng(0).normal(size=70001), 2).astype(dtype)
    x[0] = -0.0
    assert_bits(function(sj.array(x)), function(sj.array(x, requires_grad=True)).detach().numpy())


def test_gradients():
    x = sj.array([3.0, -1.0, 2.0, 5.0], requires_grad=True)
    y = x * 1
    y[x > 2] = x[x < 3] * sj.array([10.0, 100.0])
    assert sj.grad(y.sum() + 1000 * sj.median(x), x)[0].tolist() == [500, 11, 601, 0]


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_integer_scans_wrap(dtype):
    x = samples(dtype, (3, 20000))[-1] | 1
    assert_bits(sj.array(x).cumsum(1, dtype), x.cumsum(1, dtype))
    assert_bits(sj.array(x).cumprod(1, dtype), x.cumprod(1, dtype))


@pytest.mark.parametrize("dtype", [*DTYPES[1:7], "uint8", "int16"])
def test_integer_division(dtype):
    """Vectors divide as floats, up to a limit. The multiples of a divisor are the hard cases."""
    limits = np.iinfo(dtype)
    near = [s * (2**p + d) for p in range(65) for d in (-1, 0, 1) for s in (1, -1)]
    edges = np.array([n for n in near if limits.min <= n <= limits.max], dtype)
    y = np.broadcast_to(edges[:, None], (len(edges),) * 2)
    with np.errstate(all="ignore"):
        multiples = edges // y * y
        for x in (y.T, multiples, multiples - 1):
            assert_bits(sj.array(x) // sj.array(y), x // y)
            assert_bits(sj.array(x) % sj.array(edges)[:, None], x % y)
    assert_bits(sj.array(edges).astype("float64"), edges.astype("float64"))
