#include "devices/cpu/linalg/small_stacks.h"

#include <tuple>

#include "devices/cpu/linalg/determinant.h"
#include "devices/cpu/linalg/doubles.h"
#include "devices/cpu/linalg/formulas.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

// LAPACK overtakes the formulas sooner if most lanes are idle, and pivoting swaps whole rows.
constexpr int kLargestOrder = 32, kLargestPivotedAlone = 16, kFewestSharing = 8;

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

template <typename Element>
struct Rows {
  Element* data;
  int64_t stride;

  Element* operator[](int row) const { return data + row * stride; }
};

struct alignas(64) CacheLine {
  std::byte bytes[64];
};

struct Call {
  Factorization kind;
  Variant variant;
  absl::Span<const Stack> operands, results;

  int order() const { return operands[0].rows; }
  bool solves() const { return kind <= Factorization::kSolveTriangular; }
  int width() const { return order() + (solves() ? results[0].columns : 0); }
};

// Solves the `count` problems from `first` on. Spare lanes repeat the last of them.
template <int kBytes>
void SolveGroup(const Call& call, int64_t first, int count, void* memory) {
  using L = Lanes<kBytes>;
  const int n = call.order(), width = call.width();
  const Rows<L> a{static_cast<L*>(memory), width};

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
      for (int j = call.solves() ? n : 0; j < width; ++j) *to++ = a[i][j].v[lane];
    }
  }
}

}  // namespace

bool TryInLanes(const Resources& resources, Factorization kind, const Variant& variant,
                int64_t count, absl::Span<const Stack> operands, absl::Span<const Stack> results) {
  const bool has_formula = kind <= Factorization::kDeterminant ||
                           (kind == Factorization::kCholesky && results.size() == 1);
  const Call call{kind, variant, operands, results};
  const bool fills_lanes = count >= kFewestSharing || kind == Factorization::kCholesky;
  if (!has_formula || operands[0].imag ||
      std::max(call.order(), results[0].columns) >
          (fills_lanes ? kLargestOrder : kLargestPivotedAlone))
    return false;
  resources.ForEachPart(count, [&](int64_t, int64_t begin, int64_t end) {
    Scratch<CacheLine> scratch(resources);
    void* const memory = scratch.Take(int64_t{call.order()} * call.width());
    const auto solve = [=](auto bytes) {
      constexpr int64_t kStep = Lanes<bytes>::kCount;
      for (int64_t first = begin; first < end; first += kStep)
        SolveGroup<bytes>(call, first, static_cast<int>(std::min(kStep, end - first)), memory);
    };
    end - begin <= Lanes<16>::kCount ? solve(Width<16>()) : WithWidestVectors(solve);
  });
  return true;
}

}  // namespace stitchjit::devices::cpu::linalg
