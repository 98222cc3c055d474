// Cholesky, LU, QR, eigenvalues and singular values.
//
// A function of values alone takes them from the whole decomposition if it needs a gradient.
#include <numeric>

#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/linalg/factorize.h"
#include "capture/ops/linalg/matrices.h"
#include "capture/ops/linalg/small_systems.h"
#include "capture/ops/placement.h"

namespace stitchjit::capture {

using namespace linalg;  // NOLINT(google-build-using-namespace)

namespace {

constexpr DType kReal = DType::kF64, kComplex = DType::kC128;

Tensor Columns(const Tensor& x, int64_t first, int64_t end = INT64_MAX) {
  return Between(x, -1, first, end);
}
Tensor Skew(const Tensor& x) { return x - Adjoint(x); }
// The Hermitian matrix that has the lower triangle of x.
Tensor Mirrored(const Tensor& x) {
  const Tensor below = Tril(x, -1);
  return WithDiagonal(below + Adjoint(below), Real(DiagonalOf(x)));
}
// x times the inverse of a lower triangle.
Tensor DivideByLower(const Tensor& x, const Tensor& lower) {
  return Adjoint(SolveTriangular(Adjoint(lower), Adjoint(x), true, false));
}
// 1 / (values[j] - values[i]) in row i and column j.
Tensor InverseGaps(const Tensor& values) {
  return ReciprocalOrZero(AsRow(values) - AsColumn(values));
}

// The gradient of the first k columns of a unitary matrix. The others only complete the basis, so
// they turn no more than they must to stay orthogonal to those.
Tensor GradientOfLeading(const Tensor& u, const Tensor& g, int64_t k) {
  if (ColumnsOf(u) == k) return g;
  return Columns(g, 0, k) - Matmul(Columns(u, k), Matmul(Adjoint(Columns(g, k)), Columns(u, 0, k)));
}

// A Hermitian operand gets a Hermitian gradient, as in PyTorch and JAX.
TensorList CholeskyBackward(const TensorList&, const TensorList& y, const TensorList& g) {
  const Tensor inner = 0.5 * Mirrored(Matmul(Adjoint(y[0]), Tril(g[0], 0)));
  return {DivideByLower(Adjoint(DivideByLower(inner, y[0])), y[0])};
}

TensorList LuBackward(const TensorList&, const TensorList& y, const TensorList& g) {
  const Tensor l = Tril(y[0], -1) + IdentityLike(y[0]), uh = Adjoint(Triu(y[0], 0));
  const Tensor inner =
      Tril(Matmul(Adjoint(l), Tril(g[0], -1)), -1) + Triu(Matmul(Triu(g[0], 0), uh), 0);
  const Tensor swapped = DivideByLower(SolveTriangular(Adjoint(l), inner, true, true), uh);
  const Tensor order = BroadcastTo(AsColumn(PivotOrder(Cast(y[1], DType::kI64))), swapped.shape());
  return {PutAlongAxis(ZerosLike(swapped), order, swapped, -2)};
}

// A wide matrix is a square one, followed by columns that are q times the rest of r.
TensorList QrBackward(const TensorList& x, const TensorList& y, const TensorList& g) {
  const int64_t k = std::min(RowsOf(x[0]), ColumnsOf(x[0]));
  const Tensor q = Columns(y[1], 0, k), r = Columns(Between(y[0], -2, 0, k), 0, k);
  const Tensor gr = Triu(Between(g[0], -2, 0, k), 0), rest = Columns(gr, k);
  const Tensor gq = GradientOfLeading(y[1], g[1], k) + Matmul(Columns(x[0], k), Adjoint(rest));
  const Tensor inner = Mirrored(Matmul(r, Adjoint(Columns(gr, 0, k))) - Matmul(Adjoint(gq), q));
  return {Concat({DivideByLower(gq + Matmul(q, inner), Adjoint(r)), Matmul(q, rest)}, -1)};
}

TensorList EighBackward(const TensorList&, const TensorList& y, const TensorList& g) {
  const Tensor& v = y[1];
  const Tensor turn = 0.5 * Skew(Matmul(Adjoint(v), g[1])) * InverseGaps(y[0]);
  return {Matmul(Matmul(v, WithDiagonal(turn, g[0])), Adjoint(v))};
}

TensorList EigBackward(const TensorList&, const TensorList& y, const TensorList& g) {
  const Tensor &v = y[1], vh = Adjoint(v), along = Matmul(vh, g[1]);
  const Tensor across = along - Matmul(vh, v * AsRow(Real(DiagonalOf(along))));  // Lengths stay 1.
  return {Solve(vh, Matmul(WithDiagonal(across * InverseGaps(Conjugate(y[0])), g[0]), vh))};
}

TensorList SvdBackward(const TensorList&, const TensorList& y, const TensorList& g) {
  const Tensor &s = y[0], inverse = ReciprocalOrZero(s);
  const int64_t k = s.shape().back();
  const Tensor u = Columns(y[1], 0, k), v = Columns(Adjoint(y[2]), 0, k);
  const Tensor gu = GradientOfLeading(y[1], g[1], k),
               gv = GradientOfLeading(Adjoint(y[2]), Adjoint(g[2]), k);
  const Tensor left = Matmul(Adjoint(u), gu), right = Matmul(Adjoint(v), gv);
  // Where two values agree but for rounding, a smooth loss leaves only noise to divide by their
  // gap.
  const Tensor sums = AsRow(s) + AsColumn(s), gaps = AsRow(s) - AsColumn(s);
  const Tensor inverse_gaps = ReciprocalOrZero(Where(Abs(gaps) <= 0x1p-47 * sums, 0, gaps));
  const Tensor turn =
      0.5 * (Skew(left + right) * inverse_gaps + Skew(left - right) * ReciprocalOrZero(sums));
  Tensor scaled = Matmul(u, WithDiagonal(turn, g[0] + 0.5 * DiagonalOf(Skew(left)) * inverse));
  if (RowsOf(u) > k) scaled = scaled + (gu - Matmul(u, left)) * AsRow(inverse);
  const Tensor ga = Matmul(scaled, Adjoint(v));
  return {RowsOf(v) > k ? ga + Matmul(u * AsRow(inverse), Adjoint(gv - Matmul(v, right))) : ga};
}

// `types` has the values first. Unless `wants_all`, the other results may be left out.
TensorList Decompose(Factorization kind, const Tensor& x, const Variant& variant,
                     absl::Span<const ArrayType> types, bool wants_all, Backward backward) {
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  TensorList found = Factorize(kind, variant, {a}, wants_all || a.tape ? types : types.first(1));
  found = WithDerivative({a}, std::move(found), std::move(backward));
  const bool counts = kind == Factorization::kCholesky || kind == Factorization::kLu;
  for (Tensor& y : found)
    y = counts && &y != &found[0] ? Cast(y, DType::kI64) : precision.Narrow(y);
  return found;
}

DType WideType(const Tensor& x) { return IsComplex(x.dtype()) ? kComplex : kReal; }

TensorList QrOf(const Tensor& x, bool complete, bool wants_all) {
  RequireStack(x);
  const int64_t m = RowsOf(x), n = ColumnsOf(x), k = complete ? m : std::min(m, n);
  return Decompose(Factorization::kQr, x, {}, {{WideType(x), {k, n}}, {WideType(x), {m, k}}},
                   wants_all, QrBackward);
}

TensorList EighOf(const Tensor& x, bool upper, bool wants_all) {
  RequireSquare(x);
  const int64_t n = RowsOf(x);
  return Decompose(Factorization::kEigh, x, {upper}, {{kReal, {n}}, {WideType(x), {n, n}}},
                   wants_all, EighBackward);
}

TensorList EigOf(const Tensor& x, bool wants_all) {
  RequireSquare(x);
  const int64_t n = RowsOf(x);
  return Decompose(Factorization::kEig, x, {}, {{kComplex, {n}}, {kComplex, {n, n}}}, wants_all,
                   EigBackward);
}

TensorList SvdOf(const Tensor& x, bool full, bool wants_all) {
  RequireStack(x);
  const int64_t m = RowsOf(x), n = ColumnsOf(x), k = std::min(m, n);
  return Decompose(
      Factorization::kSvd, x, {},
      {{kReal, {k}}, {WideType(x), {m, full ? m : k}}, {WideType(x), {full ? n : k, n}}}, wants_all,
      SvdBackward);
}

}  // namespace

Tensor Cholesky(const Tensor& x, bool upper) {
  RequireSquare(x);
  if (upper) return Adjoint(Cholesky(Adjoint(x), false));
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  const Tensor l = SuitsFormulas(a) ? CholeskyByFormula(a)
                                    : Factorize(Factorization::kCholesky, {}, {a},
                                                {{a.dtype(), {RowsOf(a), RowsOf(a)}}})[0];
  return precision.Narrow(WithDerivative({a}, {l}, CholeskyBackward)[0]);
}

PartialCholesky TryCholesky(const Tensor& x) {
  RequireSquare(x);
  const int64_t n = RowsOf(x);
  const TensorList found = Decompose(Factorization::kCholesky, x, {},
                                     {{WideType(x), {n, n}}, {kReal, {}}}, true, CholeskyBackward);
  return {found[0], found[1]};
}

LuFactors LuFactor(const Tensor& x) {
  RequireSquare(x);
  const int64_t n = RowsOf(x);
  const TensorList found =
      Decompose(Factorization::kLu, x, {}, {{WideType(x), {n, n}}, {kReal, {n}}}, true, LuBackward);
  return {found[0], found[1]};
}

Tensor PivotOrder(const Tensor& pivots) {
  const int64_t n = pivots.shape()[ResolveAxis(pivots, -1)], count = pivots.element_count();
  if (count == 0) return AsIndices(pivots);
  const Tensor host = OnHost(Checked(AsIndices(pivots), n, false));
  const auto swap = [=](const AlgorithmCall& call) {
    const ir::Integers others = call.Integers(0, count);
    for (int64_t first = 0; first < count; first += n) {
      int64_t* const order = call.ResultAs<int64_t>() + first;
      std::iota(order, order + n, 0);
      // A bad pivot has failed the result already.
      for (int64_t i = 0; i < n; ++i)
        std::swap(order[i], order[std::clamp<int64_t>(others[first + i], 0, n - 1)]);
    }
  };
  return On(pivots.place(),
            RecordAlgorithm(host.place(), {DType::kI64, host.shape()}, count, {host}, swap));
}

QrFactors Qr(const Tensor& x, bool complete) {
  const TensorList found = QrOf(x, complete, true);
  return {found[1], found[0]};
}

Eigenpairs Eigh(const Tensor& x, bool upper) {
  const TensorList found = EighOf(x, upper, true);
  return {found[0], found[1]};
}

Eigenpairs Eig(const Tensor& x) {
  const TensorList found = EigOf(x, true);
  return {found[0], found[1]};
}

SvdFactors Svd(const Tensor& x, bool full_matrices) {
  const TensorList found = SvdOf(x, full_matrices, true);
  return {found[1], found[0], found[2]};
}

Tensor QrTriangle(const Tensor& x) { return QrOf(x, false, false)[0]; }
Tensor Eigvalsh(const Tensor& x, bool upper) { return EighOf(x, upper, false)[0]; }
Tensor Eigvals(const Tensor& x) { return EigOf(x, false)[0]; }
Tensor Svdvals(const Tensor& x) { return SvdOf(x, false, false)[0]; }

}  // namespace stitchjit::capture
