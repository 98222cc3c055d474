"""Linear algebra: ``numpy.linalg``, and the array API's extension of that name.

The last two axes hold matrices, and the axes before them broadcast. A function that can raise
:class:`LinAlgError` waits for its result, so that it raises where NumPy's does.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from . import _core, _namespace
from ._base.axes import resolve_axes
from ._base.conversion import as_uncommitted
from ._base.dtypes import DTypeLike
from ._base.publishing import publish
from ._base.sizes import example_of
from ._dispatch.delegation import make_delegating
from ._dispatch.fallback import forward, without_gradient
from ._dispatch.outputs import store
from ._ops.arguments import position_in
from ._ops.generated import linalg as _generated
from ._ops.generated.linalg import *
from ._typing import Array, ArrayLike, Integers, Output

# fmt: off
__all__ = [
    "EigResult", "EighResult", "LinAlgError", "QRResult", "SVDResult", "SlogdetResult", "cholesky",
    "cond", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh", "inv", "lstsq",
    "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "multi_dot", "norm",
    "outer", "pinv", "qr", "slogdet", "solve", "solve_triangular", "svd", "svdvals", "tensordot",
    "tensorinv", "tensorsolve", "trace", "vecdot", "vector_norm",
]
# fmt: on
__all__ += _generated.__all__

matmul = _namespace.matmul
matrix_transpose = _namespace.matrix_transpose
tensordot = _namespace.tensordot
vecdot = _namespace.vecdot

Order = float | Literal["fro", "nuc"] | None
_MATRIX_ORDERS = ("fro", "nuc", 1, -1, math.inf, -math.inf, 2, -2)  # As in the C interface.
_NOT_GIVEN: Any = object()  # None has a meaning of its own.


class SlogdetResult(NamedTuple):
    """A determinant, as ``sign * exp(logabsdet)``."""

    sign: Array
    logabsdet: Array


class QRResult(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    Q: Array
    R: Array


class EighResult(NamedTuple):
    """Real eigenvalues in rising order, and a matrix whose columns are their eigenvectors."""

    eigenvalues: Array
    eigenvectors: Array


class EigResult(NamedTuple):
    """Eigenvalues, and a matrix whose columns are their eigenvectors."""

    eigenvalues: Array
    eigenvectors: Array


class SVDResult(NamedTuple):
    """A matrix as ``(U * S) @ Vh``."""

    U: Array
    S: Array
    Vh: Array


def _settled(results: list[Array]) -> list[Array]:
    """The results of one factorisation, which fail together."""
    _core.settled(results[0])
    return results


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The ``x`` for which ``a @ x`` is ``b``. Only a ``b`` of one axis is a vector."""
    return _core.settled(_core.solve(a, b))


def solve_triangular(
    a: ArrayLike, b: ArrayLike, *, upper: bool, unitriangular: bool = False
) -> Array:
    """As :func:`solve`, for one triangle of ``a``, and with ones for its diagonal if so asked."""
    return _core.solve_triangular(a, b, upper, unitriangular)


def inv(a: ArrayLike) -> Array:
    """The inverse of a square matrix."""
    return _core.settled(_core.inv(a))


def det(a: ArrayLike) -> Array:
    """The determinant of a square matrix."""
    return _core.det(a)


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant, in a form that cannot overflow."""
    return SlogdetResult(*_core.slogdet(a))


def cholesky(a: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower triangle ``L`` for which ``a`` is ``L @ L.conj().mT``, or else its adjoint."""
    return _core.settled(_core.cholesky(a, upper))


def qr(a: ArrayLike, mode: Literal["reduced", "complete", "r", "raw"] = "reduced") -> Any:
    """``(Q, R)``, with a square ``Q`` if complete. The mode ``"r"`` gives ``R`` alone."""
    if mode in ("reduced", "complete"):
        return QRResult(*_core.qr(a, mode == "complete"))
    if mode == "r":
        return _core.qr_triangle(a)
    return forward("qr", np.linalg.qr, (a, mode), {})


def _is_upper(uplo: str) -> bool:
    return bool(position_in(("L", "U"), uplo.upper(), "UPLO"))


def eigh(a: ArrayLike, UPLO: Literal["L", "U"] = "L") -> EighResult:
    """The eigenvalues and eigenvectors of a Hermitian matrix, of which one triangle is read."""
    return EighResult(*_settled(_core.eigh(a, _is_upper(UPLO))))


def eigvalsh(a: ArrayLike, UPLO: Literal["L", "U"] = "L") -> Array:
    """The eigenvalues of :func:`eigh` alone."""
    return _core.settled(_core.eigvalsh(a, _is_upper(UPLO)))


def _real_if_possible(a: Array, results: list[Array]) -> list[Array]:
    """NumPy gives real results if a real matrix has real eigenvalues. A trace cannot know that."""
    _settled(results)
    if a.dtype.kind == "c" or _core.tracer() or results[0].imag.any():
        return results
    return [x.real.copy() for x in results]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues and eigenvectors. They are real if the matrix and all its eigenvalues are."""
    a = as_uncommitted(a)
    return EigResult(*_real_if_possible(a, _core.eig(a)))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues of :func:`eig` alone."""
    a = as_uncommitted(a)
    return _real_if_possible(a, [_core.eigvals(a)])[0]


def _read(a: ArrayLike, hermitian: bool) -> Array:
    """The matrices, of which only the lower triangle counts if they are said to be Hermitian."""
    a = as_uncommitted(a)
    if not hermitian or a.ndim < 2:
        return a
    below = _core.tril(a, -1)
    return below + _core.triu(_core.tril(a.real, 0), 0) + below.conj().mT


def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    """``(U, S, Vh)``, with the largest singular value first; or ``S`` alone."""
    a = _read(a, hermitian)
    return SVDResult(*_settled(_core.svd(a, full_matrices))) if compute_uv else svdvals(a)


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, largest first."""
    return _core.settled(_core.svdvals(x))


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = _NOT_GIVEN,
) -> Array:
    """The pseudo-inverse. A singular value of up to ``rtol`` times the largest counts as 0.

    ``rcond`` is another name for it. The default is 1e-15, and None is as in :func:`matrix_rank`.
    """
    if rtol is _NOT_GIVEN:
        rtol = 1e-15 if rcond is None else rcond
    elif rcond is not None:
        raise ValueError("pinv: takes rcond or rtol, but not both")
    return _core.settled(_core.pinv(_read(a, hermitian), rtol))


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """How many singular values exceed ``tol``, or else ``rtol`` times the largest.

    By default ``rtol`` is the dtype's epsilon times the length of the longer side.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: takes tol or rtol, but not both")
    a = _read(A, hermitian)
    if a.ndim < 2:
        return a.any().astype("int64")
    if tol is None:
        return _core.settled(_core.matrix_rank(a, rtol))
    return _namespace.count_nonzero(svdvals(a) > as_uncommitted(tol)[..., None], axis=-1)


def lstsq(
    a: ArrayLike, b: ArrayLike, rcond: float | None = None
) -> tuple[Array, Array, Array, Array]:
    """The least-squares solution, its squared errors, and the rank and singular values of ``a``.

    As in NumPy, the errors are empty unless ``a`` is tall and has full rank.
    """
    a, b = as_uncommitted(a), as_uncommitted(b)
    if a.ndim != 2 or b.ndim not in (1, 2) or a.shape[0] != b.shape[0]:
        raise LinAlgError(f"lstsq: needs as many rows in b {b.shape} as in a matrix a {a.shape}")
    if rcond is None:  # NumPy takes the epsilon of float64, whatever the dtype.
        rcond = 2.0**-52 * max(map(example_of, a.shape))
    rtol = float(rcond) if 0 <= rcond < 1 else 2.0**-53
    x, errors, rank, s = _settled(_core.lstsq(a, b, rtol))
    has_errors = bool(_core.tracer()) or (a.shape[0] > a.shape[1] and int(rank) == a.shape[1])
    return x, errors if has_errors else errors[:0].copy(), rank.astype("int32"), s


def matrix_power(a: ArrayLike, n: int) -> Array:
    """A square matrix to a whole power. A negative power inverts it."""
    power = _core.matrix_power(a, n)
    return _core.settled(power) if n < 0 else power


def vector_norm(
    x: ArrayLike, /, *, axis: Integers | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The p-norm over some axes, or over all. Order 0 counts the elements that are not 0."""
    if isinstance(ord, str):
        raise ValueError(f"{ord!r} is no norm of a vector")
    return _core.vector_norm(
        x, axis, 2 if ord is None else without_gradient("a norm's order", ord), keepdims
    )


def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: Order = "fro") -> Array:
    """A norm of each matrix: ``"fro"``, ``"nuc"``, or plus or minus 1, 2 or ``inf``."""
    kind = (
        0
        if ord is None or str(ord) == "f"
        else position_in(_MATRIX_ORDERS, ord, "the norm's order")
    )
    return _core.matrix_norm(x, kind, keepdims)


def norm(
    x: ArrayLike, ord: Order = None, axis: Integers | None = None, keepdims: bool = False
) -> Array:
    """The norm of vectors along one axis, or of matrices along two; by default, of all elements."""
    if ord is None and (axis is None or type(axis) is int):
        return _core.vector_norm(x, axis, 2.0, keepdims)
    x = as_uncommitted(x)
    axes = resolve_axes(range(x.ndim) if axis is None else axis, x.ndim)
    if len(axes) == 1:
        return vector_norm(x, axis=axes, keepdims=keepdims, ord=ord)  # type: ignore[arg-type]
    if len(axes) != 2:
        raise ValueError(f"norm: needs one axis or two, but got {len(axes)}")
    found = matrix_norm(_namespace.moveaxis(x, axes, (-2, -1)), ord=ord)
    return _namespace.expand_dims(found, axes) if keepdims else found


def cond(x: ArrayLike, p: Order = None) -> Array:
    """The condition number in a :func:`matrix_norm`, by default 2. It is infinite if singular."""
    x = as_uncommitted(x)
    if x.ndim > 1 and 0 in x.shape[-2:]:
        raise LinAlgError("cond: an empty matrix has no condition number")
    if p is None or p in (2, -2):
        s = svdvals(x)
        ratio = s[..., -1] / s[..., 0] if p == -2 else s[..., 0] / s[..., -1]
    else:
        is_singular = (slogdet(x.detach()).sign == 0)[..., None, None]
        identity = _namespace.eye(x.shape[-1], dtype=x.dtype, device=x.device)
        inverse = _namespace.where(
            is_singular, math.nan, inv(_namespace.where(is_singular, identity, x))
        )
        ratio = matrix_norm(x, ord=p) * matrix_norm(inverse, ord=p)
    is_infinite = _namespace.isnan(ratio) & ~_namespace.isnan(x).any(axis=(-2, -1))
    return _namespace.where(is_infinite, math.inf, ratio)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross products of the vectors of three elements that lie along an axis."""
    return _core.cross(x1, x2, axis)


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix, as a read-only view."""
    return _namespace.diagonal(x, offset, -2, -1)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of each matrix."""
    return _namespace.trace(x, offset, -2, -1, dtype)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The product of each element of one vector with each of another."""
    a, b = as_uncommitted(x1), as_uncommitted(x2)
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer: Input arrays must be one-dimensional, not {a.shape}, {b.shape}")
    return _namespace.outer(a, b)


def multi_dot(arrays: Sequence[ArrayLike], *, out: Output = None) -> Array:
    """The product of several matrices, in the cheapest order. The ends may be vectors."""
    xs = [as_uncommitted(x) for x in arrays]
    if len(xs) < 2:
        raise ValueError("multi_dot: needs at least two arrays")
    if len(xs) == 2:
        return _namespace.dot(xs[0], xs[1], out)
    if any(x.ndim != 2 for x in xs[1:-1]) or not {xs[0].ndim, xs[-1].ndim} <= {1, 2}:
        raise LinAlgError("multi_dot: needs matrices, or a vector at either end")
    rows = [len(xs[0]) if xs[0].ndim == 2 else 1, *(x.shape[0] for x in xs[1:])]
    sizes = [*map(example_of, rows), example_of(xs[-1].shape[1]) if xs[-1].ndim == 2 else 1]

    @functools.cache
    def best(first: int, end: int) -> tuple[int, int]:
        """The fewest multiplications for ``xs[first:end]``, and where to split it."""
        if end - first == 1:
            return 0, first
        area = sizes[first] * sizes[end]
        splits = range(first + 1, end)
        return min((best(first, k)[0] + best(k, end)[0] + area * sizes[k], k) for k in splits)

    def product(first: int, end: int) -> Array:
        split = best(first, end)[1]
        return xs[first] if end - first == 1 else product(first, split) @ product(split, end)

    result = product(0, len(xs))
    return result if out is None else store("multi_dot", result, out, "no")


def tensorinv(a: ArrayLike, ind: int = 2) -> Array:
    """The inverse of the matrix whose rows are the first ``ind`` axes, with the axes swapped."""
    a = as_uncommitted(a)
    if ind <= 0:
        raise ValueError(f"tensorinv: ind is {ind}, but must be positive")
    rows, columns = a.shape[:ind], a.shape[ind:]
    return inv(a.reshape(math.prod(rows), math.prod(columns))).reshape(*columns, *rows)


def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> Array:
    """The ``x`` for which ``tensordot(a, x, x.ndim)`` is ``b``, with ``axes`` of ``a`` put last."""
    a, b = as_uncommitted(a), as_uncommitted(b)
    if axes is not None:
        a = _namespace.moveaxis(a, tuple(axes), tuple(range(-len(axes), 0)))
    shape = a.shape[b.ndim :]
    count = math.prod(shape)
    if a.size != count**2:
        raise LinAlgError(f"tensorsolve: {a.shape} is not square when split after {b.ndim} axes")
    return solve(a.reshape(count, count), b.reshape(count)).reshape(shape)


make_delegating(globals(), np.linalg)
publish(globals())
