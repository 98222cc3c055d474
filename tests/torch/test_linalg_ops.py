"""torch.linalg through the back end, with gradients."""

import pytest
import torch
from compiled import check, compiled
from torch import linalg


def draw(*shape, dtype=torch.float64):
    return torch.randn(*shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


def systems(a, b):
    return (
        linalg.inv(a),
        linalg.solve(a, b),
        linalg.solve(a, b[..., 0]),
        linalg.solve(a[0], b.mT, left=False),
        linalg.solve_triangular(a, b.mT, upper=True, left=False, unitriangular=True),
        linalg.det(a),
        *linalg.slogdet(a),
    )


def factors(a, b):
    positive = a @ a.mH + 1
    values, vectors = linalg.eigh(positive, "U")
    u, s, vh = linalg.svd(b, full_matrices=False)
    return (
        torch.cholesky_solve(b, linalg.cholesky(positive, upper=True), upper=True),
        *linalg.qr(b),
        (vectors * values.sqrt()[:, None]) @ vectors.mH,
        (u * s[:, None] ** 2) @ vh,
    )


@pytest.mark.parametrize("function", [systems, factors])
@pytest.mark.parametrize("dtype", [torch.float32, torch.complex128])
def test_results_and_gradients(function, dtype):
    a, b = draw(2, 5, 5, dtype=dtype) + 3 * torch.eye(5), draw(2, 5, 3, dtype=dtype)
    check(function, a, b, tolerance=2e-4)


def test_values_alone_at_any_size():
    def function(a):
        return linalg.eigvalsh(a), linalg.svdvals(a), linalg.qr(a, "r")[1], *linalg.lu_factor(a)

    check(function, draw(30, 30), gradients=False, dynamic=True)


def test_a_failure_is_reported_as_pytorch_reports_it():
    a = torch.stack([torch.eye(3), torch.ones(3, 3)])
    check(lambda a: (linalg.cholesky_ex(a)[1], linalg.inv_ex(a)[1]), a, gradients=False)
    with pytest.raises(linalg.LinAlgError, match="singular"):
        compiled(linalg.inv)(a)


@pytest.mark.parametrize("name", ["inv", "det", "slogdet", "cholesky", "qr", "eigh", "svd"])
@pytest.mark.parametrize("dtype", [torch.int64, torch.bfloat16])
def test_a_dtype_that_pytorch_refuses_is_refused(name, dtype):
    with pytest.raises(RuntimeError):
        compiled(getattr(torch.linalg, name))(torch.eye(3, dtype=dtype))
