// Linear systems, inverses and determinants.
#include "capture/ops/linalg/factorize.h"
#include "capture/ops/linalg/matrices.h"
#include "capture/ops/linalg/small_systems.h"
#include "capture/ops/placement.h"

namespace stitchjit::capture {

using namespace linalg;  // NOLINT(google-build-using-namespace)

namespace {

using Solver = absl::FunctionRef<Tensor(const Tensor& a, const Tensor& b)>;

ArrayType MatrixLike(const Tensor& x) { return {x.dtype(), {RowsOf(x), ColumnsOf(x)}}; }
Tensor WithBatch(const Tensor& x, ir::Integers batch) {
  return BatchOf(x) == batch ? x : BroadcastTo(x, Joined({batch, {RowsOf(x), ColumnsOf(x)}}));
}

// The two sides of a x = b, as stacks of matrices in double precision, on one device.
struct System {
  System(const Tensor& left, const Tensor& right)
      : precision(Promote(Precision(left.dtype()).dtype(), Precision(right.dtype()).dtype())),
        is_vector(right.rank() == 1),
        a(precision.Widen(Joining(left, right))),
        b(precision.Widen(Joining(is_vector ? AsColumn(right) : right, left))),
        batch(BatchOf(a).begin(), BatchOf(a).end()) {
    if (b.rank() < 2 || RowsOf(b) != RowsOf(a) || !BroadcastInto(batch, BatchOf(b))) {
      Fail(ErrorCode::kValue, "the right-hand side ", right.Describe(), " does not suit ",
           left.Describe(), ": it needs ", RowsOf(a), " rows, and batch axes that broadcast");
    }
    if (&a.place() != &b.place()) {
      Fail(ErrorCode::kValue, "the matrices are on ", a.place().device->name(),
           ", but the right-hand side is on ", b.place().device->name());
    }
  }

  Tensor AsResult(const Tensor& x) const {
    return precision.Narrow(is_vector ? Squeeze(x, Axes::One(x.rank() - 1)) : x);
  }

  // If all the right-hand sides share one matrix, they become its columns, so it is factorised
  // once.
  Tensor Solve(Solver solve) const {
    if (ir::ElementCount(BatchOf(a)) != 1 || ir::ElementCount(batch) <= 1 || b.element_count() == 0)
      return AsResult(solve(WithBatch(a, batch), WithBatch(b, batch)));
    const int64_t n = RowsOf(a), rows = std::ssize(batch);
    const Tensor sides = MoveAxes(WithBatch(b, batch), {rows}, {0});
    const Tensor x = solve(Reshape(a, {n, n}), Reshape(sides, {n, -1}));
    return AsResult(MoveAxes(Reshape(x, sides.shape()), {0}, {rows}));
  }

  Precision precision;
  bool is_vector;
  Tensor a, b;
  ir::Shape batch;
};

bool SuitsFormulas(const Tensor& a, const Tensor& b) {
  return ColumnsOf(b) > 0 && linalg::SuitsFormulas(a, ColumnsOf(b));
}

// A triangular solve that stays on a GPU. All but its small blocks are matrix products.
Tensor SubstituteByHalves(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal) {
  const int64_t n = RowsOf(a);
  if (n == 1) return unit_diagonal ? b : b / a;
  using Range = std::pair<int64_t, int64_t>;
  const auto part = [](const Tensor& x, int64_t axis, Range r) {
    return Between(x, axis, r.first, r.second);
  };
  const Range top{0, n / 2}, bottom{n / 2, n}, first = upper ? bottom : top,
                                               second = upper ? top : bottom;
  const auto solve = [&](Range rows, const Tensor& sides) {
    return SolveTriangular(part(part(a, -2, rows), -1, rows), sides, upper, unit_diagonal);
  };
  const Tensor x = solve(first, part(b, -2, first));
  const Tensor y =
      solve(second, part(b, -2, second) - Matmul(part(part(a, -2, second), -1, first), x));
  return Concat({upper ? y : x, upper ? x : y}, -2);
}

Tensor AsMatrices(const Tensor& numbers) { return AsColumn(AsColumn(numbers)); }

// The determinant times the inverse, and the transposed derivative of the determinant.
Tensor Adjugate(const Tensor& a) {
  const TensorList y = Factorize(Factorization::kAdjugate, {}, {a}, {MatrixLike(a)});
  return WithDerivative({a}, y, [](auto& x, auto& y, auto& g) -> TensorList {
    const Tensor inverse = Adjoint(Inv(x[0]));
    const Tensor dot = Sum(Conjugate(y[0]) * g[0], Axes::Listed({-2, -1}), {}, true);
    return {dot * inverse - Matmul(Matmul(Adjoint(y[0]), g[0]), inverse)};
  })[0];
}

Tensor RelativeCutoff(const Tensor& x, const Tensor& s, const Tensor& rtol) {
  const Tensor largest = Between(s, -1, 0, 1);
  if (rtol) return AsColumn(Cast(rtol, DType::kF64)) * largest;
  const auto longer = static_cast<double>(std::max(RowsOf(x), ColumnsOf(x)));
  return Precision(x.dtype()).epsilon() * longer * largest;
}

}  // namespace

Tensor Solve(const Tensor& left, const Tensor& right) {
  RequireSquare(left);
  return System(left, right).Solve([](const Tensor& a, const Tensor& b) {
    const Tensor x = SuitsFormulas(a, b)
                         ? SolveByFormula(a, b)
                         : Factorize(Factorization::kSolve, {}, {a, b}, {MatrixLike(b)})[0];
    return WithDerivative({a, b}, {x}, [](auto& x, auto& y, auto& g) -> TensorList {
      const Tensor gb = Solve(Adjoint(x[0]), g[0]);
      return {-Matmul(gb, Adjoint(y[0])), gb};
    })[0];
  });
}

Tensor SolveTriangular(const Tensor& left, const Tensor& right, bool upper, bool unit_diagonal) {
  RequireSquare(left);
  return System(left, right).Solve([&](const Tensor& a, const Tensor& b) {
    const Tensor x = SuitsFormulas(a, b) ? SubstituteByFormula(a, b, upper, unit_diagonal)
                     : a.place().device->driver() && b.element_count() > 0
                         ? SubstituteByHalves(a.Detached(), b.Detached(), upper, unit_diagonal)
                         : Factorize(Factorization::kSolveTriangular, {upper, unit_diagonal},
                                     {a, b}, {MatrixLike(b)})[0];
    return WithDerivative({a, b}, {x}, [=](auto& x, auto& y, auto& g) -> TensorList {
      const Tensor gb = SolveTriangular(Adjoint(x[0]), g[0], !upper, unit_diagonal);
      const Tensor ga = -Matmul(gb, Adjoint(y[0]));
      const int64_t skipped = unit_diagonal ? 1 : 0;
      return {upper ? Triu(ga, skipped) : Tril(ga, -skipped), gb};
    })[0];
  });
}

Tensor Inv(const Tensor& x) {
  RequireSquare(x);
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  const Tensor inverse = SuitsFormulas(a, a)
                             ? SolveByFormula(a, IdentityLike(a))
                             : Factorize(Factorization::kSolve, {}, {a}, {MatrixLike(a)})[0];
  return precision.Narrow(WithDerivative({a}, {inverse}, [](auto&, auto& y, auto& g) -> TensorList {
    return {-Matmul(Matmul(Adjoint(y[0]), g[0]), Adjoint(y[0]))};
  })[0]);
}

Tensor Det(const Tensor& x) {
  RequireSquare(x);
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  Tensor det;
  if (RowsOf(a) == 0) {
    det = Ones(a.place(), a.dtype(), BatchOf(a));
  } else if (linalg::SuitsFormulas(a)) {
    det = DeterminantByFormula(a).value;
  } else {
    det = Factorize(Factorization::kDeterminant, {}, {a}, {{a.dtype(), {}}})[0];
  }
  return precision.Narrow(WithDerivative({a}, {det}, [](auto& x, auto&, auto& g) -> TensorList {
    return {AsMatrices(g[0]) * Adjoint(Adjugate(x[0]))};
  })[0]);
}

SignedLogarithm Slogdet(const Tensor& x) {
  RequireSquare(x);
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  TensorList found;
  if (RowsOf(a) == 0) {
    found = {Ones(a.place(), a.dtype(), BatchOf(a)), Zeros(a.place(), DType::kF64, BatchOf(a))};
  } else if (linalg::SuitsFormulas(a)) {
    const DeterminantForms forms = DeterminantByFormula(a);
    found = {forms.sign, forms.logarithm};
  } else {
    found = Factorize(Factorization::kDeterminant, {}, {a}, {{a.dtype(), {}}, {DType::kF64, {}}});
  }
  found = WithDerivative({a}, found, [](auto& x, auto& y, auto& g) -> TensorList {
    const bool turns = IsComplex(y[0].dtype());  // A real sign is constant.
    const Tensor scale = turns ? Complex(g[1], Imag(Conjugate(y[0]) * g[0])) : g[1];
    return {AsMatrices(scale) * Adjoint(Inv(x[0]))};
  });
  return {precision.Narrow(found[0]), precision.Narrow(found[1])};
}

Tensor Pinv(const Tensor& x, const Tensor& rtol) {
  RequireStack(x);
  if (RowsOf(x) < ColumnsOf(x))
    return Adjoint(Pinv(Adjoint(x), rtol));  // Keeps the products small.
  const Precision precision(x.dtype());
  const Tensor a = precision.Widen(x);
  if (a.element_count() == 0) return precision.Narrow(MatrixTranspose(a));
  const auto [u, s, vh] = Svd(a.Detached(), false);
  const Tensor scale = Where(s <= RelativeCutoff(x, s, rtol ? rtol.Detached() : rtol), 0, 1 / s);
  const Tensor inverse = Matmul(Adjoint(vh) * AsRow(scale), Adjoint(u));
  // The derivative of the SVD would be infinite where two singular values are equal.
  const auto backward = [](auto& x, auto& y, auto& g) -> TensorList {
    const Tensor &a = x[0], &p = y[0], ph = Adjoint(p), gh = Adjoint(g[0]);
    const Tensor left = Matmul(gh, Matmul(p, ph)), right = Matmul(ph, Matmul(p, gh));
    return {left - Matmul(a, Matmul(p, left)) + right - Matmul(right, Matmul(p, a)) -
            Matmul(ph, Matmul(g[0], ph))};
  };
  return precision.Narrow(WithDerivative({WithBatch(a, BatchOf(inverse))}, {inverse}, backward)[0]);
}

Tensor MatrixRank(const Tensor& x, const Tensor& rtol) {
  RequireStack(x);
  const Tensor s = Svdvals(Precision(x.dtype()).Widen(x.Detached()));
  return CountNonzero(s > RelativeCutoff(x, s, rtol), Axes::Listed({-1}), false);
}

LeastSquares Lstsq(const Tensor& left, const Tensor& right, double rtol) {
  RequireStack(left);
  const System system(left, right);
  const Tensor a = WithBatch(system.a, system.batch), b = WithBatch(system.b, system.batch);
  const int64_t m = RowsOf(a), n = ColumnsOf(a);
  if (rtol < 0) rtol = system.precision.epsilon() * static_cast<double>(std::max(m, n));
  TensorList found;
  if (a.tape || b.tape || a.element_count() == 0 || b.element_count() == 0) {
    const Tensor cutoff = HostScalar(a.place(), rtol);
    found = {Matmul(Pinv(a, cutoff), b), MatrixRank(a, cutoff), Svdvals(a)};
  } else {
    found = Factorize(
        Factorization::kLeastSquares, {.cutoff = rtol}, {a, b},
        {{a.dtype(), {n, ColumnsOf(b)}}, {DType::kF64, {}}, {DType::kF64, {std::min(m, n)}}});
  }
  const Tensor errors =
      Sum(SquaredMagnitude(b - Matmul(a, found[0])), Axes::Listed({-2}), {}, false);
  return {system.AsResult(found[0]), system.precision.Narrow(errors), Cast(found[1], DType::kI64),
          system.precision.Narrow(found[2])};
}

Tensor MatrixPower(const Tensor& x, int64_t n) {
  RequireSquare(x);
  if (n == 0) return IdentityLike(x);
  Tensor square = n < 0 ? Inv(x) : x, product;
  for (uint64_t rest = n < 0 ? -static_cast<uint64_t>(n) : n; rest != 0; rest /= 2) {
    if (rest % 2 == 1) product = product ? Matmul(product, square) : square;
    if (rest > 1) square = Matmul(square, square);
  }
  return product;
}

}  // namespace stitchjit::capture
