"""Special functions against SciPy's. tests/jit/math_test.cc measures their errors in ULP."""

import numpy as np
import pytest
from scipy import special
from support import run_python

import stitchjit as sj

THEIRS = {
    "erfc": special.erfc,
    "erfinv": special.erfinv,
    "lgamma": special.gammaln,
    "digamma": special.digamma,
}
EDGES = [0.0, -0.0, 1, 2, -1, -3, 1e-30, -1e-30, 1 - 2**-8, 1e30, np.inf, np.nan]


@pytest.mark.parametrize("name", THEIRS)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 5e-7), ("float64", 2e-13)])
def test_values_and_poles(name, dtype, tolerance):
    x = np.array([*EDGES, *np.linspace(-9.03, 9, 200), *np.linspace(-1, 1, 40)], dtype)
    expected = THEIRS[name](x.astype(float)).astype(dtype)
    np.testing.assert_allclose(getattr(sj, name)(x).numpy(), expected, tolerance, strict=True)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-6), ("float64", 1e-13)])
def test_lgamma_has_three_derivatives(dtype, tolerance):
    values = np.array([-6.75, -0.25, 1e-3, 0.5, 3, 77, 1e9])
    x = sj.asarray(values, dtype, requires_grad=True)
    y = sj.lgamma(x)
    for order in range(3):
        (y,) = sj.grad(y.sum(), [x], create_graph=True)
        expected = special.polygamma(order, x.detach().numpy().astype(float))
        np.testing.assert_allclose(y.detach().numpy(), expected, tolerance)


@pytest.mark.parametrize("axis", [None, 0, -1, (0, 1), ()])
def test_logsumexp_is_right_for_infinities(axis):
    inf = np.inf
    x = np.array([[-inf, -inf, -inf], [inf, 1, -inf], [1000, 1001, -inf], [-1e9, -1e9, 0.5]])
    for part in x, x[2:], np.array([[np.nan, inf]]):
        expected = np.logaddexp.reduce(part, axis, keepdims=True)
        np.testing.assert_allclose(sj.logsumexp(part, axis, keepdims=True), expected, strict=True)
    assert sj.logsumexp(sj.zeros((2, 0)), 1).tolist() == [-inf, -inf]


@pytest.mark.parametrize("with_array_api", [False, True])
def test_scipys_functions_call_ours(with_array_api):
    run_python(
        f"""
        import os
        {with_array_api} or os.environ.pop("SCIPY_ARRAY_API")
        import numpy as np, stitchjit as sj
        from scipy import special

        x = sj.asarray([0.25, 0.5], requires_grad=True)
        for name in sj.special.__all__:
            theirs = getattr(special, name)
            slopes = (theirs(np.array([0.25, 0.5]) + 1e-7) - theirs([0.25, 0.5])) / 1e-7
            np.testing.assert_allclose(sj.grad(theirs(x).sum(), [x])[0], slopes, 1e-5)
            assert theirs(sj.arange(2)).dtype == float
        np.testing.assert_array_equal(special.erf(sj.asarray([1j])), special.erf([1j]))
        """
    )
