"""A second set of calls: NumPy's functions beyond those that most programs spend their time in."""

from .cases import Call, Result, calls_giving

ELEMENTWISE = calls_giving(
    Result.ARRAY,
    cbrt="np.cbrt(x)",
    deg2rad="np.deg2rad(x)",
    exp2="np.exp2(x)",
    rint="np.rint(x)",
    spacing="np.spacing(x)",
    fmax="np.fmax(x, y)",
    fmod="np.fmod(x, y)",
    heaviside="np.heaviside(x, y)",
    ldexp="np.ldexp(x, digits)",
    logaddexp2="np.logaddexp2(x, y)",
    angle="np.angle(z)",
    sinc="np.sinc(x)",
    isclose="np.isclose(x, y)",
    nan_to_num="np.nan_to_num(holes)",
    polyval="np.polyval(few, x)",
    select="np.select([mask], [x], y)",
    choose="np.choose(bits, [x, y])",
)
CREATION = calls_giving(
    Result.ARRAY,
    arange_float="np.arange(0.5, n)",
    logspace="np.logspace(0, 1, n)",
    diag="np.diag(row)",
    diagonal="np.diag(m).copy()",
    identity="np.identity(side)",
    tri="np.tri(side)",
    triu="np.triu(m)",
    vander="np.vander(x, 4)",
    indices="np.indices(m.shape)",
    mgrid="np.mgrid[:side, :side]",
)
# Where our result is a view that a sync leaves as it is, an operation follows, to make it compute.
ARRANGING = calls_giving(
    Result.ARRAY,
    r_="np.r_[0, x, y]",
    c_="np.c_[x, y]",
    hstack="np.hstack([x, y])",
    vstack="np.vstack([x, y])",
    column_stack="np.column_stack([x, y])",
    block="np.block([[m, m], [m, m]])",
    append="np.append(x, 1.0)",
    insert="np.insert(x, 3, 1.0)",
    delete="np.delete(x, 3)",
    delete_many="np.delete(x, wanted)",
    resize="np.resize(row, n) * 2",
    tile="np.tile(row, side) * 2",
    repeat="np.repeat(x, 2) * 2",
    pad_reflect="np.pad(m, 2, 'reflect')",
    pad_mean="np.pad(m, 2, 'mean')",
    meshgrid="np.add(*np.meshgrid(row, row))",
    fortran="np.asfortranarray(m) * 2",
    ix_="m[np.ix_(rows, rows)]",
    extract="np.extract(mask, x)",
    argwhere="np.argwhere(block)",
)
ORDERING = calls_giving(
    Result.ARRAY,
    partition="np.partition(x, n // 2)[n // 2]",
    argpartition="np.argpartition(x, 5)[5]",
    argpartition_rows="np.argpartition(m, 3)[:, 3]",
    partition_rows="np.partition(m, side // 2)[:, side // 2]",
    lexsort="np.lexsort((x, k))",
    unique_rows="np.unique(pairs, axis=0)",
    intersect1d="np.intersect1d(k, wanted)",
    setdiff1d="np.setdiff1d(k, wanted)",
    nanmedian="np.nanmedian(holes)",
    nanpercentile="np.nanpercentile(holes, 90)",
)
STATISTICS = calls_giving(
    Result.ARRAY,
    average="np.average(x, weights=y)",
    cov="np.cov(x, y)",
    corrcoef="np.corrcoef(m)",
    nansum="np.nansum(holes)",
    nanmean="np.nanmean(holes)",
    nanstd="np.nanstd(holes)",
    nanmax="np.nanmax(holes)",
    nanargmax="np.nanargmax(holes)",
    ptp="np.ptp(x)",
    kron="np.kron(m, few)",
    inner="np.inner(x, y)",
)
SIGNALS = calls_giving(
    Result.ARRAY,
    convolve_short="np.convolve(x, few, 'same')",
    convolve_medium="np.convolve(x, x[:15], 'same')",
    convolve_long="np.convolve(x, row)",
    autocorrelate="np.correlate(row, row, 'full')",
    rolling_mean="windows(x, 8).mean(-1)",
    interp="np.interp(x, edges, row)",
    interp_sorted="np.interp(ramp * ramp, ramp, y)",
    gradient="np.gradient(x)",
    gradient_uneven="np.gradient(x, ramp)",
    trapezoid="np.trapezoid(x, ramp)",
    unwrap="np.unwrap(x, period=0.5)",
)
SEVERAL = calls_giving(
    Result.ARRAYS,
    frexp="np.frexp(x)",
    modf="np.modf(x)",
    triu_indices="np.triu_indices(side)",
    unravel_index="np.unravel_index(k, m.shape)",
)
QUERIES = calls_giving(
    Result.HOST,
    shape="np.shape(x)",
    ndim="np.ndim(x)",
    isscalar="np.isscalar(x)",
    iscomplexobj="np.iscomplexobj(x)",
    allclose="np.allclose(x, y)",
    array_equal="np.array_equal(x, y)",
)
SCALARS = calls_giving(Result.ARRAY, complex_scalar="z[1] * z[2] + z[3] / 2")

NAMES: list[Call] = [
    *ELEMENTWISE, *CREATION, *ARRANGING, *ORDERING, *STATISTICS, *SIGNALS, *SEVERAL, *QUERIES,
    *SCALARS,
]  # fmt: skip
