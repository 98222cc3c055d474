"""Linear algebra.

The last two axes hold matrices, real or complex, and the axes before them broadcast. Matrices are
factorised in double precision, and each result is rounded to the operands' precision. Integers
count as float64. A matrix that has no answer, such as a singular one, fails the results with the
error `linalg`.
"""

from typing import Annotated, NamedTuple

from ..kinds import Axes, Axis, Flag, Integer, Operand, Real, Tensor, enumeration
from ..model import Family

family = Family(__name__, header="linalg.h", python="linalg")

MatrixNormKind = Annotated[
    str,
    enumeration(
        "MatrixNormKind",
        "kind",
        "SJ_NORM_",
        "A norm of a matrix. The numbers are NumPy's names for them.",
        frobenius="The root of the sum of squares.",
        nuclear="The sum of the singular values.",
        max_column="1: the largest sum of a column's magnitudes.",
        min_column="-1: the smallest such sum.",
        max_row="Infinity: the largest sum of a row's magnitudes.",
        min_row="Minus infinity: the smallest such sum.",
        max_singular="2: the largest singular value.",
        min_singular="-2: the smallest singular value.",
    ),
]


class SignedLogarithm(NamedTuple):
    """A determinant, as `sign * exp(logabsdet)`."""

    sign: Tensor
    logabsdet: Tensor


class LuFactors(NamedTuple):
    """Both triangles in one matrix, where the lower has ones on its diagonal; and the row swaps."""

    lu: Tensor
    pivots: Tensor


class PartialCholesky(NamedTuple):
    """A lower triangle, and the size of the first corner that is not positive definite, or 0."""

    triangle: Tensor
    failed_order: Tensor


class QrFactors(NamedTuple):
    """Orthonormal columns, and an upper triangle."""

    q: Tensor
    r: Tensor


class Eigenpairs(NamedTuple):
    """Eigenvalues, and a matrix whose columns are their eigenvectors, of length 1."""

    eigenvalues: Tensor
    eigenvectors: Tensor


class SvdFactors(NamedTuple):
    """A matrix as `u * singular_values` times `vh`."""

    u: Tensor
    singular_values: Tensor
    vh: Tensor


class LeastSquares(NamedTuple):
    """A solution, its sum of squared errors in each column, and facts about the matrix."""

    solution: Tensor
    residuals: Tensor
    rank: Tensor
    singular_values: Tensor


# NumPy's signature differs from the op's, so Python's function is written by hand.
numpy_op = family.op(by_hand="python")


@numpy_op
def solve(a: Tensor, b: Tensor) -> Tensor:
    """The x for which `a` times x is `b`. Only a `b` of one axis is a vector."""


@numpy_op
def solve_triangular(
    a: Tensor, b: Tensor, *, upper: Flag = False, unit_diagonal: Flag = False
) -> Tensor:
    """As `solve`, for the lower or the upper triangle of `a`. A zero diagonal gives infinities."""


@numpy_op
def inv(x: Tensor) -> Tensor:
    """The inverse of a square matrix."""


@numpy_op
def det(x: Tensor) -> Tensor:
    """The determinant of a square matrix."""


@numpy_op
def slogdet(x: Tensor) -> SignedLogarithm:
    """The determinant in a form that cannot overflow. A singular matrix has the sign 0."""


@numpy_op
def cholesky(x: Tensor, *, upper: Flag = False) -> Tensor:
    """The lower triangle L for which a positive definite `x` is L times its adjoint.

    With `upper`, it is the adjoint of L. Only that triangle of `x` is read.
    """


@family.op()
def try_cholesky(x: Tensor) -> PartialCholesky:
    """As `cholesky`, but it reports where each matrix fails, and is no error."""


@family.op()
def lu_factor(x: Tensor) -> LuFactors:
    """The LU factorisation of a square matrix. Step i swaps row i with the row `pivots[i]`."""


@family.op()
def pivot_order(pivots: Tensor) -> Tensor:
    """Which row ends up in each place, after the swaps of `lu_factor`."""


@numpy_op
def qr(x: Tensor, *, complete: Flag = False) -> QrFactors:
    """The QR factorisation. With `complete`, q is square."""


@family.op()
def qr_triangle(x: Tensor) -> Tensor:
    """The r of `qr`, in half the time."""


@numpy_op
def eigh(x: Tensor, *, upper: Flag = False) -> Eigenpairs:
    """The eigenvalues of a Hermitian matrix, in rising order, and its eigenvectors.

    Only the lower or the upper triangle is read.
    """


@numpy_op
def eigvalsh(x: Tensor, *, upper: Flag = False) -> Tensor:
    """The eigenvalues of `eigh` alone."""


@numpy_op
def eig(x: Tensor) -> Eigenpairs:
    """The eigenvalues of a square matrix, in no order, and its eigenvectors. Both are complex."""


@numpy_op
def eigvals(x: Tensor) -> Tensor:
    """The eigenvalues of `eig` alone."""


@numpy_op
def svd(x: Tensor, *, full_matrices: Flag = True) -> SvdFactors:
    """The SVD, with the largest value first. With `full_matrices`, u and vh are square."""


@numpy_op
def svdvals(x: Tensor) -> Tensor:
    """The singular values of `svd` alone."""


@numpy_op
def pinv(x: Tensor, rtol: Operand | None = None) -> Tensor:
    """The pseudo-inverse. A singular value of up to `rtol` times the largest counts as 0.

    Without `rtol`, that is the dtype's epsilon times the length of the longer side.
    """


@numpy_op
def matrix_rank(x: Tensor, rtol: Operand | None = None) -> Tensor:
    """How many singular values do not count as 0, by the rule of `pinv`."""


@numpy_op
def lstsq(a: Tensor, b: Tensor, *, rtol: Real = -1.0) -> LeastSquares:
    """The shortest x for which `a` times x is nearest to `b`.

    `b` is as in `solve`, and `rtol` is as in `pinv`, with a negative value for the default.
    """


@numpy_op
def matrix_power(x: Tensor, n: Integer) -> Tensor:
    """A square matrix to a whole power, by repeated squaring. A negative power inverts it."""


@numpy_op
def cross(a: Tensor, b: Tensor, axis: Axis = -1) -> Tensor:
    """The cross products of the vectors of three elements that lie along an axis."""


@numpy_op
def vector_norm(
    x: Tensor, axes: Axes | None = None, *, order: Real = 2.0, keepdims: Flag = False
) -> Tensor:
    """The p-norm over some axes. Order 0 counts the elements that are not 0."""


@numpy_op
def matrix_norm(x: Tensor, *, kind: MatrixNormKind = "frobenius", keepdims: Flag = False) -> Tensor:
    """A norm of each matrix."""
