"""Sizes at which kernels tile transposes, run across narrow rows, and reduce in blocks.

The elements are small integers, so every sum is exact in any order.
"""

import itertools

import numpy as np
import pytest
from support import counting

import stitchjit as sj


def noise(shape, dtype="float32"):
    return np.random.default_rng(0).integers(8, size=shape).astype(dtype)


def assert_agrees(formula, *inputs, launches=None):
    arrays = [sj.asarray(x) for x in inputs]
    with counting() as rise:
        actual = formula(sj, *arrays).numpy()
    np.testing.assert_array_equal(actual, formula(np, *inputs), strict=True)
    assert launches is None or rise["kernels_launched"] <= launches


@pytest.mark.parametrize("dtype", ["bool", "uint8", "float16", "float32", "float64"])
@pytest.mark.parametrize("shape", [(601, 77), (16, 2101), (2101, 17), (5, 131, 67)])
@pytest.mark.fused
def test_transposes(shape, dtype):
    x = noise(shape, dtype)
    assert_agrees(lambda xp, a, b: a.mT * b, x, x.mT[::-1].copy(), launches=1)
    assert_agrees(lambda xp, a: a.mT == xp.max(a.mT, axis=-1, keepdims=True), x)
    assert_agrees(lambda xp, a, b: xp.max(a.mT * b, axis=-2), x, x.mT[::-1].copy(), launches=2)
    assert_agrees(lambda xp, a: a[..., 1:, 1:].mT * a[..., :-1, :-1].mT, x, launches=1)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
@pytest.mark.parametrize("shape", [(37, 41, 43), (3, 130, 140), (130, 140, 3), (130, 2, 140)])
def test_every_order_of_axes(shape, order):
    assert_agrees(lambda xp, a: xp.permute_dims(a, order) + 1, noise(shape), launches=1)


@pytest.mark.parametrize("axes", [(0,), (1,), (2,), (0, 1), (1, 2), (0, 2), (0, 1, 2)])
@pytest.mark.parametrize("shape", [(5, 301, 270), (300, 301, 3), (3, 2, 70001), (70001, 2, 5)])
def test_reductions_over_any_axes(shape, axes):
    x, row = noise(shape), noise(shape[-1:])
    assert_agrees(lambda xp, a, b: xp.sum(a + b, axis=axes), x, row, launches=4)
    assert_agrees(lambda xp, a: a - xp.max(a, axis=axes, keepdims=True), x, launches=5)


@pytest.mark.parametrize("columns", [2, 3, 4, 5])
@pytest.mark.fused
def test_many_narrow_rows(columns):
    points = noise((100_003, columns))
    assert_agrees(lambda xp, p: p * xp.sum(p * p, axis=1, keepdims=True), points, launches=1)
    assert_agrees(lambda xp, p: xp.argmax(p, axis=1), points, launches=1)
