"""NumPy's functions on our arrays, and our functions on other libraries' arrays."""

import collections
import io

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from support import assert_same, counting, run_python

import stitchjit as sj

A = np.array([[3.0, -1.0, 2.0], [0.5, 4.0, -6.0]])


@pytest.mark.parametrize(
    "text",
    [
        "np.sum(a=x, axis=1, keepdims=True)",
        "np.var(x, 0, None, None, 1, True)",
        "np.clip(x, a_min=0, a_max=None)",
        "np.clip(x, a_max=1, a_min=0)",
        "np.clip(x.astype('float32'), A[0], 3)",
        "np.concatenate((x, A), axis=1)",
        "np.tile(x, reps=2)",
        "np.flip(m=x, axis=0)",
        "np.moveaxis(x, destination=0, source=1)",
        "np.reshape(x, (3, 2), order='C')",
        "np.where(x > 0, x, 0)",
        "np.einsum('ij,kj', x, x, optimize=True)",
        "np.sort(x, kind='stable', order=None)",
        "np.quantile(x, q=0.5, method='linear')",
        "np.around(x, 1)",
        "np.ones(2, dtype=int, like=x)",
        "np.zeros_like(x, dtype=int)",
        "np.array([-1.0, 1.0, np.inf]) // (x[0] * [np.inf, np.inf, 1])",
        "np.add.reduce(x)",
    ],
)
@pytest.mark.fused
def test_numpys_function_records_ours(text):
    x = sj.asarray(A)
    with counting() as rise:
        assert isinstance(eval(text, {"np": np, "A": A, "x": x}), sj.Array)
    assert rise["kernels_launched"] == 0
    assert_same(*(eval(text, {"np": np, "A": A, "x": x}) for x in (x, A)), ulps=2)


@pytest.mark.parametrize(
    "text",
    [
        "np.i0(x)",
        "np.emath.sqrt(x)",
        "np.polyadd(deque([x[0, 0]]), x[1])",
        "np.pad(x, 1, lambda line, *_: line.sort())",
        "np.var(x, ddof=6)",
        "np.max(x * 1j)",
        "np.sum(x, dtype=np.longdouble)",
        "np.where(x > 0, 'yes', 'no')",
        "np.timedelta64(2, 's') * x",
    ],
)
def test_numpy_runs_what_we_lack(text):
    names = {"np": np, "deque": collections.deque}
    got, want = (eval(text, {**names, "x": x}) for x in (sj.asarray(A), A))
    assert type(got) is type(want)
    np.testing.assert_array_equal(got, want, strict=True)


def test_numpys_own_code_writes_into_ours():
    x, roots, whole = sj.asarray([1.0, 8.0]), sj.zeros(2), sj.zeros(2)
    assert np.gcd(x.astype(int), 2, out=roots) is roots and roots.tolist() == [1, 2]
    assert np.modf(x + 0.5, out=(None, whole))[1] is whole and whole.tolist() == [1, 8]
    assert np.nancumsum(x, 0, None, roots) is roots and roots.tolist() == [1, 9]


@pytest.mark.parametrize(
    "square",
    [
        lambda w: np.dot(w, w),
        lambda w: np.where(w > 0, w * w, 0).sum(),
        lambda w: np.concatenate([w * w, [1]]).sum(),
        lambda w: np.einsum("i,i", w, w),
        lambda w: np.multiply.outer(w, w).trace(),
        lambda w: np.linspace(w * w, 0, 3)[0].sum(),
        lambda w: sj.where(pd.Series([True, True]), w * w, 0).sum(),
    ],
)
def test_gradients_pass_through_numpys_functions(square):
    w = sj.asarray([3.0, 4.0], requires_grad=True)
    assert sj.grad(w.sum() + square(w), [w])[0].tolist() == [7, 9]


@pytest.mark.parametrize(
    ("name", "attempt"),
    [
        ("numpy.i0", np.i0),
        ("numpy.polyadd", lambda w: np.polyadd([w[0]], w)),
        ("histogram", lambda w: np.histogram([1j, 2], [0, 3], weights=w)),
        ("subtract.accumulate", sj.subtract.accumulate),
        ("numpy.add", lambda w: np.zeros(2).__iadd__(w)),
        ("sum into a NumPy array", lambda w: sj.sum(w, out=np.zeros(()))),
        ("numpy.copyto", lambda w: np.copyto(np.zeros(2), w)),
        ("quantile", lambda w: np.quantile([1, 2], w / 4)),
        ("add of another library's array", lambda w: w + pd.Series([1, 2])),
    ],
)
def test_a_gradient_is_never_dropped(name, attempt):
    w = sj.asarray([3.0, 4.0], requires_grad=True)
    with pytest.raises(TypeError, match=rf"{name}.*\.detach\(\)"):
        attempt(w)
    attempt(w.detach())
    with sj.no_grad():
        attempt(w)


def test_queries_take_an_array_on_the_tape():
    w = sj.asarray([3.0, 4.0], requires_grad=True)
    assert (np.shape(w), np.ndim(w), np.size(w), np.result_type(w, 1)) == ((2,), 1, 2, np.float64)
    assert np.allclose(w, [3, 4]) and np.array_equiv(w, w) and np.digitize(w, [3.5])[1] == 1
    np.testing.assert_allclose(w, [3, 4])
    np.testing.assert_array_equal(w, [3, 4])
    np.save(file := io.BytesIO(), w)
    assert np.load(io.BytesIO(file.getvalue())).tolist() == [3, 4]
    assert np.array2string(w) == str(w) == "[3. 4.]"


def test_a_trace_is_never_dropped():
    program = sj.trace_program(lambda x: np.dot(x, x) + np.shape(x)[0], {"x": np.ones(2)})
    assert program.run({"x": np.array([3.0, 4.0])})[0] == 27
    for function in (np.i0, np.poly):
        with pytest.raises(TypeError, match="cannot be read while tracing"):
            sj.trace_program(lambda x, f=function: f(x), {"x": np.ones(2)})


VALUES = [10.0, np.nan, 1000.0]
LABELLED = {
    "series": pd.Series(VALUES, index=[7, 5, 6]),
    "frame": pd.DataFrame({"p": VALUES, "q": 1.0, "r": 2.0}, index=[7, 5, 6]),
    "data_array": xr.DataArray(VALUES, {"t": [7, 5, 6]}),
    "masked": np.ma.masked_invalid(VALUES),
}


@pytest.mark.parametrize("kind", LABELLED)
@pytest.mark.parametrize(
    "text",
    [
        "xp.log10(s)",
        "xp.maximum(x, s)",
        "np.maximum(x, s)",
        "xp.mean(s)",
        "xp.sum(s, axis=0)",
        "xp.std(s, axis=0, ddof=1)",
        "xp.max(s)",
        "xp.argmin(s)",
        "xp.cumsum(s, axis=0)",
        "xp.clip(s, 0, 50)",
        "xp.round(s)",
        "xp.transpose(s)",
        "xp.maximum.accumulate(s)",
        "x + s",
        "s + x",
        "x < s",
        "s * x.sum()",
    ],
)
def test_other_libraries_arrays_are_left_to_them(text, kind):
    def outcome(xp):
        try:
            return eval(text, {"xp": xp, "np": np, "s": LABELLED[kind], "x": xp.arange(3.0)})
        except (NotImplementedError, ValueError) as error:
            return error

    got, want = outcome(sj), outcome(np)
    assert type(got) is type(want)
    if isinstance(want, xr.DataArray):
        xr.testing.assert_identical(got.as_numpy(), want)
    else:
        assert repr(got) == repr(want)


def test_what_has_no_labels_to_keep_is_ours(tmp_path):
    series = pd.Series([3.0, 1.0])
    mapped = np.memmap(tmp_path / "data", np.float64, "w+", shape=2)
    assert_same([sj.asarray(series), sj.array(series)], [np.array([3.0, 1.0])] * 2)
    assert_same(
        [sj.sort(series), sj.sort(series, descending=True)], [np.array([1.0, 3]), series.values]
    )
    assert_same([sj.exp(mapped), sj.ones(2) + mapped], [np.ones(2)] * 2)
    x = alias = sj.ones(2)
    x += series
    assert x is alias and x.tolist() == [4, 2]


def test_a_library_is_known_by_its_protocols():
    class Duck:
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return ufunc.__name__

        def __array_function__(self, function, types, args, kwargs):
            return function.__name__

    x = sj.ones(2)
    found = [
        sj.exp(Duck()),
        x * Duck(),
        sj.median(Duck()),
        sj.stack([x, Duck()]),
        np.dot(x, Duck()),
    ]
    assert found == ["exp", "multiply", "median", "stack", "dot"]


def test_scientific_libraries_take_our_arrays():
    """In their default mode, in which they convert to NumPy. Each result is that for NumPy's."""
    run_python(
        """
        import io, os
        os.environ.pop("SCIPY_ARRAY_API")
        import numpy as np, pandas as pd, stitchjit as sj, xarray as xr
        from matplotlib.figure import Figure
        from scipy import integrate, interpolate, linalg, ndimage, optimize, signal, sparse, stats
        from scipy import spatial, special
        from sklearn import cluster, linear_model, metrics, model_selection, preprocessing

        def picture(X, y, t):
            figure = Figure(figsize=(2, 2), dpi=40)
            axes = figure.subplots(2, 4).flat
            axes[0].plot(t, y)
            axes[0].set_xlim(t.min(), t.max())
            axes[0].axhline(y.mean())
            axes[1].scatter(t, y, c=y, s=t + 1)
            axes[2].hist(y)
            figure.colorbar(axes[3].imshow(X, vmax=X.max()))
            axes[4].contourf(X)
            axes[5].bar(t, y, yerr=t)
            axes[6].fill_between(t, y, where=y > 0)
            axes[7].boxplot(X)
            figure.savefig(file := io.BytesIO(), format="raw")
            return np.frombuffer(file.getvalue(), np.uint8)

        def results(X, y, t):
            yield linalg.lstsq(X, y)[0]
            yield special.gamma(t + 1)
            yield special.logsumexp(X, axis=0)
            yield stats.norm.pdf(y, y.mean())
            yield stats.zscore(X)
            yield stats.linregress(t, y).slope
            yield stats.gaussian_kde(y)(t)
            yield signal.lfilter(t[:3], [1], y)
            yield signal.welch(y, nperseg=8)[1]
            yield signal.convolve(y, t)
            yield ndimage.gaussian_filter(X, 1)
            yield interpolate.CubicSpline(t, y)(t / 2)
            yield integrate.simpson(y, x=t)
            yield integrate.solve_ivp(lambda _, v: -v * t[1], (0, 1), y[:2]).y[:, -1]
            yield optimize.minimize(lambda p: ((p - y[:2]) ** 2).sum(), t[:2]).x
            yield optimize.curve_fit(lambda x, p: p * x, t, y)[0]
            yield sparse.csr_array(X) @ y[:3]
            yield spatial.distance.cdist(X, X)
            yield linear_model.LogisticRegression().fit(X, y > 0).predict_proba(X)
            yield preprocessing.StandardScaler().fit_transform(X)
            yield cluster.KMeans(2, random_state=0).fit(X).labels_
            yield model_selection.train_test_split(X, random_state=0)[0]
            yield model_selection.cross_val_score(linear_model.Ridge(), X, y, cv=2)
            yield metrics.roc_auc_score(y > 0, t)
            yield pd.DataFrame(X).assign(y=y).describe()
            yield pd.Series(y).rolling(3).mean()
            yield pd.Series(y).groupby(np.arange(20) % 2).sum()
            yield pd.Series(y).iloc[y.argsort()] * t
            yield pd.DataFrame(X) - X.mean()
            yield xr.DataArray(X).mean("dim_0")
            yield np.polyfit(t, y, 2)
            yield picture(X, y, t)

        rng = np.random.default_rng(0)
        data = rng.normal(size=(20, 3)), rng.normal(size=20), np.linspace(0, 1, 20)
        for got, want in zip(results(*map(sj.asarray, data)), results(*data), strict=True):
            np.testing.assert_allclose(np.asarray(got), np.asarray(want), 1e-5, 1e-7)
        """
    )
