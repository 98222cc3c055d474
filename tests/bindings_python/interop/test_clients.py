"""SciPy and scikit-learn, given our arrays, agree with their results for NumPy's."""

import numpy as np
import pytest
import scipy
import sklearn
from scipy import integrate, special, stats
from sklearn import linear_model, metrics, mixture, naive_bayes, preprocessing

import stitchjit as sj

rng = np.random.default_rng(0)
LABELS = rng.integers(0, 3, 120)
POINTS = rng.normal(size=(120, 4)) + 2 * LABELS[:, None] * [1, -1, 0, 0.5]


def cubature(xp, x, y):
    result = integrate.cubature(
        lambda t: xp.exp(-xp.sum(t * t, axis=-1)), xp.zeros(2), 2 * xp.ones(2)
    )
    assert result.status == "converged"
    return result.estimate


def predictions(model, x, y):
    return model.fit(x, y).predict(x), model.predict_proba(x)


CLIENTS = {
    "logsumexp": lambda xp, x, y: (
        special.logsumexp(x, axis=0),
        *special.logsumexp(x, b=-x, return_sign=True),
    ),
    "zscore": lambda xp, x, y: stats.zscore(x),
    "describe": lambda xp, x, y: tuple(stats.describe(x)),
    "rankdata": lambda xp, x, y: (stats.rankdata(x, axis=0), stats.rankdata(y, "dense")),
    "quantile": lambda xp, x, y: stats.quantile(x, xp.asarray([[0.1], [0.5]]), axis=0),
    "mode": lambda xp, x, y: (*stats.mode(y), *stats.mode(xp.round(x), axis=0)),
    "median_abs_deviation": lambda xp, x, y: stats.median_abs_deviation(x),
    "simpson": lambda xp, x, y: (
        integrate.simpson(x, axis=0),
        integrate.simpson(x, x=xp.cumulative_sum(abs(x), axis=1)),
    ),
    "cubature": cubature,
    "StandardScaler": lambda xp, x, y: preprocessing.StandardScaler().fit_transform(x),
    "PolynomialFeatures": lambda xp, x, y: preprocessing.PolynomialFeatures(3).fit_transform(x),
    "GaussianNB": lambda xp, x, y: predictions(naive_bayes.GaussianNB(), x, y),
    "LogisticRegression": lambda xp, x, y: (
        predictions(linear_model.LogisticRegression(), x, y),
        predictions(linear_model.LogisticRegression(), x, y % 2),
    ),
    "GaussianMixture": lambda xp, x, y: predictions(
        mixture.GaussianMixture(3, covariance_type="diag", init_params="random", random_state=0),
        x,
        y,
    ),
    "precision_recall_curve": lambda xp, x, y: metrics.precision_recall_curve(y % 2, x[:, 0]),
    "rbf_kernel": lambda xp, x, y: (
        metrics.pairwise.rbf_kernel(x),
        metrics.pairwise.rbf_kernel(x, x[:7]),
    ),
}


def assert_agree(actual, expected):
    if isinstance(expected, tuple):
        for pair in zip(actual, expected, strict=True):
            assert_agree(*pair)
    else:
        assert isinstance(actual, sj.Array)
        np.testing.assert_allclose(actual, expected, rtol=1e-7, atol=1e-10, strict=True)


@pytest.mark.parametrize("name", CLIENTS)
def test_client(name):
    expected = CLIENTS[name](np, POINTS, LABELS)
    with sklearn.config_context(array_api_dispatch=True):
        actual = CLIENTS[name](sj, sj.asarray(POINTS), sj.asarray(LABELS))
    if (
        name == "simpson" and np.lib.NumpyVersion(scipy.__version__) < "1.18.0"
    ):  # It returns NumPy's.
        actual = tuple(map(sj.asarray, actual))
    assert_agree(actual, expected)
