"""``torch.linalg``, real and complex.

An op whose name ends in ``_ex`` raises no error. It returns ``info``, which is 0 or else says where
the matrix failed, and PyTorch checks that itself. Its pivots count from 1.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..._plugins.writer import Operand, Term, Unsupported, Writer
from .table import Lowering, lowers, lowers_complex


def _lowers(name: str) -> Callable[[Lowering], Lowering]:
    return lambda lowering: lowers(name)(lowers_complex(name)(lowering))


def _adjoint(g: Writer, x: Term) -> Term:
    return g.conj(x).mT


def _refuse_if(is_asked: Any, option: str) -> None:
    if is_asked:
        raise Unsupported(f"it has the option {option}")


@_lowers("linalg_lu_factor_ex")
def _lu_factor(g: Writer, a: Operand, pivots: bool = True, checks: bool = False) -> list[Term]:
    _refuse_if(checks or not pivots, "check_errors or pivot")
    if a.dims[-1] != a.dims[-2] or a.dims[-1] == 0:
        raise Unsupported("its matrices are empty or not square")
    lu, swaps = g.results(2, "lu_factor", a)
    is_zero = g.equal(g.einsum("...ii->...i", [lu]), 0)
    return [lu, swaps + 1, (g.argmax(is_zero, -1, False) + 1) * g.any(is_zero, [-1], False)]


@_lowers("linalg_lu_solve")
def _lu_solve(g: Writer, lu: Operand, pivots: Term, b: Operand, left: bool, adjoint: bool) -> Term:
    if b.ndim < lu.ndim:
        b = Operand(b[(None,) * (lu.ndim - b.ndim)], b.dtype, (1,) * (lu.ndim - b.ndim) + b.dims)
    order = g.pivot_order(pivots - 1)[(None,) * (b.ndim - lu.ndim) + (..., None)]
    sides = b if left else _adjoint(g, b)  # x a = b is adjoint(a) adjoint(x) = adjoint(b).
    if adjoint == left:
        upper = _adjoint(g, lu)
        x = g.solve_triangular(upper, g.solve_triangular(upper, sides, False, False), True, True)
        x = g.take_along_axis(x, g.argsort(order, -2, False), -2)
    else:
        x = g.solve_triangular(lu, g.take_along_axis(sides, order, -2), False, True)
        x = g.solve_triangular(lu, x, True, False)
    return x if left else _adjoint(g, x)


@_lowers("_linalg_solve_ex")
def _solve(g: Writer, a: Operand, b: Operand, left: bool, checks: bool) -> list[Term]:
    lu, pivots, info = _lu_factor(g, a, True, checks)
    is_vector = b.ndim == 1 or b.dims == a.dims[:-1]
    sides = Operand(b[..., None], b.dtype, (*b.dims, 1)) if is_vector else b
    x = _lu_solve(g, Operand(lu, a.dtype, a.dims), pivots, sides, left, False)
    return [x[..., 0] if is_vector else x, lu, pivots, info]


def _identity(g: Writer, a: Operand) -> Operand:
    return Operand(g.eye(a.dtype, a.size(-1), a.size(-1), 0), a.dtype, a.dims[-2:])


@_lowers("linalg_inv_ex")
def _inverse(g: Writer, a: Operand, checks: bool) -> list[Term]:
    lu, pivots, info = _lu_factor(g, a, True, checks)
    return [_lu_solve(g, Operand(lu, a.dtype, a.dims), pivots, _identity(g, a), True, False), info]


@_lowers("_linalg_det")
def _det(g: Writer, a: Operand) -> list[Term]:
    return [g.det(a), *_lu_factor(g, a)[:2]]


@_lowers("_linalg_slogdet")
def _slogdet(g: Writer, a: Operand) -> list[Term]:
    return [*g.results(2, "slogdet", a), *_lu_factor(g, a)[:2]]


@_lowers("linalg_solve_triangular")
def _solve_triangular(g: Writer, a: Term, b: Term, upper: bool, left: bool, unit: bool) -> Term:
    if left:
        return g.solve_triangular(a, b, upper, unit)
    return g.solve_triangular(a.mT, b.mT, not upper, unit).mT


@_lowers("linalg_cholesky_ex")
def _cholesky(g: Writer, a: Term, upper: bool, checks: bool) -> list[Term]:
    _refuse_if(checks, "check_errors")
    lower, info = g.results(2, "try_cholesky", _adjoint(g, a) if upper else a)
    return [_adjoint(g, lower) if upper else lower, info]


@_lowers("cholesky_solve")
def _cholesky_solve(g: Writer, b: Term, factor: Term, upper: bool) -> Term:
    pair = factor, _adjoint(g, factor)
    first, second = pair[::-1] if upper else pair
    return g.solve_triangular(second, g.solve_triangular(first, b, False, False), True, False)


@_lowers("linalg_qr")
def _qr(g: Writer, a: Operand, mode: str) -> Sequence[Term]:
    if mode == "r":
        return g.zeros(a.dtype, [0]), g.qr_triangle(a)
    return g.results(2, "qr", a, mode == "complete")


@_lowers("_linalg_eigh")
def _eigh(g: Writer, a: Operand, triangle: str, has_vectors: bool) -> Sequence[Term]:
    upper = triangle.upper() == "U"
    if has_vectors:
        return g.results(2, "eigh", a, upper)
    return g.eigvalsh(a, upper), g.zeros(a.dtype, [0])


@_lowers("_linalg_svd")
def _svd(g: Writer, a: Operand, full: bool, has_vectors: bool, _driver: Any) -> Sequence[Term]:
    if has_vectors:
        return g.results(3, "svd", a, full)
    return g.zeros(a.dtype, [0]), g.svdvals(a), g.zeros(a.dtype, [0])
