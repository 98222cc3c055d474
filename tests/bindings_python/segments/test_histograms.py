"""Histograms, digitize and bincount give NumPy's results."""

import numpy as np
import pytest
from support import assert_same, check

import stitchjit as sj

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
SIZES = [0, 50, 70_001]  # The largest is scaled, and summed in parts.


def samples(size, dtype="float64", seed=0):
    """Many of them are on the edges of bins, or next to one."""
    x = np.random.default_rng(seed).integers(0, 121, size).astype(dtype)
    if x.dtype.kind != "f":
        return x
    x /= 10
    return np.nextafter(x, x + np.random.default_rng(1).integers(-1, 2, size).astype(dtype))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("dtype", ["float64", "float32", "uint8"])
def test_histogram(size, dtype):
    x = samples(size, dtype)
    for bins in 30, "sturges", np.arange(1, 9), np.array([-np.inf, 0.3, 0.3, 2, 7, 7]):
        check("histogram", x, bins, reference=np)
    check("histogram_bin_edges", x, "auto", (1, 5), reference=np)
    for weights in np.arange(size) % 3, np.arange(size, dtype="f4") % 5:
        check("histogram", x, 40, (2, 6), weights=weights, reference=np)
    check("histogram", x, 7, density=True, reference=np, ulps=4)


@pytest.mark.parametrize("size", [4, 5000])
def test_histograms_of_awkward_numbers(size):
    def repeated(*values):
        return np.resize(values, size)

    check("histogram", repeated(np.nan, np.inf, -np.inf, 1), 4, (0, 1), reference=np)
    check("histogram", repeated(3.0).reshape(2, -1), 3, reference=np)
    check("histogram", repeated(1, 1 + 2e-16, 1 + 4e-16, 1 + 9e-16), 4, reference=np)
    check("histogram", 2**60 + repeated(0, 1, 2, 3), 2**60 + np.arange(3), reference=np)
    check("histogram", repeated(True, False, True), 2, reference=np)
    check("histogram", repeated(0.5, 1, 2).astype("f2"), 3, reference=np)
    check("histogram", repeated(1.0, 2), 2, weights=repeated(1j, 2), reference=np)


@pytest.mark.parametrize(
    "arguments, error, message",
    [
        (([1, np.nan],), ValueError, "autodetected range of .nan, nan. is not finite"),
        (([1], 3, (0, np.inf)), ValueError, "supplied range"),
        (([1], 3, (2, 1)), ValueError, "max must be larger than min"),
        (([1], 0), ValueError, "must be positive"),
        (([1], 2.5), TypeError, "must be an integer"),
        (([1], [2, 1]), ValueError, "increase monotonically"),
        (([1], "best"), ValueError, "not a valid estimator"),
        (([1, 1 + 2e-16], 10), ValueError, "Too many bins"),
        (([1], 3, None, False, [1, 2]), ValueError, "same shape"),
    ],
)
def test_bad_histograms(arguments, error, message):
    with pytest.raises(error, match=message):
        sj.histogram(*arguments)


@pytest.mark.parametrize("size", SIZES)
def test_histograms_of_points(size):
    x, y, z = samples(size), samples(size, "int32", 2), samples(size, "float32", 3)
    for bins in 12, (3, 5), np.linspace(0, 12, 7), [4, np.array([0, 5, 80])]:
        check("histogram2d", x, y, bins, reference=np)
    check("histogram2d", z, z[::-1], 6, [(1, 4), (0, 6)], weights=y, reference=np)
    check("histogramdd", [x, y, z], (2, 3, 4), [None, (0, 60), None], True, reference=np, ulps=8)
    check("histogramdd", np.stack([z, z * 2], 1), reference=np)
    check("histogramdd", x, 3, reference=np)
    with pytest.raises(ValueError, match="an item for each of 2 axes"):
        sj.histogramdd([x, y], (2, 3, 4))


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("right", [False, True])
def test_digitize(size, right):
    x = np.append(samples(size), [np.nan, np.inf, -np.inf])
    for bins in np.arange(3, 90) / 10, np.array([1, 2, 2, 9]), np.array([5.0]), np.zeros(0):
        for edges in bins, bins[::-1]:
            check("digitize", x, edges, right, reference=np)
    assert sj.digitize(2, [1, 2], right) == 2 - right
    with pytest.raises(ValueError, match="monotonically"):
        sj.digitize(x, [1, 3, 2])


@pytest.mark.parametrize("size", [50, 200_003])
def test_bincount_with_weights(size):
    check("bincount", samples(size, "int16"), np.arange(size, dtype="f4") % 7, 130, reference=np)


def test_weights_and_edges_have_gradients():
    bins, scale = np.arange(70_001) % 3, sj.asarray([1.0, 10, 100])
    for count in sj.bincount, lambda x, weights: sj.histogram(x, 3, weights=weights)[0]:
        weights = sj.asarray(np.ones(len(bins)), requires_grad=True)
        assert_same(sj.grad(count(bins, weights) @ scale, weights)[0], 10.0**bins)
    x = sj.asarray([3.0, 0, 8], requires_grad=True)
    assert sj.grad(sj.histogram(x, 4)[1][1], x)[0].tolist() == [0, 0.75, 0.25]


def test_a_histogram_with_a_range_can_be_traced():
    program = sj.trace_program(lambda x: sj.histogram(x, 6, (0, 12))[0], {"x": samples(5000)})
    x = samples(5000, seed=4)
    assert_same(program.run({"x": x})[0], np.histogram(x, 6, (0, 12))[0])
