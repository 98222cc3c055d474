"""The defaults and options of linalg that decide which part of a matrix counts."""

import numpy as np
import pytest

import stitchjit as sj


@pytest.mark.parametrize("requires_grad", [False, True])
def test_least_squares_of_float32_keep_small_singular_values(requires_grad):
    t = np.linspace(2000, 2020, 1000, dtype="float32")
    a = sj.asarray(np.c_[t, np.ones_like(t)], requires_grad=requires_grad)
    x, _, rank, _ = sj.linalg.lstsq(a, 2 * t - 3000)
    assert rank == 2 and x.dtype == sj.float32
    np.testing.assert_allclose(x, [2, -3000], rtol=1e-4)


@pytest.mark.parametrize("requires_grad", [False, True])
def test_least_squares_of_float32_still_find_a_low_rank(requires_grad):
    a, b = np.arange(15, dtype="float32").reshape(5, 3), np.arange(5, dtype="float32") ** 2
    x, _, rank, _ = sj.linalg.lstsq(sj.asarray(a, requires_grad=requires_grad), b)
    assert rank == 2
    np.testing.assert_allclose(x, np.linalg.lstsq(a, b)[0], rtol=1e-4)


def test_a_hermitian_matrix_has_a_real_diagonal():
    a = np.array([[2 + 5j, 9], [1 - 1j, -3j]])
    for name, options in ("svd", {"compute_uv": False}), ("pinv", {}), ("matrix_rank", {"tol": 1}):
        ours, theirs = (getattr(x.linalg, name)(a, hermitian=True, **options) for x in (sj, np))
        np.testing.assert_allclose(ours, theirs, atol=1e-14)
