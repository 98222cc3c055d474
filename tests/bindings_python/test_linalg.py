"""stitchjit.linalg beside numpy.linalg, and its gradients beside PyTorch's."""

import numpy as np
import pytest
import torch
from support import counting, run_python

import stitchjit as sj

KINDS = "float64", "complex128"
LinAlgError = np.linalg.LinAlgError


def draw(*shape, dtype="float64", seed=0):
    real, imag = np.random.default_rng([seed, *shape]).normal(size=(2, *shape))
    return (real + 1j * imag if np.dtype(dtype).kind == "c" else real).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def definite(*shape, dtype="float64"):
    x = draw(*shape, dtype=dtype)
    return x @ adjoint(x) + shape[-1] * np.eye(shape[-1], dtype=dtype)


def assert_close(found, expected, tolerance=None):
    if isinstance(expected, tuple):
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None)
        for pair in zip(found, expected, strict=True):
            assert_close(*pair, tolerance)
        return
    assert isinstance(found, sj.Array)
    found, expected = np.asarray(found), np.asarray(expected)
    tolerance = tolerance or (1e-5 if expected.dtype.char in "fF" else 1e-9)
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale, strict=True)


def check(name, *args, **kwargs):
    ours = [sj.asarray(x) if isinstance(x, np.ndarray) else x for x in args]
    found = getattr(sj.linalg, name)(*ours, **kwargs)
    assert_close(found, getattr(np.linalg, name)(*args, **kwargs))


SQUARES = [(0, 0), (0, 2, 2), (1, 1), (3, 3), (2, 3, 5, 5), (37, 37), (3, 70, 70), (301, 301)]
RECTANGLES = [
    (4, 4),
    (2, 7, 3),
    (3, 7),
    (1, 5),
    (150, 140),
    (400, 45),
    (45, 130),
    (2, 0, 3),
    (3, 0),
]


@pytest.mark.parametrize("dtype", [*KINDS, "float32", "complex64"])
@pytest.mark.parametrize("shape", SQUARES)
def test_square_matrices(shape, dtype):
    a, positive = draw(*shape, dtype=dtype), definite(*shape, dtype=dtype)
    for name in "inv", "slogdet":
        check(name, a)
    check("det", a / max(1, shape[-1] / 3) ** 0.5)
    check("solve", a, draw(shape[-1], dtype=dtype))
    check("solve", a, draw(*shape[:-1], 41, dtype=dtype))
    check("solve", a, draw(2, *shape[:-1], 2))
    check("matrix_power", positive, -3)
    for upper, triangle in (False, np.tril(positive)), (True, np.triu(positive)):
        check("cholesky", triangle, upper=upper)
        check("eigvalsh", triangle, "LU"[upper])
        b = draw(*shape[:-1], 3, dtype=dtype)
        found = sj.linalg.solve_triangular(positive, b, upper=upper)
        assert_close(found, np.linalg.solve(triangle, b))


@pytest.mark.parametrize("dtype", KINDS)
@pytest.mark.parametrize("shape", SQUARES[:-1] + [(170, 170)])
def test_eigenvectors(shape, dtype):
    a = draw(*shape, dtype=dtype)
    for x, (w, v) in [(a, sj.linalg.eig(a))] + [
        (a + adjoint(a), sj.linalg.eigh(a + adjoint(a), uplo)) for uplo in "LU"
    ]:
        assert_close(v * w[..., None, :], x @ np.asarray(v))
        assert_close(sj.linalg.norm(v, axis=-2), np.ones(shape[:-1]))
    for found in sj.linalg.eigvals(a), sj.linalg.eig(a).eigenvalues:
        expected = np.linalg.eigvals(a)
        assert found.dtype == expected.dtype
        assert_close(sj.sort(found.real), np.sort(expected.real))


@pytest.mark.parametrize("dtype", KINDS)
@pytest.mark.parametrize("shape", RECTANGLES)
def test_rectangular_matrices(shape, dtype):
    a, k = draw(*shape, dtype=dtype), min(shape[-2:])
    for mode in "reduced", "complete", "r":
        check("qr", a, mode)
    for name in "svdvals", "pinv":
        check(name, a)
    for full in True, False:
        u, s, vh = sj.linalg.svd(a, full)
        assert [u.shape, s.shape, vh.shape] == [x.shape for x in np.linalg.svd(a, full)]
        assert_close(u[..., :k] * s[..., None, :] @ vh[..., :k, :], a)
        for product in adjoint(u) @ u, vh @ adjoint(vh):
            assert_close(product, np.eye(product.shape[-1], dtype=dtype) + np.zeros(product.shape))
    for sides in () if a.ndim > 2 else ((), (3,), (0,)):
        check("lstsq", a, draw(len(a), *sides, dtype=dtype))


@pytest.mark.parametrize("dtype", KINDS)
def test_factors_that_report_a_failure(dtype):
    a = draw(2, 40, 40, dtype=dtype)
    lu, pivots = sj.linalg.lu_factor(a)
    rows = sj.linalg.pivot_order(pivots).numpy()[..., None]
    assert_close((sj.tril(lu, -1) + np.eye(40)) @ sj.triu(lu), np.take_along_axis(a, rows, 1))
    with pytest.raises(IndexError):
        sj.linalg.pivot_order([0, 2]).numpy()
    triangle, failed_order = sj.linalg.try_cholesky([np.diag([4, 9]), np.diag([4, -9])])
    assert (triangle[0].tolist(), failed_order.tolist()) == ([[2, 0], [0, 3]], [0, 2])


def test_vectors_have_numpys_signs():
    check("eigh", definite(6, 6))
    check("eigh", definite(6, 6), "U")
    check("svd", draw(7, 4))
    check("eig", draw(5, 5))
    check("eig", np.triu(draw(4, 4)))


def test_matrices_of_low_rank():
    a = draw(9, 3) @ draw(3, 6)
    for options in {}, {"tol": 1e-3}, {"rtol": 0.9}, {"rtol": np.array([0.9, 1e-9])}:
        check("matrix_rank", a, **options)
    for options in {"rcond": 0.5}, {"rtol": None}, {"rtol": np.array([0.9, 1e-9])}:
        check("pinv", np.stack([a, 2 * a]), **options)
    check("lstsq", a, draw(9))
    check("lstsq", a, draw(9), rcond=0.5)
    check("matrix_rank", np.tril(a.T @ a), hermitian=True)
    check("matrix_rank", np.zeros((3, 3)))


@pytest.mark.parametrize("dtype", [*KINDS, "float32", "int32"])
def test_norms(dtype):
    x = (5 * draw(3, 4, 5, dtype=dtype if dtype in KINDS else "float64")).astype(dtype)
    for keepdims in False, True:
        check("norm", x, keepdims=keepdims)
        for order in None, 0, 1, 2, 3, 0.5, np.inf, -np.inf:
            check("norm", x, order, 1, keepdims)
            check("vector_norm", x, axis=(0, 2), ord=order, keepdims=keepdims)
        for order in None, "fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf:
            check("norm", x, order, (2, 0), keepdims)
            check("matrix_norm", x, ord=order, keepdims=keepdims)
            check("cond", x[..., :4], order)
    check("norm", x[:0, 0, 0], np.inf)


def test_products():
    a, b = draw(4, 1, 3), draw(5, 3)
    check("cross", a, b)
    check("cross", b.T, b.T[::-1], axis=0)
    check("outer", b[0], b[:, 0])
    check("trace", draw(2, 4, 4), offset=1)
    check("diagonal", draw(2, 4, 4), offset=-1)
    check("multi_dot", [draw(9), draw(9, 2), draw(2, 7), draw(7, 3)])
    check("tensorinv", draw(2, 3, 6))
    check("tensorsolve", draw(2, 6, 3), draw(6), axes=(0, 2))
    check("qr", b, "raw")
    for n in 0, 1, 5:
        check("matrix_power", np.arange(8).reshape(2, 2, 2), n)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_cross_takes_numpys_axes_and_vectors_in_a_plane():
    a, b = draw(3, 4), draw(5, 4, 3)
    for x, y, axes in (a, b, (0, 2, 1)), (a[:2], b, (0,)), (a[:2], b[..., 1:], (0,)):
        assert_close(sj.cross(x, y, *axes), np.cross(x, y, *axes))
    with pytest.raises(ValueError, match="3 elements"):
        sj.cross(a, a)


@pytest.mark.parametrize(("count", "n"), [(20_000, 1), (20_000, 3), (501, 2), (501, 7), (99, 32)])
def test_many_small_systems(count, n):
    a, b = draw(2, count, n, n), draw(2, count, n, 2)
    a[0, :, 0, 0] *= n == 1  # These need their pivots.
    for name in "inv", "det", "slogdet":
        check(name, a)
    check("solve", a, b)
    check("cholesky", definite(2 * count, n, n))
    assert_close(sj.linalg.solve_triangular(a[1], b, upper=True), np.linalg.solve(np.triu(a[1]), b))
    a[1, 77] = 0
    check("det", a)
    check("slogdet", a)
    with pytest.raises(LinAlgError, match="Singular matrix"):
        sj.linalg.solve(a, b)
    with pytest.raises(LinAlgError, match="not positive definite"):
        sj.linalg.cholesky(a)


def test_a_small_system_has_the_same_bits_alone_and_among_many():
    a = draw(2**15, 3, 3)
    for function in sj.linalg.inv, sj.linalg.det:
        for count in 1, 50:
            np.testing.assert_array_equal(function(a)[:count], function(a[:count]))


@pytest.mark.parametrize(("count", "n"), [(1, 3), (2**15, 3), (1, 20)])
def test_a_determinant_does_not_overflow_on_the_way(count, n):
    a = np.diag([1e200, 1e200, 3e-200] + [1] * (n - 3)) + np.zeros((count, 1, 1))
    assert_close(sj.linalg.det(a), np.full(count, 3e200))


@pytest.mark.parametrize("n", [2, 200])
def test_errors_are_raised_at_the_call(n):
    singular, broken = np.ones((n, n)), np.full((n, n), np.nan)
    for name, x, message in [
        ("inv", singular, "Singular matrix"),
        ("cholesky", -singular, "not positive definite"),
        ("svd", broken, "did not converge"),
        ("pinv", broken, "did not converge"),
        ("eig", broken, "infs or NaNs"),
        ("det", singular[1:], "needs square matrices"),
        ("qr", singular[0], "needs two axes"),
    ]:
        with pytest.raises(LinAlgError, match=message):
            getattr(sj.linalg, name)(x)
    with pytest.raises(ValueError, match="right-hand side"):
        sj.linalg.solve(singular, np.ones(n + 1))
    assert sj.isnan(sj.linalg.eigh(broken).eigenvalues).all()
    assert sj.isnan(sj.linalg.inv(broken)).all()
    assert float(sj.linalg.cond(singular, 1)) == np.inf


def test_a_trace_and_a_loop_find_a_singular_matrix_when_they_run():
    program = sj.trace_program(sj.linalg.inv, {"a": np.eye(2)}, dynamic={"a": {0: "n", 1: "n"}})
    assert_close(program.run({"a": definite(9, 9)})[0], np.linalg.inv(definite(9, 9)))
    with pytest.raises(LinAlgError):
        program.run({"a": np.ones((3, 3))})[0].numpy()

    def step(x, a):
        calls.append(a)
        return sj.linalg.solve(a, x), None

    calls, matrices = [], definite(6, 3, 3)
    expected = np.linalg.solve(np.linalg.multi_dot(matrices), np.ones(3))
    assert_close(sj.scan(step, sj.ones(3), sj.asarray(matrices))[0], expected)
    assert len(calls) == 1
    with pytest.raises(LinAlgError):
        sj.scan(step, sj.ones(3), sj.ones((6, 3, 3)))[0].numpy()


@pytest.mark.fused
def test_a_new_size_is_no_new_compile():
    for n in 59, 60, 67:
        with counting() as rise:
            a = sj.asarray(definite(n, n), dtype="float32")
            sj.sync(sj.linalg.inv(a), sj.linalg.eigh(a), sj.linalg.qr(a), sj.linalg.svd(a))
    assert rise["kernels_compiled"] == 0


def test_bits_do_not_depend_on_threads():
    source = """
        import hashlib, sys, numpy as np, stitchjit as sj
        sj.configure(num_threads=int(sys.argv[1]))
        real, imag = np.random.default_rng(0).normal(size=(2, 333, 333))
        digest = hashlib.sha256()
        for a in real, real[:200, :200] + 1j * imag[:200, :200]:
            f = sj.linalg
            for x in f.inv(a), f.solve(a, a[:, :40]), *f.qr(a), *f.eigh(a), *f.svd(a):
                digest.update(x.numpy().tobytes())
        print(digest.hexdigest())
    """
    assert run_python(source, "1") == run_python(source, "3")


def weighted(xp, x):
    """A real number that depends on every element, and on both of a complex one's parts."""
    weights = xp.asarray(draw(*x.shape, dtype="complex128", seed=1))
    return (x * weights).real.sum()


def hermitian(x):
    return x @ adjoint(x) + adjoint(x) @ x


def rebuilt(values, vectors):
    """A function of the eigenpairs that depends on neither their order nor their phases."""
    return vectors * values[..., None, :] ** 2 @ adjoint(vectors)


def polar(f, x, full):
    u, s, vh = f.svd(x, full_matrices=full)
    return u[..., : s.shape[-1]] * s[..., None, :] ** 2 @ vh[..., : s.shape[-1], :]


SQUARE = (2, 4, 4)
GRADIENTS = {
    "inv": (lambda f, x: f.inv(x), SQUARE),
    "det": (lambda f, x: f.det(x), SQUARE),
    "slogdet": (lambda f, x: f.slogdet(x)[0] + f.slogdet(x)[1], SQUARE),
    "solve": (lambda f, x: f.solve(x[0], x[..., :2]) + f.solve(x, x[0, 0])[..., None], SQUARE),
    "triangular": (lambda f, x: f.solve_triangular(x[0], x[1], upper=True), SQUARE),
    "unit": (lambda f, x: f.solve_triangular(x, x[1], upper=False, unitriangular=True), SQUARE),
    "cholesky": (lambda f, x: f.cholesky(hermitian(x)), SQUARE),
    "upper": (lambda f, x: f.cholesky(hermitian(x), upper=True), SQUARE),
    "lu": (lambda f, x: f.lu_factor(x)[0], SQUARE),
    "eigh": (lambda f, x: rebuilt(*f.eigh(hermitian(x))), SQUARE),
    "eigvalsh": (lambda f, x: f.eigvalsh(hermitian(x)), SQUARE),
    "eig": (lambda f, x: rebuilt(*f.eig(x)), SQUARE),
    "eigvals": (lambda f, x: (f.eigvals(x) ** 3).sum(-1), SQUARE),
    "matrix_power": (lambda f, x: f.matrix_power(x, -2), SQUARE),
    "cross": (lambda f, x: f.cross(x[0], x[1]), (2, 4, 3)),
    "norms": (
        lambda f, x: f.norm(x) + f.matrix_norm(x, ord="nuc") + f.vector_norm(x, ord=3),
        SQUARE,
    ),
    "lstsq": (lambda f, x: f.lstsq(x[:, :3], x[:, 3:])[0], (7, 5)),
    "many": (lambda f, x: f.inv(hermitian(x)) * f.det(x)[:, None, None], (2**15, 2, 2)),
}
for shape in (2, 5, 3), (3, 5), (3, 3):
    GRADIENTS |= {
        f"qr {shape}": (lambda f, x: f.qr(x)[0] @ f.qr(x)[1] ** 2, shape),
        f"svd {shape}": (lambda f, x: polar(f, x, False) + polar(f, x, True), shape),
        f"svdvals {shape}": (lambda f, x: f.svdvals(x), shape),
        f"pinv {shape}": (lambda f, x: f.pinv(x), shape),
    }


@pytest.mark.parametrize("dtype", KINDS)
@pytest.mark.parametrize("name", GRADIENTS)
def test_first_and_second_gradients(name, dtype):
    function, shape = GRADIENTS[name]
    parts = draw(2, *shape)

    def loss(xp, x):
        return weighted(xp, function(xp.linalg, x[0] + 1j * x[1] if dtype in KINDS[1:] else x[0]))

    x, twin = sj.asarray(parts, requires_grad=True), torch.asarray(parts, requires_grad=True)
    (first,) = sj.grad(loss(sj, x), [x], create_graph=True)
    (expected,) = torch.autograd.grad(loss(torch, twin), [twin], create_graph=True)
    assert_close(first, expected.detach().numpy())
    (second,) = sj.grad(weighted(sj, first), [x])
    assert_close(second, torch.autograd.grad(weighted(torch, expected), [twin])[0].numpy(), 1e-7)


def test_gradients_where_formulas_divide_by_zero():
    def gradient(function, value):
        x = sj.asarray(value, requires_grad=True)
        return sj.grad(function(x).sum(), [x])[0]

    assert_close(gradient(sj.linalg.det, [[1.0, 2], [2, 4]]), np.array([[4.0, -2], [-2, 1]]))
    for function in sj.linalg.svdvals, sj.linalg.eigvalsh:
        assert_close(gradient(function, np.eye(3)), np.eye(3))
    assert_close(gradient(sj.linalg.pinv, np.eye(3)), -np.ones((3, 3)))
    assert_close(gradient(sj.linalg.norm, np.zeros(3)), np.zeros(3))


@pytest.mark.parametrize(
    "basis", [lambda x: sj.linalg.qr(x, "complete").Q, lambda x: sj.linalg.svd(x).U]
)
def test_the_columns_that_complete_a_basis_have_a_gradient(basis):
    x = sj.asarray(draw(5, 2), requires_grad=True)
    rest = basis(x)[:, 2:]
    (found,) = sj.grad(weighted(sj, rest @ rest.T), [x])
    assert_close(found, sj.grad(weighted(sj, -x @ sj.linalg.pinv(x)), [x])[0].numpy())


def gradient(function, x):
    x = sj.asarray(x, requires_grad=True)
    return np.asarray(sj.grad(function(x), [x])[0])


@pytest.mark.parametrize("q", [np.eye(3), np.linalg.qr(draw(3, 3)).Q])
def test_the_polar_factor_has_a_gradient_where_singular_values_are_equal(q):
    weights = np.arange(9.0).reshape(3, 3)

    def loss(x):
        u, _, vh = sj.linalg.svd(x)
        return (u @ vh * weights).sum()

    np.testing.assert_allclose(gradient(loss, q), (weights - q @ weights.T @ q) / 2, atol=1e-12)


@pytest.mark.parametrize("scale", [1e160, 1e-158])
def test_singular_values_have_a_gradient_at_any_scale(scale):
    found = gradient(lambda x: sj.linalg.svdvals(x).sum(), np.diag([2.0, 1]) * scale)
    np.testing.assert_allclose(found, np.eye(2), atol=1e-15)


@pytest.mark.parametrize("diagonal", [[1e15, 1e-15, 0], [1e40, 1, 0], [1e300, 0], [1e-200, 1e-200]])
def test_the_gradient_of_a_determinant_at_any_scale(diagonal):
    expected = np.diag([np.prod(np.delete(diagonal, i)) for i in range(len(diagonal))])
    assert_close(sj.asarray(gradient(sj.linalg.det, np.diag(diagonal))), expected, 1e-15)


@pytest.mark.parametrize("count", [1, 40_000])
def test_extreme_determinants_do_not_depend_on_the_size_of_the_stack(count):
    check("slogdet", np.tile([[0, 1.0], [0, np.inf]], (count, 1, 1)))
    check("det", np.tile(np.diag([1.234567e-160, 1e-160, 1e160]), (count, 1, 1)))


@pytest.mark.parametrize("n, dtype", [(3, "float64"), (40, "float64"), (3, "complex128")])
def test_cholesky_passes_a_nan_on(n, dtype):
    a = definite(n, n, dtype=dtype)
    a[1, 1] = np.nan
    assert sj.isnan(sj.linalg.cholesky(a)[-1, -1])


@pytest.mark.parametrize("left, right", [((3, 1, 0), (0, 4)), ((3, 1, 2), (2, 0))])
def test_products_of_empty_matrices(left, right):
    check("matmul", np.ones(left), np.ones(right))
