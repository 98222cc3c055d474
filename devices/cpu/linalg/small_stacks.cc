#include "devices/cpu/linalg/small_stacks.h"

#include <tuple>

#include "devices/cpu/linalg/determinant.h"
#include "devices/cpu/linalg/formulas.h"
#include "devices/cpu/linalg/widest.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

constexpr int kLargestOrder = 16;

// One element of several matrices, with the operations that the formulas use.
template <int kBytes>
struct Lanes {
  using Vector = typename Doubles<kBytes>::Vector;
  static constexpr int kCount = Doubles<kBytes>::kLanes;

  struct Mask {
    decltype(Vector() < Vector()) bits;

    friend Mask operator|(const Mask& a, const Mask& b) { return {a.bits | b.bits}; }
    bool Any() const {
      int64_t any = 0;
      for (int lane = 0; lane < kCount; ++lane) any |= bits[lane];
      return any != 0;
    }
  };

  static Lanes All(double x) { return {Vector() + x}; }

  friend Lanes operator-(const Lanes& x) { return {-x.v}; }
  friend Lanes operator-(const Lanes& a, const Lanes& b) { return {a.v - b.v}; }
  friend Lanes operator*(const Lanes& a, const Lanes& b) { return {a.v * b.v}; }
  friend Lanes operator/(const Lanes& a, const Lanes& b) { return {a.v / b.v}; }
  friend Mask operator<(const Lanes& a, const Lanes& b) { return {a.v < b.v}; }
  friend Mask operator<=(const Lanes& a, const Lanes& b) { return {a.v <= b.v}; }
  friend Mask Equal(const Lanes& a, double b) { return {a.v == b}; }
  // On the bits, since GCC would choose lane by lane for a target other than the file's.
  friend Lanes Where(const Mask& m, const Lanes& a, const Lanes& b) {
    using Bits = decltype(m.bits);
    return {reinterpret_cast<Vector>((reinterpret_cast<Bits>(a.v) & m.bits) |
                                     (reinterpret_cast<Bits>(b.v) & ~m.bits))};
  }
  friend Lanes Abs(const Lanes& x) {
    return {reinterpret_cast<Vector>(reinterpret_cast<decltype(Mask::bits)>(x.v) & INT64_MAX)};
  }
  friend Lanes Sqrt(const Lanes& x) {
    Lanes root;
    for (int lane = 0; lane < kCount; ++lane) root.v[lane] = std::sqrt(x.v[lane]);
    return root;
  }

  Vector v;
};

struct Call {
  Factorization kind;
  Variant variant;
  absl::Span<const Stack> operands, results;
};

// Solves the `count` problems from `first` on. Spare lanes repeat the last of them.
template <int kBytes>
void SolveGroup(const Call& call, int64_t first, int count) {
  using L = Lanes<kBytes>;
  const int n = call.operands[0].rows;
  const bool solves = call.kind <= Factorization::kSolveTriangular;
  const int width = n + (solves ? call.results[0].columns : 0);
  L a[kLargestOrder][2 * kLargestOrder + 1];  // The odd stride spreads a column over the cache.

  int left = 0;
  for (const Stack& x : call.operands) {
    const double* matrices[L::kCount];
    for (int lane = 0; lane < L::kCount; ++lane)
      matrices[lane] = x.real + (first + std::min(lane, count - 1)) * n * x.columns;
    for (int i = 0, at = 0; i < n; ++i) {
      for (int j = 0; j < x.columns; ++j, ++at) {
        [&]<size_t... kLane>(std::index_sequence<kLane...>) {
          a[i][left + j].v = typename L::Vector{matrices[kLane][at]...};
        }(std::make_index_sequence<L::kCount>());
      }
    }
    left += x.columns;
  }
  for (int i = 0; i < n; ++i) {  // The right-hand side of an inverse.
    for (int j = left; j < width; ++j) a[i][j] = L::All(j - n == i);
  }

  if (call.kind == Factorization::kDeterminant) {
    const L sign = formulas::Eliminate(a, n, n, L::All(1));
    a[0][0] = a[0][0] * sign;
    for (int lane = 0; lane < count; ++lane) {
      const auto pivot = [&](int k) { return a[k][k].v[lane]; };
      double& result = call.results[0].real[first + lane];
      if (call.results.size() == 1) {
        result = ProductOf<double>(n, pivot);
      } else {
        std::tie(result, call.results[1].real[first + lane]) = SignedLogarithmOf<double>(n, pivot);
      }
    }
    return;
  }
  if (call.kind == Factorization::kSolve) {
    if (formulas::Solve(a, n, width, L::All(1)).Any()) Fail(ErrorCode::kLinalg, kSingular);
  } else if (call.kind == Factorization::kCholesky) {
    if (formulas::Cholesky(a, n, L::All(0)).Any()) Fail(ErrorCode::kLinalg, kNotPositiveDefinite);
  } else {
    formulas::Substitute(a, n, width, call.variant.upper, call.variant.unit_diagonal);
  }
  double* to = call.results[0].real + first * n * call.results[0].columns;
  for (int lane = 0; lane < count; ++lane) {
    for (int i = 0; i < n; ++i) {
      for (int j = solves ? n : 0; j < width; ++j) *to++ = a[i][j].v[lane];
    }
  }
}

}  // namespace

bool TryInLanes(const Resources& resources, Factorization kind, const Variant& variant,
                int64_t count, absl::Span<const Stack> operands, absl::Span<const Stack> results) {
  const bool has_formula = kind <= Factorization::kDeterminant ||
                           (kind == Factorization::kCholesky && results.size() == 1);
  if (!has_formula || operands[0].imag ||
      std::max(operands[0].rows, results[0].columns) > kLargestOrder)
    return false;
  const Call call{kind, variant, operands, results};
  if (count <= Lanes<16>::kCount) {
    SolveGroup<16>(call, 0, static_cast<int>(count));
    return true;
  }
  resources.ForEachPart(count, [&](int64_t, int64_t begin, int64_t end) {
    WithWidestVectors([=](auto bytes) {
      constexpr int64_t kStep = Lanes<bytes>::kCount;
      for (int64_t first = begin; first < end; first += kStep)
        SolveGroup<bytes>(call, first, static_cast<int>(std::min(kStep, end - first)));
    });
  });
  return true;
}

}  // namespace stitchjit::devices::cpu::linalg
