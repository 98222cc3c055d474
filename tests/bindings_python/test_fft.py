"""Fourier transforms, against NumPy's."""

import numpy as np
import pytest
import scipy.fft
from hypothesis import given, settings
from hypothesis import strategies as st
from support import counting, run_python, shapes

import stitchjit as sj

OF_LINES = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
OF_AXES = ["fftn", "ifftn", "rfftn", "irfftn"]
TAKE_REALS = ("rfft", "ihfft")
norms = st.sampled_from([None, "backward", "ortho", "forward"])


def noise(shape, dtype="float64"):
    real, imag = np.random.default_rng(0).standard_normal((2, *shape))
    return (real + 1j * imag if "complex" in dtype else real * 3).astype(dtype)


def operand_of(name, shape, bits=64):
    return noise(shape, f"float{bits}" if name.startswith(TAKE_REALS) else f"complex{2 * bits}")


def assert_close(actual, expected, ulps=6):
    """The error is measured over the whole array, as the transforms' own bounds are."""
    assert isinstance(actual, sj.Array)
    actual = np.asarray(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    error, size = (np.linalg.norm(x.astype(complex).ravel()) for x in (actual - expected, expected))
    assert error <= ulps * np.finfo(expected.dtype).eps * max(size, 1)


def check(name, x, *arguments, **options):
    expected = getattr(np.fft, name)(x, *arguments, **options)
    assert_close(getattr(sj.fft, name)(sj.asarray(x), *arguments, **options), expected)


@pytest.mark.parametrize("bits", [32, 64])
@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
def test_every_short_length_alone_in_rows_and_in_columns(name, bits):
    for n in [*range(1, 132), 194, 202, 243, 256, 343, 400, 512, 625, 1009]:
        for shape, axis in ((n,), 0), ((19, n), 1), ((2, n, 19), 1):
            check(name, operand_of(name, shape, bits), n, axis)


@pytest.mark.parametrize(
    "shape, axis",
    [((n,), 0) for n in (4096, 2**16, 3**9, 44_100, 10_007, 2 * 10_007, 97 * 89)]
    + [((5, 5000), 1), ((5000, 3), 0), ((1500, 70), 0), ((3, 200, 2), 1)],
)
def test_long_lines(shape, axis):
    for name in "fft", "rfft", "irfft":
        for bits in 32, 64:
            check(name, operand_of(name, shape, bits), shape[axis], axis)
    check("ifftn", noise(shape), axes=range(len(shape))[::-1])


@pytest.mark.parametrize("name", OF_LINES)
@given(
    shape=shapes(min_dims=1, min_side=2, max_side=9),
    dtype=st.sampled_from(
        ["bool", "int8", "int64", "float32", "float64", "complex64", "complex128"]
    ),
    n=st.none() | st.integers(1, 12),
    norm=norms,
    data=st.data(),
)
def test_lengths_norms_and_dtypes(name, shape, dtype, n, norm, data):
    x = noise(shape, dtype)
    axis = data.draw(st.integers(-x.ndim, x.ndim - 1))
    check(name, x.real if name.startswith(TAKE_REALS) else x, n, axis, norm)


@pytest.mark.parametrize("name", OF_AXES)
@settings(max_examples=2 * settings.default.max_examples)
@given(shape=shapes(min_dims=1, max_dims=4, min_side=2, max_side=9), norm=norms, data=st.data())
def test_several_axes_which_may_repeat(name, shape, norm, data):
    axes = data.draw(st.none() | st.lists(st.integers(-len(shape), len(shape) - 1), min_size=1))
    lengths = st.tuples(*[st.integers(1, 7) | st.just(-1)] * len(axes or ()))
    s = data.draw(st.none() | lengths) if axes else None
    check(name, operand_of(name, shape).T.copy().T, s, axes and axes[:], norm)


def test_forms_for_matrices_halves_and_empty_arrays():
    for name in "fft2", "ifft2", "rfft2", "irfft2":
        check(name, noise((3, 6, 5)))
        check(name, noise((0, 6, 5)))
    for name in "fft", "irfft":
        check(name, noise((6,), "float16"))
    for axes in (0,), (0, 1), (1, 1):
        ours, theirs = (m.fft.irfftn(noise((4, 6), "float16"), axes=axes) for m in (sj, np))
        np.testing.assert_allclose(ours, theirs, atol=4e-3, strict=True)  # NumPy scales by halves.
    check("fft", np.zeros((2, 0)), 3)
    assert sj.fft.fftn(sj.ones(3), axes=()).tolist() == [1, 1, 1]


def test_a_real_signal_has_an_exactly_symmetric_spectrum():
    for n in 7, 100, 101, 1000:
        bins = np.asarray(sj.fft.fft(noise((n,))))
        assert bins[0].imag == 0 and (bins[1:] == bins[:0:-1].conj()).all()
    assert sj.fft.fft([0, 1, 0, 0]).tolist() == [1, -1j, -1, 1j]


def test_a_nan_stays_in_its_line():
    x = noise((9, 16))
    x[4, 3] = np.nan
    assert np.isnan(np.asarray(sj.fft.rfft(x))).any(1).tolist() == [i == 4 for i in range(9)]


def test_out():
    z = noise((4, 6), "complex128")
    x = sj.asarray(z)
    assert sj.fft.fft2(x, out=x) is x
    assert_close(x, np.fft.fft2(z))
    out = np.zeros((4, 4), np.complex64)
    assert sj.fft.ihfft(z.real, out=out) is out
    np.testing.assert_allclose(out, np.fft.ihfft(z.real), 1e-6, 1e-7)


@pytest.mark.parametrize(
    "call, error",
    [
        (lambda m, x: m.fft(x, 0), ValueError),
        (lambda m, x: m.fft(x, -1), ValueError),
        (lambda m, x: m.fft(x, 2.0), TypeError),
        (lambda m, x: m.fft(x[:, :0]), ValueError),
        (lambda m, x: m.fft(x, axis=2), IndexError),
        (lambda m, x: m.fft(x[0, 0]), IndexError),
        (lambda m, x: m.fft(x, norm="none"), ValueError),
        (lambda m, x: m.fft(x, out=np.zeros(x.shape)), TypeError),
        (lambda m, x: m.fft(x, out=np.zeros((2, 3), complex)), ValueError),
        (lambda m, x: m.fft(x, 2**62), ValueError),
        (lambda m, x: m.rfft(x * 1j), TypeError),
        (lambda m, x: m.irfft(x[:, :1]), ValueError),
        (lambda m, x: m.fft2(x[0]), IndexError),
        (lambda m, x: m.fftn(x, (2, 2), (0,)), ValueError),
        (lambda m, x: m.fftn(x, (-2,), (0,)), ValueError),
        (lambda m, x: m.rfftn(x, axes=()), IndexError),
        (lambda m, x: m.fftfreq(2.0), ValueError),
    ],
)
def test_errors_are_numpys(call, error):
    for module in np, sj:
        with pytest.raises(error):
            call(module.fft, module.ones((2, 4)))


def test_lengths_without_axes_are_deprecated():
    with pytest.deprecated_call():
        assert sj.fft.fftn(sj.ones((2, 3, 4)), (5, 6)).shape == (2, 5, 6)
    with pytest.deprecated_call():
        assert sj.fft.irfftn(sj.ones((3, 4)), (5, None), (0, 1)).shape == (5, 6)


def test_frequencies_and_shifts_are_exact():
    for n in 1, 2, 7, 10:
        x = noise((n, 3, 4))
        for name, arguments in [
            *((name, (n, 0.3)) for name in ("fftfreq", "rfftfreq")),
            *(
                (name, (x, axes))
                for name in ("fftshift", "ifftshift")
                for axes in (None, 0, (-1, 0))
            ),
        ]:
            assert_close(getattr(sj.fft, name)(*arguments), getattr(np.fft, name)(*arguments), 0)
    assert sj.fft.fftfreq(sj.asarray([1, 1]).sum()).tolist() == [0, -0.5]
    assert sj.fft.fftfreq(4, d=2, dtype=sj.float32).dtype == sj.float32


@pytest.mark.parametrize("name", OF_AXES)
@pytest.mark.parametrize("s", [(3, 4), (5, 7), (2, 1)])
def test_first_and_second_derivatives(name, s):
    def loss(x):
        y = getattr(sj.fft, name)(x[0] if name == "rfftn" else x[0] + 1j * x[1], s, (2, 0), "ortho")
        return (sj.sin(y.real + 0.5 * y.imag) * sj.asarray(noise(y.shape))).sum()

    def slope(x, create_graph=False):
        x = x if create_graph else sj.asarray(x, requires_grad=True)
        return (sj.grad(loss(x), [x], create_graph=create_graph)[0] * direction).sum()

    point, direction, h = noise((2, 4, 2, 3)), noise((3, 4, 2, 3))[1:], 1e-6
    x = sj.asarray(point, requires_grad=True)
    first = slope(x, create_graph=True)
    second = (sj.grad(first, [x])[0] * direction).sum()
    for found, f in (first, lambda x: loss(sj.asarray(x))), (second, slope):
        expected = float(f(point + h * direction) - f(point - h * direction)) / (2 * h)
        assert float(found) == pytest.approx(expected, rel=1e-6, abs=1e-6)


def test_the_gradient_of_a_real_operand_of_a_complex_transform():
    x, weights = sj.asarray(noise((6,)), requires_grad=True), noise((6,), "complex128")
    for ours, theirs in (sj.fft.fft, np.fft.fft), (sj.fft.ifft, np.fft.ifft):
        assert_close(sj.grad((ours(x) * weights).real.sum(), [x])[0], theirs(weights).real)


def test_a_program_and_a_loop_serve_every_length():
    def smoothed(x):
        n = x.shape[1]
        damping = sj.exp(-sj.fft.rfftfreq(n) * 5)
        step = lambda y, row: (sj.fft.irfft(sj.fft.rfft(y + row) * damping, n), None)  # noqa: E731
        return sj.fft.fftshift(sj.scan(step, x[0], x)[0])

    program = sj.trace_program(smoothed, {"x": noise((3, 8))}, dynamic={"x": {1: "n"}})
    for n in 8, 15, 101:
        x = noise((3, n))
        y = x[0]
        for row in x:
            y = np.fft.irfft(np.fft.rfft(y + row) * np.exp(-np.fft.rfftfreq(n) * 5), n)
        assert_close(program.run({"x": x})[0], np.fft.fftshift(y), 20)


@pytest.mark.fused
def test_a_new_length_needs_no_plan_or_kernel():
    def power(n):
        return sj.sync(abs(sj.fft.fft(sj.asarray(noise((n,))) * 2)))

    power(5000)
    with counting() as rise:
        for n in 4999, 5120, 6006:
            power(n)
    assert (rise["plans_built"], rise["kernels_compiled"]) == (0, 0)


def test_bits_do_not_depend_on_threads(monkeypatch):
    source = """
        import hashlib, numpy as np, stitchjit as sj
        for shape in (30_011,), (5, 6000), (150, 130):
            x = np.random.default_rng(0).random(shape)
            y = sj.fft.irfftn(sj.fft.rfftn(x) * 1j)
            print(hashlib.sha1(y.numpy()).hexdigest())
    """
    printed = set()
    for threads in "1", "3":
        monkeypatch.setenv("STITCHJIT_NUM_THREADS", threads)
        printed.add(run_python(source))
    assert len(printed) == 1


@pytest.mark.parametrize("name", [*OF_LINES, *OF_AXES, "fftshift", "ifftshift"])
def test_scipy_and_numpy_keep_our_arrays(name):
    x = operand_of(name, (6, 10))
    for module in scipy.fft, np.fft:
        assert_close(getattr(module, name)(sj.asarray(x)), getattr(module, name)(x))


def test_scipys_other_transforms():
    x = noise((6, 10))
    for call in (
        lambda x: scipy.fft.rfft2(x, (4, 12), norm="ortho"),
        lambda x: scipy.fft.dct(x),
        lambda x: scipy.fft.ihfftn(x),
        lambda x: scipy.fft.fht(x, 0.1, 0.5),
    ):
        assert_close(call(sj.asarray(x)), call(x))
    assert_close(scipy.fft.fftfreq(5, 0.5, xp=sj), np.fft.fftfreq(5, 0.5))
