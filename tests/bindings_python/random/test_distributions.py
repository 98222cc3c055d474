"""Seeded draws against SciPy's distributions, and their gradients against its quantiles."""

import os

import numpy as np
import pytest
from scipy import special, stats

import stitchjit as sj

COUNT = 20_000 * int(os.environ.get("STITCHJIT_TEST_EFFORT", 1))
LEAST_P = 1e-4

# SciPy's distribution for the same parameters, and some of those.
CONTINUOUS = {
    "uniform": (lambda a, b: stats.uniform(a, b - a), [(-1, 3)]),
    "normal": (stats.norm, [(2, 3)]),
    "lognormal": (lambda m, s: stats.lognorm(s, 0, np.exp(m)), [(1, 0.5), (-3, 40)]),
    "exponential": (lambda s: stats.expon(0, s), [(2.5,)]),
    "laplace": (stats.laplace, [(1, 2)]),
    "logistic": (stats.logistic, [(1, 2)]),
    "gumbel": (stats.gumbel_r, [(1, 2)]),
    "standard_cauchy": (stats.cauchy, [()]),
    "rayleigh": (lambda s: stats.rayleigh(0, s), [(3,)]),
    "weibull": (stats.weibull_min, [(1.5,), (0.05,), (900,)]),
    "pareto": (stats.lomax, [(3,), (0.1,), (1e20,)]),
    "power": (stats.powerlaw, [(3,), (0.05,)]),
    "triangular": (
        lambda a, c, b: stats.triang((c - a) / (b - a), a, b - a),
        [(-1, 0.5, 4), (0, 0, 1), (0, 1, 1)],
    ),
    "wald": (lambda m, s: stats.invgauss(m / s, 0, s), [(2, 3), (1e6, 1e-6), (1, 1e4)]),
    "gamma": (
        lambda a, s: stats.gamma(a, 0, s),
        [(2.5, 3), (0.03, 1), (0.999, 1), (1, 1), (40, 1), (1e6, 1)],
    ),
    "beta": (stats.beta, [(2, 3), (0.5, 0.5), (0.03, 2), (0.09, 0.4), (1e7, 3)]),
    "chisquare": (stats.chi2, [(3,), (0.2,)]),
    "noncentral_chisquare": (stats.ncx2, [(3, 2), (0.3, 0.1), (1, 900)]),
    "f": (stats.f, [(3, 9), (0.5, 0.5)]),
    "noncentral_f": (stats.ncf, [(3, 9, 2)]),
    "standard_t": (stats.t, [(4,), (0.3,), (1e12,)]),
    "vonmises": (lambda m, k: stats.vonmises(k, m), [(0, 2)]),
}
DISCRETE = {
    "geometric": (stats.geom, [(0.3,), (0.999,), (1e-12,)]),
    "poisson": (stats.poisson, [(0.01,), (3,), (9.99,), (10,), (47.3,), (1e5,)]),
    "binomial": (
        stats.binom,
        [(1, 0.5), (12, 0.5), (19, 0.5), (20, 0.5), (100, 0.93), (1000, 0.3), (10**12, 1e-11)],
    ),
    "negative_binomial": (stats.nbinom, [(3, 0.4), (0.1, 0.01)]),
    "hypergeometric": (lambda g, b, n: stats.hypergeom(g + b, g, n), [(30, 50, 20)]),
    "logseries": (stats.logser, [(0.6,)]),
}


def cases(table):
    return [(name, given) for name, (_, examples) in table.items() for given in examples]


def assert_follows(x, distribution):
    """A chi-square test, on bins that get narrower toward each tail."""
    x = np.asarray(x).ravel()
    edges = np.unique(distribution.ppf(special.expit(np.linspace(-1, 1, 41) * np.log(x.size / 20))))
    expected = np.diff([0, *distribution.cdf(edges), 1]) * x.size
    found = np.bincount(np.searchsorted(edges, x), minlength=len(expected))
    assert not found[expected == 0].any()
    assert stats.chisquare(found[expected > 0], expected[expected > 0]).pvalue > LEAST_P


@pytest.mark.parametrize(("name", "given"), cases(CONTINUOUS | DISCRETE), ids=str)
def test_a_draw_has_its_distribution(name, given):
    x = getattr(sj.random.default_rng(1), name)(*given, COUNT)
    assert_follows(x, (CONTINUOUS | DISCRETE)[name][0](*given))


@pytest.mark.parametrize("name", ["gamma", "beta", "weibull", "poisson", "binomial"])
def test_each_element_has_its_own_parameters(name):
    make, examples = (CONTINUOUS | DISCRETE)[name]
    columns = map(list, zip(*examples, strict=True))
    x = getattr(sj.random.default_rng(2), name)(*columns, (COUNT // 4, len(examples)))
    for column, given in zip(x.T, examples, strict=True):
        assert_follows(column.copy(), make(*given))


def test_float32_draws_have_their_distributions():
    rng = sj.random.default_rng(3)
    assert_follows(rng.normal(2, 3, COUNT, "float32"), stats.norm(2, 3))
    assert_follows(rng.standard_exponential(COUNT, "float32"), stats.expon())
    assert_follows(rng.standard_gamma(2, COUNT, "float32"), stats.gamma(2))


def test_huge_parameters_lose_no_digits():
    """These distributions are normal to within one part in 10^8."""
    rng = sj.random.default_rng(4)
    for x, mean, variance in [
        (rng.poisson(2.0**62, COUNT), 2**62, 2.0**62),
        (rng.binomial(2**62, 0.25, COUNT), 2**60, 3 * 2.0**58),
        (rng.gamma(2.0**62, 1, COUNT), 2**62, 2.0**62),
    ]:
        assert_follows(x - mean, stats.norm(0, variance**0.5))
        if x.dtype.kind == "i":
            assert_follows(x % 8, stats.randint(0, 8))


def test_tiny_alphas_do_not_underflow_to_nan():
    rng = sj.random.default_rng(5)
    for x in rng.beta(1e-4, 3e-4, COUNT), rng.dirichlet([1e-4, 0, 3e-4], COUNT)[:, 0]:
        for bound in 1e-300, 0.5:
            below, expected = int((x < bound).sum()), stats.beta.cdf(bound, 1e-4, 3e-4)
            assert stats.binomtest(below, COUNT, expected).pvalue > LEAST_P


def test_degenerate_parameters_give_constants():
    rng = sj.random.default_rng(5)
    zeros = rng.gamma(0, 1, 9), rng.weibull(0, 9), rng.poisson(0, 9), rng.binomial(0, 0.5, 9)
    ones = rng.geometric(1, 9), rng.binomial(1, 1, 9), rng.normal(1, 0, 9)
    assert [set(x.tolist()) for x in (*zeros, *ones)] == [{0}] * 4 + [{1}] * 3


def test_vectors_have_their_marginals():
    rng = sj.random.default_rng(6)
    counts = rng.multinomial([[30], [700]], [0.2, 0, 0.5, 0.3], (2, COUNT)).numpy()
    assert (counts.sum(-1) == [[30], [700]]).all() and not counts[..., 1].any()
    assert_follows(counts[0, :, 2], stats.binom(30, 0.5))
    assert_follows(counts[1, :, 3], stats.binom(700, 0.3))
    for first in 0.05, 2:
        shares = rng.dirichlet([first, 1, 3], COUNT).numpy()
        np.testing.assert_allclose(shares.sum(-1), 1)
        assert_follows(shares[:, 0], stats.beta(first, 4))
    for cov in np.array([[2, -1], [-1, 3]]), np.array([[1, 2], [2, 4]]):
        x = rng.multivariate_normal([1, 2], cov, COUNT).numpy()
        for direction in np.array([[1, 0], [1, 1]]):
            deviation = (direction @ cov @ direction) ** 0.5
            assert_follows(x @ direction, stats.norm(direction @ [1, 2], deviation))
    with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
        rng.multivariate_normal([0, 0], [[1, 2], [2, 1]])


@pytest.mark.parametrize("alpha", [0.05, 0.9, 1, 7.5, 900, 9e4, 2e5])
def test_the_gradient_of_a_gamma_variate_keeps_its_quantile(alpha):
    given = sj.asarray(np.full(300, alpha, float), requires_grad=True)
    x = sj.random.default_rng(7).standard_gamma(given)
    quantiles, step = special.gammainc(alpha, x.detach().numpy()), alpha * 1e-6
    above, below = (special.gammaincinv(alpha + h, quantiles) for h in (step, -step))
    np.testing.assert_allclose(sj.grad(x.sum(), [given])[0], (above - below) / (2 * step), 1e-6)


@pytest.mark.parametrize(
    "name",
    sorted(
        CONTINUOUS.keys()
        - {"standard_cauchy", "wald", "vonmises", "noncentral_f", "noncentral_chisquare"}
    ),
)
def test_gradients_are_unbiased(name):
    make, (given, *_) = CONTINUOUS[name]
    parameters = [sj.asarray(np.full(COUNT, x, float), requires_grad=True) for x in given]
    x = getattr(sj.random.default_rng(8), name)(*parameters)
    levels = (np.arange(500) + 0.5) / 500
    for i, slopes in enumerate(sj.grad(sj.tanh(x * x / 9).sum(), parameters)):
        step = np.eye(len(given))[i] * 1e-4
        above, below = (np.tanh(make(*(given + h)).ppf(levels) ** 2 / 9) for h in (step, -step))
        error = abs(float(slopes.mean()) - (above - below).mean() / 2e-4)
        assert error < 5 * float(slopes.std()) / COUNT**0.5 + 1e-4


def test_a_covariance_with_equal_eigenvalues_has_a_gradient():
    cov = sj.asarray(np.eye(2), requires_grad=True)
    x = sj.random.default_rng(9).multivariate_normal([0, 0], cov, COUNT)
    np.testing.assert_allclose(sj.grad((x * x).sum(1).mean(), [cov])[0], np.eye(2), atol=0.05)


def test_no_gradient_is_lost_in_silence():
    rng, x = sj.random.default_rng(0), sj.asarray(2.0, requires_grad=True)
    for draw in rng.wald, rng.noncentral_chisquare, rng.vonmises:
        with pytest.raises(TypeError, match="cannot carry the gradient"):
            draw(1, x)
    with pytest.raises(ValueError, match="no second derivative"):
        sj.grad(rng.gamma(x), [x], create_graph=True)
