"""SciPy and scikit-learn, given our arrays, agree with their results for NumPy's."""

import numpy as np
import pytest
import scipy
import sklearn
from scipy import cluster, fft, integrate, linalg, signal, special, stats
from sklearn import (
    decomposition,
    discriminant_analysis,
    linear_model,
    metrics,
    mixture,
    naive_bayes,
    preprocessing,
)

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


def transforms(x, names, **options):
    return tuple(getattr(fft, name)(x, **options) for name in names.split())


def hierarchy(xp, x, y):
    module = cluster.hierarchy
    tree = module.linkage(x, "ward")
    assert module.is_valid_linkage(tree) and module.is_monotonic(tree)
    labels = module.fcluster(tree, 3, "maxclust")
    measures = module.cophenet, module.inconsistent, module.leaves_list, module.maxdists
    return tree, labels, module.cut_tree(tree, 4), *(measure(tree) for measure in measures)


def components(xp, x, y):
    results = []
    for options in (
        {"svd_solver": "full", "whiten": True},
        {"svd_solver": "covariance_eigh"},
        {"svd_solver": "randomized", "power_iteration_normalizer": "QR", "random_state": 0},
    ):
        model = decomposition.PCA(3, **options).fit(x)
        results += (
            model.transform(x),
            model.components_,
            model.get_precision(),
            model.score_samples(x),
        )
    return tuple(results)


def ridge(xp, x, y):
    model = linear_model.Ridge(0.5, solver="svd").fit(x[:, 1:], x[:, 0], sample_weight=1.0 + y)
    return model.coef_, model.predict(x[:, 1:])


def discriminants(xp, x, y):
    model = discriminant_analysis.LinearDiscriminantAnalysis()
    return *predictions(model, x, y), model.transform(x), model.coef_


CLIENTS = {
    "fft": lambda xp, x, y: (
        transforms(x, "rfft rfft2 rfftn ihfft fftshift ifftshift dct idct dst idstn"),
        transforms(x + 1j * x[::-1], "fft ifft fft2 ifftn irfft irfftn hfft", norm="ortho"),
        transforms(x + 0j, "fft ifft irfft", n=131, axis=0),
        fft.fht(x[:, 0], 0.1, 0.5),
        fft.fftfreq(9, 0.5, xp=xp),
        signal.fftconvolve(x, x[:5, :2]),
    ),
    "vq": lambda xp, x, y: (
        cluster.vq.whiten(x),
        cluster.vq.vq(x, x[:5]),
        cluster.vq.kmeans(x, x[:3])[0],
        cluster.vq.kmeans2(x, x[:3]),
        *(cluster.vq.kmeans2(x, 3, minit=m, rng=0) for m in ("random", "points", "++")),
    ),
    "hierarchy": hierarchy,
    "block_diag": lambda xp, x, y: linalg.block_diag(x[:2], x[2:5, :3]),
    "fiedler": lambda xp, x, y: linalg.fiedler(x[:, 0]),
    "orthogonal_procrustes": lambda xp, x, y: linalg.orthogonal_procrustes(x, x[::-1] ** 2),
    "PCA": components,
    "Ridge": ridge,
    "LinearDiscriminantAnalysis": discriminants,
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
