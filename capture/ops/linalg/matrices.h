// What the ops of linear algebra share: their checks, their precision, and small formulas.
#pragma once

#include <functional>

#include "capture/ops/complex/complex.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/public/linalg.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"

namespace stitchjit::capture::linalg {

inline int64_t RowsOf(const Tensor& x) { return x.shape().end()[-2]; }
inline int64_t ColumnsOf(const Tensor& x) { return x.shape().back(); }
inline ir::Integers BatchOf(const Tensor& x) { return ir::Integers(x.shape()).first(x.rank() - 2); }

// These two throw the error `linalg`, as NumPy does.
void RequireStack(const Tensor& x);
void RequireSquare(const Tensor& x);

// The precision of a call's results. The call computes in double precision.
class Precision {
 public:
  explicit Precision(DType operands);

  Tensor Widen(const Tensor& x) const;
  // Real stays real, and complex stays complex.
  Tensor Narrow(const Tensor& x) const;
  DType dtype() const { return dtype_; }
  double epsilon() const;

 private:
  DType dtype_;
};

inline Tensor Adjoint(const Tensor& x) {
  return MatrixTranspose(IsComplex(x.dtype()) ? Conjugate(x) : x);
}
// A stack of vectors, as matrices of one row or one column.
inline Tensor AsRow(const Tensor& x) { return ExpandDims(x, x.rank() - 1); }
inline Tensor AsColumn(const Tensor& x) { return ExpandDims(x, x.rank()); }
inline Tensor SquaredMagnitude(const Tensor& x) {
  return IsComplex(x.dtype()) ? Square(x.Part(0)) + Square(x.Part(1)) : Square(x);
}
Tensor IdentityLike(const Tensor& x);
Tensor DiagonalOf(const Tensor& x);
Tensor WithDiagonal(const Tensor& x, const Tensor& diagonal);
// 1 / x, but 0 where x is 0. A term that has no gradient then stays 0.
Tensor ReciprocalOrZero(const Tensor& x);

// A derivative, from the operands, the results and the results' gradients to the operands'
// gradients. The gradient of x + iy is that of x plus i times that of y.
using Backward = std::function<TensorList(const TensorList& operands, const TensorList& results,
                                          const TensorList& gradients)>;

// Gives the results this derivative, in place of any that they have.
TensorList WithDerivative(const TensorList& operands, TensorList results, Backward backward);

}  // namespace stitchjit::capture::linalg
