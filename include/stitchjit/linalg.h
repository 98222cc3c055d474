/* Linear algebra.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_LINALG_H_
#define STITCHJIT_LINALG_H_

#include <stitchjit/ops.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Linear algebra ----
 *
 * The last two axes hold matrices, real or complex, and the axes before them broadcast. Matrices
 * are factorised in double precision, and each result is rounded to the operands' precision.
 * Integers count as float64. A matrix that has no answer, such as a singular one, fails the
 * results with the error `linalg`. */

/* The x for which `a` times x is `b`. Only a `b` of one axis is a vector. */
SJ_API sj_tensor* sj_solve(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* As `solve`, for the lower or the upper triangle of `a`. A zero diagonal gives infinities. */
SJ_API sj_tensor* sj_solve_triangular(sj_scope* s, const sj_tensor* a, const sj_tensor* b,
                                      bool upper, bool unit_diagonal);

/* The inverse of a square matrix. */
SJ_API sj_tensor* sj_inv(sj_scope* s, const sj_tensor* x);

/* The determinant of a square matrix. */
SJ_API sj_tensor* sj_det(sj_scope* s, const sj_tensor* x);

/* The determinant in a form that cannot overflow. A singular matrix has the sign 0. */
SJ_API sj_error* sj_slogdet(sj_scope* s, const sj_tensor* x, sj_tensor** sign,
                            sj_tensor** logabsdet);

/* The lower triangle L for which a positive definite `x` is L times its adjoint.
 *
 * With `upper`, it is the adjoint of L. Only that triangle of `x` is read. */
SJ_API sj_tensor* sj_cholesky(sj_scope* s, const sj_tensor* x, bool upper);

/* As `cholesky`, but it reports where each matrix fails, and is no error. */
SJ_API sj_error* sj_try_cholesky(sj_scope* s, const sj_tensor* x, sj_tensor** triangle,
                                 sj_tensor** failed_order);

/* The LU factorisation of a square matrix. Step i swaps row i with the row `pivots[i]`. */
SJ_API sj_error* sj_lu_factor(sj_scope* s, const sj_tensor* x, sj_tensor** lu, sj_tensor** pivots);

/* Which row ends up in each place, after the swaps of `lu_factor`. */
SJ_API sj_tensor* sj_pivot_order(sj_scope* s, const sj_tensor* pivots);

/* The QR factorisation. With `complete`, q is square. */
SJ_API sj_error* sj_qr(sj_scope* s, const sj_tensor* x, bool complete, sj_tensor** q,
                       sj_tensor** r);

/* The r of `qr`, in half the time. */
SJ_API sj_tensor* sj_qr_triangle(sj_scope* s, const sj_tensor* x);

/* The eigenvalues of a Hermitian matrix, in rising order, and its eigenvectors.
 *
 * Only the lower or the upper triangle is read. */
SJ_API sj_error* sj_eigh(sj_scope* s, const sj_tensor* x, bool upper, sj_tensor** eigenvalues,
                         sj_tensor** eigenvectors);

/* The eigenvalues of `eigh` alone. */
SJ_API sj_tensor* sj_eigvalsh(sj_scope* s, const sj_tensor* x, bool upper);

/* The eigenvalues of a square matrix, in no order, and its eigenvectors. Both are complex. */
SJ_API sj_error* sj_eig(sj_scope* s, const sj_tensor* x, sj_tensor** eigenvalues,
                        sj_tensor** eigenvectors);

/* The eigenvalues of `eig` alone. */
SJ_API sj_tensor* sj_eigvals(sj_scope* s, const sj_tensor* x);

/* The SVD, with the largest value first. With `full_matrices`, u and vh are square. */
SJ_API sj_error* sj_svd(sj_scope* s, const sj_tensor* x, bool full_matrices, sj_tensor** u,
                        sj_tensor** singular_values, sj_tensor** vh);

/* The singular values of `svd` alone. */
SJ_API sj_tensor* sj_svdvals(sj_scope* s, const sj_tensor* x);

/* The pseudo-inverse. A singular value of up to `rtol` times the largest counts as 0.
 *
 * Without `rtol`, that is the dtype's epsilon times the length of the longer side. To leave out
 * `rtol`, pass null. */
SJ_API sj_tensor* sj_pinv(sj_scope* s, const sj_tensor* x, const sj_tensor* rtol);

/* How many singular values do not count as 0, by the rule of `pinv`. To leave out `rtol`, pass
 * null. */
SJ_API sj_tensor* sj_matrix_rank(sj_scope* s, const sj_tensor* x, const sj_tensor* rtol);

/* The shortest x for which `a` times x is nearest to `b`.
 *
 * `b` is as in `solve`, and `rtol` is as in `pinv`, with a negative value for the default. */
SJ_API sj_error* sj_lstsq(sj_scope* s, const sj_tensor* a, const sj_tensor* b, double rtol,
                          sj_tensor** solution, sj_tensor** residuals, sj_tensor** rank,
                          sj_tensor** singular_values);

/* A square matrix to a whole power, by repeated squaring. A negative power inverts it. */
SJ_API sj_tensor* sj_matrix_power(sj_scope* s, const sj_tensor* x, int64_t n);

/* The cross products of the vectors of three elements that lie along an axis. */
SJ_API sj_tensor* sj_cross(sj_scope* s, const sj_tensor* a, const sj_tensor* b, int64_t axis);

/* The p-norm over some axes. Order 0 counts the elements that are not 0. To leave out `axes`,
 * pass SJ_ALL_AXES as the count. */
SJ_API sj_tensor* sj_vector_norm(sj_scope* s, const sj_tensor* x, const int64_t* axes,
                                 int64_t count, double order, bool keepdims);

/* A norm of each matrix. `kind` is an SJ_NORM_ constant. */
SJ_API sj_tensor* sj_matrix_norm(sj_scope* s, const sj_tensor* x, int32_t kind, bool keepdims);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_LINALG_H_ */
