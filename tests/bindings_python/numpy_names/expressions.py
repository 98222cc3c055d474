"""Calls of NumPy's functions beyond the standard, one to a line. `np` is either library."""
# ruff: noqa: E501

import numpy

_rng = numpy.random.default_rng(0)
_holes = _rng.normal(size=(4, 7))
_holes[_rng.random((4, 7)) < 0.3] = numpy.nan
_holes[2] = numpy.nan

OPERANDS = {
    "v": _rng.normal(size=9),
    "u": _rng.normal(size=4),
    "p": _rng.uniform(0.5, 2, size=9),
    "t": numpy.sort(_rng.uniform(-2, 2, size=9)),
    "long": _rng.normal(size=5000),
    "m": _rng.normal(size=(3, 4)),
    "sq": _rng.normal(size=(4, 4)),
    "cube": _rng.normal(size=(2, 3, 4)),
    "f": _rng.normal(size=(3, 4)).astype("float32"),
    "z": _rng.normal(size=9) + 1j * _rng.normal(size=9),
    "k": _rng.integers(-4, 5, size=9),
    "km": _rng.integers(0, 3, size=(6, 2)).astype("int16"),
    "holes": _holes,
    "odd": numpy.array([0, -0.0, 1, -1, 2.5, -27, 5e-324, 1e308, numpy.inf, -numpy.inf, numpy.nan]),
}

# These also have gradients, and can be traced.
SMOOTH = """
np.apply_along_axis(lambda x: [x.min(), x.max()], 1, m), np.apply_along_axis(lambda x: (1, x[1]), 0, m)
np.pad(v, 1, constant_values=(u[0], u[1])), np.pad(m, 1, constant_values=[u[0]]), np.tril(u), np.triu(u, 1)
np.pad(m, 2, "linear_ramp", end_values=(u[0], u[1])), np.pad(v, 2, "linear_ramp", end_values=u[0])
np.nansum(v[0], 0), np.nanmax(v[0], axis=-1), np.ptp(v[0], 0) + v[1], np.repeat(v[0], 2, -1)
np.cbrt(v), np.deg2rad(v), np.radians(v), np.degrees(v), np.rad2deg(v), np.exp2(v), np.fabs(v)
np.fmax(v, t), np.fmin(v, t), np.fmod(v * 9, p), np.logaddexp2(v, t), np.float_power(p, v)
np.ldexp(v, k), np.heaviside(v, t), np.modf(v * 3), np.frexp(v)[0], np.divmod(v * 9, p)
np.sinc(v), np.polyval(u, v), np.nan_to_num(v), np.fix(v * 3), np.angle(v + 1j * t)
np.linspace(u, 2 * u, 5, axis=1), np.logspace(u, 2, 3), np.geomspace(p, 9, 4, axis=-1)
np.diag(u), np.diag(u, -2), np.diag(m, 1), np.diagflat(m, 1), np.vander(u), np.vander(u, 2, True)
np.meshgrid(u, v, sparse=True), np.meshgrid(u, v, u), np.meshgrid(u, v, indexing="ij", copy=False)
np.ravel(cube, "F"), np.reshape(cube, (4, -1), "F"), m.flatten("F"), np.asfortranarray(m)
np.atleast_1d(v[0], m), np.atleast_2d(v), np.atleast_3d(v[0], v, m), np.array(u, ndmin=3)
np.dstack([m, m]), np.vstack([m, u]), np.hstack([u, v]), np.column_stack([m.T, u])
np.block([[sq, m.T], [u, u[:3]]]), np.block([u, 1]), np.block(m), np.block([[[u]], [[u]]])
np.array_split(v, 4), np.split(v, [2, 5]), np.hsplit(m, 2), np.dsplit(cube, [1])
np.rollaxis(cube, 2), np.rollaxis(cube, 0, 3), np.rot90(cube, 3, (2, 0)), np.fliplr(m)
np.lib.stride_tricks.sliding_window_view(v, 4), np.lib.stride_tricks.sliding_window_view(m, (2, 3))
np.lib.stride_tricks.sliding_window_view(cube, (2, 2), (2, 2)).std(-1)
np.append(m, u), np.delete(m, -1, 1), np.delete(v, slice(2, 5)), np.resize(u, (3, 3))
np.insert(v, 0, 0), np.insert(m, -1, u[:3], 1), np.insert(m, 1, u, 0), np.insert(m, 2, u)
np.pad(m, 2), np.pad(m, ((1, 0), (2, 3)), constant_values=((1, 2), (3, 4))), np.pad(m, {-1: 2})
[np.pad(m, (2, 9), mode) for mode in ("edge", "wrap", "reflect", "symmetric", "linear_ramp")]
[np.pad(m, (1, 2), mode, stat_length=(2, 9)) for mode in ("maximum", "minimum", "mean", "median")]
[np.pad(m, (7, 9), mode, reflect_type="odd") for mode in ("reflect", "symmetric")]
np.pad(m, 3, "linear_ramp", end_values=(5, -4)), np.pad(u, [1, 2], constant_values=v[:2])
np.r_[u, 0, 1:4, v[0]], np.c_[u, m.T], np.r_["0,2", u, u], np.r_["1,2,0", u, u], np.r_["-1", m, m]
np.select([v > 1, v > 0], [v, t], p), np.choose(k % 3, [v, t, 2]), np.choose(k, [v, t], mode="wrap")
np.partition(v, 3)[3], np.partition(m, (0, -1), 0), np.take_along_axis(v, np.lexsort((v, k)), 0)
[np.convolve(v, u, mode) for mode in ("full", "same", "valid")], np.convolve(u, v, "same")
[np.correlate(u, v, mode) for mode in ("full", "same", "valid")], np.correlate(v, u[:3], "same")
np.interp(v, t, p), np.interp(m, t, p, -1, v[0]), np.interp(v, p, t, period=1.7)
np.gradient(v), np.gradient(m), np.gradient(m, 2.0, u, edge_order=2), np.gradient(v, t)
np.gradient(cube, p[0], axis=(0, -1)), np.gradient(v, 0.5, edge_order=2)
np.trapezoid(v), np.trapezoid(v, t), np.trapezoid(m, dx=0.5, axis=0), np.trapezoid(cube, m)
np.ediff1d(m), np.ediff1d(v, u, 7), np.unwrap(v * 4), np.unwrap(m * 9, axis=0, period=4)
np.inner(m, sq), np.inner(u, u), np.inner(m, 2), np.vdot(m, m.T), np.kron(m, u), np.kron(sq, cube)
np.einsum(m, [0, 1], sq, [1, 2]), np.einsum(cube, [..., 30, 1], [1, ..., 30]), np.einsum(sq, [0, 0])
np.average(m), np.average(m, 1, p[:4], True), np.average(cube, (2, 1), abs(m.T), keepdims=True)
np.cov(m), np.cov(v), np.cov(v, t, ddof=0), np.cov(m, m, False), np.corrcoef(m), np.corrcoef(v, t)
np.cov(v, t, fweights=abs(k), aweights=p), np.cov(v, bias=True, aweights=p), np.ptp(m, 0)
np.median(m, 1), np.quantile(v, [0.1, 0.7]), np.percentile(cube, 30, (0, 2), keepdims=True)
np.nanmedian(m, 0), np.nanquantile(m, [0.2, 0.9], 1), np.nanmean(m, 1), np.nanstd(m), np.nanmax(m)
np.nansum(m, 0), np.nanprod(m), np.nancumsum(m), np.nancumprod(m, 1), np.nanvar(m, 0, ddof=1)
np.apply_along_axis(np.diag, 1, cube), np.apply_over_axes(np.sum, cube, (0, 2))
"""

# These have gradients, but their shapes or steps depend on values.
SIZED_BY_DATA = """
np.sum(m.flat), np.array(m.T.flat), np.apply_along_axis(lambda x: 0.0 if x[0] == m[0, 0] else x[1], 1, m)
np.delete(v, [1, -1, 1]), np.delete(m, slice(None, None, 2), 1), np.delete(v, k > 0)
np.insert(v, [5, 1, -1, 1], u), np.insert(m, [1], u[:3, None], 1), np.insert(v, slice(1, 5), u)
np.compress([1, 0, 1], m, 1), np.extract(k > 0, v), v.compress(k > 0), m[np.ix_([2, 0], u > 0)]
np.piecewise(v, [v < 0, v > 1], [np.sin, 3, lambda x: x * x]), np.piecewise(v, v > 0, [np.sqrt])
"""

OTHER = """
np.gradient(k > 0, t, edge_order=2), list(cube.T.flat), list(v[0].flat), list(m[:, :0].flat)
np.unique(np.tile(km, 9999), return_counts=True), np.divmod(odd[:, None], odd)[1], np.divmod.outer(k, p)
np.cbrt(odd), np.cbrt(k**3), np.cbrt(f), np.exp2(odd), np.exp2(km), np.exp2(z), np.fabs(km)
np.rint(odd), np.rint(km), np.rint(z), np.spacing(odd), np.spacing(f), np.deg2rad(km), np.fix(k)
np.fmod(odd[:, None], odd), np.fmod(k[:, None], k), np.fmod(k > 0, True), np.fmod(f, 0.3)
np.fmax(odd[:, None], odd), np.fmin(odd[:, None], odd), np.fmax(k, 2), np.fmin(k > 0, k < 2)
np.heaviside(odd[:, None], odd), np.heaviside(km, 0.5), np.logaddexp2(odd[:, None], odd)
np.ldexp(odd[:, None], [0, 5, -1074, 1074, 2097, -2097, 2**31 - 1, -2**31]), np.ldexp(f, 200)
np.frexp(odd), np.frexp(f), np.frexp(km), np.modf(odd), np.modf(km), np.divmod(k, 3)
np.frexp(np.nextafter(np.exp2(np.arange(-1074.0, 1024)), 0)), np.frexp(np.exp2(np.arange(-99.0, 99)))
np.modf(v, out=(np.ones(9), np.ones(9)), where=k > 0), np.divmod.outer(k, [2, 3])
np.fmax.reduce(holes, 1), np.fmin(v, t, out=np.ones(9), where=k > 0), np.float_power(km, 2)
np.angle(z, True), np.angle(k), np.sinc(k), np.sinc(f), np.real_if_close(v + 1e-15j), np.around(v, 1)
np.nan_to_num(odd), np.nan_to_num(odd + 1j, nan=2, neginf=-3), np.polyval([1, 2], k), np.polyval(u, 2)
np.isposinf(odd), np.isneginf(odd), np.isreal(z.round()), np.iscomplex(k), np.isclose(odd, odd, 0, v[0])
np.array_equal(odd, odd), np.array_equal(odd, odd, True), np.array_equal(v, "v"), np.allclose(v, v)
np.array_equiv(m * 0, u * 0), np.array_equiv(m, v), np.array_equal([1, [2]], v)
np.arange(0.5, 3), np.arange(1, 2, 0.1), np.arange(7.5), np.arange(3.0, -1, -0.7), np.arange(stop=3)
np.arange(start=1, stop=9, step=2), np.arange(1e16, 1e16 + 9, 0.5), np.eye(N=2, M=3, k=1, dtype=int)
np.linspace(0, 1, 5, False, True), np.linspace(start=0, stop=9, num=4, dtype=int), np.identity(2, int)
np.logspace(0, 2, 3, base=[2, 3], axis=-1), np.logspace(0, 3, 4, dtype=int), np.geomspace(-1, -1000, 4)
np.geomspace(1j, 8j, 4), np.tri(3, 4, 1), np.tri(2, dtype=bool), np.vander(k, 3), np.vander(u, 0)
np.indices((2, 3)), np.indices((2, 3), "int8", True), np.fromfunction(lambda i, j: i - j, (2, 3))
np.zeros_like(m, shape=5), np.full_like(m, 2.5, int, shape=(2, 2)), np.ones(2, like=v), np.asanyarray(v)
np.diag(m, -1), np.diag(m, 9), np.diag(m, -9), np.diag(m.T, 1), np.diag(k > 0), np.diag(z, 1), np.diag(v[:0], 2)
np.mgrid[0:3, 1:7:2], np.mgrid[-1:1:5j], np.mgrid[0:1:3j, 0:2:0.5], np.ogrid[:3, 0:1:4j], np.ogrid[2:5]
np.r_[0:1:3j, 5], np.r_[f[0], 2.5], np.r_[km[0], 3], np.c_[1, 2], np.c_[0:3, 3:6], np.r_[[1], (2, 3)]
np.ix_([0, 1], [], k), np.tril_indices(3), np.triu_indices(3, 1, 5), np.diag_indices(2, 3)
np.triu_indices_from(m, -1), np.tril_indices_from(m), np.diag_indices_from(sq), np.mask_indices(3, np.triu)
np.unravel_index(cube.argmax(), cube.shape), np.unravel_index(km, (2, 1, 2), "F"), np.unravel_index(3, 5)
np.ravel_multi_index(km.T, (3, 4)), np.ravel_multi_index((k, 1), (3, 2), ("wrap", "clip"), "F")
np.argwhere(km), np.flatnonzero(km), np.trim_zeros(np.pad(km + 1, 2)), np.trim_zeros(np.r_[0, u, 0], "b")
np.pad(km, 2, "mean"), np.pad(km, 2, "linear_ramp", end_values=7), np.pad(km, 1, constant_values=2.7)
np.pad(m, 1, "empty")[1:-1, 1:-1], np.pad(u, 1, lambda line, width, axis, _: line.fill(3))
np.pad(m, np.array([[1, 2], [0, 1]])), np.pad(m, [[1], [2]]), np.pad(m[:1], 2, "reflect", reflect_type="odd")
np.lib.stride_tricks.sliding_window_view(v, 0), np.lib.stride_tricks.sliding_window_view(v, 9)
np.insert(k, 2, 2.7), np.insert(v, [], []), np.insert(v, k > 0, 1), np.delete(v, []), np.resize(v[:0], 2)
v[np.argpartition(v, -2)[-2:]], m.argpartition(1, 0), np.lexsort(km.T), np.sort_complex(km)
np.unique(km, True, True, True, 0), np.unique(km, axis=1), np.unique(holes, equal_nan=False)
np.unique(holes, True, True, True), np.unique(km[:0], axis=0), np.union1d(k, km), np.setxor1d(k, km)
np.intersect1d(k, km), np.intersect1d(k, km, return_indices=True), np.setdiff1d(k, [0, 1])
np.isin(k, km, False, True), np.clip(v, a_min=0, a_max=1), np.tile(A=u, reps=2), np.repeat(u, repeats=2)
np.searchsorted(t, v=v), np.take(v, indices=[1]), np.sum(a=m), np.moveaxis(m, source=0, destination=1)
np.convolve(k, km[0]), np.convolve(k > 0, [True, True]), np.correlate(z, z[:4], "full"), np.convolve(f[0], 2)
np.convolve(long, u), np.convolve(long, v, "same"), np.correlate(long, long, "full")
np.convolve(long, [1, np.inf, 2, 3]), np.convolve(v, [np.nan, 1, 2], "same"), np.convolve(long, [2.0])
np.interp(odd, [0, 1, 1, 3], [1, np.inf, np.inf, 0]), np.interp(t, t, z), np.interp(0.5, [0, 1], [2, 4])
np.interp(odd, [1], [2], 0, 3), np.interp(k, k * 0, v), np.interp(long, t, p)
np.interp(0.5, [0, 1], [1j, np.inf]), np.interp(long, np.linspace(-2, 2, 20000), np.arange(20000) % 7)
np.shape([v, v]), np.ndim(2), np.size(m), np.size(cube, (0, 2)), np.shape(range(3)), np.isfortran(m.T)
np.isscalar(v[0]), np.isscalar(v), np.isscalar(np.array(1)), np.iterable(v), np.iterable(v[0]), np.iterable(3)
np.iscomplexobj([z[0]]), np.isrealobj(v), np.may_share_memory(v, t), np.may_share_memory(v, v[3:])
np.may_share_memory(v[:3], v[3:]), np.roll(v, 2**100), np.roll(m, (2**70, -1), (0, 1)), m.T.flags["F"]
np.linspace(0, 2e-323, 10) > 0, [np.diag(x, i) for x in (m, m.T.copy(), m[:0]) for i in range(-5, 6)]
np.gradient(km), np.gradient(f), np.gradient(z, t), np.gradient(holes[0], np.arange(7)), np.unwrap(k, period=4)
np.trapezoid(km), np.kron(2, km), np.vdot(z, z), np.cov(z, z**2), np.corrcoef(z, v), np.cov(km, dtype="float32")
np.average(km, 0, returned=True), np.average(f, weights=f * f), np.average(k, weights=k * k), np.cov(v[:1])
[np.quantile(m, [0, 0.25, 0.5, 0.6, 1], 1, method=how) for how in METHODS]
[np.percentile(k, 50, method=how) for how in METHODS], np.quantile(k, 1), np.quantile(f, 0.3)
[np.nanquantile(holes, [0, 0.25, 0.5, 0.6, 1], 1, method=how) for how in METHODS]
np.quantile(holes, 0.5, 0), np.nanpercentile(holes, [[10, 90]]), np.nanquantile(k, 0.3)
np.quantile(v, [0, 0.3, 1], method="inverted_cdf", weights=abs(k))
np.percentile(m, 40, 1, method="inverted_cdf", weights=p[:4])
np.nanquantile(holes[:2], [0.2, 1], 1, method="inverted_cdf", weights=long[:14].reshape(2, 7) ** 2)
np.nanmedian(holes), np.nanmedian(holes, 1, keepdims=True), np.nanmedian(k), np.nanmedian(m[:0], 0)
np.nanmax(holes, 1), np.nanmin(holes, 1, initial=0), np.nanmin(holes, where=holes > 0, initial=9)
np.nanargmax(holes, 0), np.nanargmin(holes), np.nanprod(holes, 1), np.nancumsum(holes, 1), np.nansum(k)
np.nanmean(holes, 0, keepdims=True), np.nanstd(holes, 1, ddof=1), np.nancumprod(holes)
np.apply_along_axis(lambda x: float(x[0]), 0, m), np.apply_along_axis(np.sum, -1, km)
np.select([k > 0], [km[0, 0]]), np.piecewise(2.0, [True, False], [1, 2]), k.choose(v, t, mode="clip")
"""

METHODS = """inverted_cdf averaged_inverted_cdf closest_observation interpolated_inverted_cdf hazen
    weibull linear median_unbiased normal_unbiased lower higher midpoint nearest""".split()

FAULTY = """
np.cbrt(z), np.ldexp(v, v), np.fmod(z, 2), np.frexp(z), np.isposinf(z), np.asarray_chkfinite(odd)
np.zeros(2, order="K"), np.reshape(m, -1, "K"), m.ravel("Z"), np.asarray(m.T, order="C", copy=False)
np.arange(), np.geomspace(0, 1), np.diag(cube), np.vander(m), np.sort(v, order="a"), np.ix_(m)
np.block([u, [u]]), np.block([]), np.block([(u, u)]), np.split(v, 2), np.rollaxis(m, 0, 4)
np.delete(v, 9), np.delete(v, [9]), np.delete(v, [1.0]), np.delete(v, [True]), np.resize(v, -1)
np.insert(v, 10, 0), np.insert(v, [1, 10], 0), np.insert(v, km, 0), np.trim_zeros(v, "x")
np.pad(v, -1), np.pad(v, 1.5), np.pad(v, 1, "x"), np.pad(v, 1, "edge", end_values=1), np.pad(v[:0], 1, "mean")
np.pad(m, (1, 2, 3)), np.pad(v, 1, "maximum", stat_length=0), np.pad(v, (1, -1), "mean")
np.lib.stride_tricks.sliding_window_view(v, 10), np.lib.stride_tricks.sliding_window_view(m, 2)
np.unravel_index(12, (3, 4)), np.unravel_index(1.0, 3), np.ravel_multi_index((3, 0), (3, 4))
np.choose(k, [v, v]), np.select([k], [v]), np.select([], []), np.compress(k + 9, u), np.piecewise(v, [v > 0], [1, 2, 3])
np.partition(v, 9), np.argpartition(v, 1.5), np.lexsort(()), np.lexsort((u, v)), np.unique(m, axis=2)
np.convolve(v, []), np.convolve(m, v), np.correlate(v, u, "x"), np.interp(v, t, u), np.interp(v, [], [])
np.gradient(v[:1]), np.gradient(m, 1, 2, 3), np.gradient(v, u), np.ediff1d(k, 0.5), np.inner(m, v)
np.average(m, weights=u), np.average(m, 0, u), np.average(u, weights=u * 0), np.cov(cube), np.cov(v, fweights=p)
np.quantile(v, 2), np.percentile(v, -1), np.quantile(v, 0.5, method="x"), np.quantile(v, 0.5, weights=p)
np.quantile(z, 0.5), np.quantile(v, 0.5, method="inverted_cdf", weights=v), np.nanargmax(holes, 1)
"""
