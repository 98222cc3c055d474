// Products and solves with a triangular matrix. Halving it leaves nearly all the work to Multiply.
#include <algorithm>

#include "devices/cpu/linalg/blas.h"
#include "devices/cpu/linalg/doubles.h"

namespace stitchjit::devices::cpu::linalg {
namespace {

constexpr int64_t kLargestUndivided = 32;
constexpr int64_t kStripWidth = 32;
constexpr int64_t kLeastParallelWork = 1 << 16;

// Substitution, on a copy of a few columns of b in which the vectors run along the rows.
template <typename T, int kBytes, int kVectors>
void ApplyToStrip(Action action, const Triangle<T>& a, Matrix<T> b) {
  using Vector = typename Doubles<kBytes>::Vector;
  constexpr int kLanes = Doubles<kBytes>::kLanes;
  union Row {
    Vector vectors[kParts<T>][kVectors];
    double parts[kParts<T>][kVectors * kLanes];
  };
  const auto add = [](Row& sum, T factor, const Row& x) {
    for (int v = 0; v < kVectors; ++v) {
      for (int part = 0; part < kParts<T>; ++part) {
        sum.vectors[part][v] += std::real(factor) * x.vectors[part][v];
        if constexpr (kIsComplex<T>)
          sum.vectors[part][v] += (part ? factor.imag() : -factor.imag()) * x.vectors[1 - part][v];
      }
    }
  };
  Row rows[kLargestUndivided];
  const int64_t n = b.rows;
  const auto for_each = [&](auto visit) {
    const auto with = [&](auto columns, auto across) {
      for (int64_t i = 0; i < n; ++i) {
        double* const row = reinterpret_cast<double*>(b.data + i * b.down);
        for (int64_t j = 0; j < columns; ++j) {
          for (int part = 0; part < kParts<T>; ++part)
            visit(row[j * across * kParts<T> + part], rows[i].parts[part][j]);
        }
      }
    };
    const bool is_dense = b.across == 1 && b.columns == kVectors * kLanes;
    is_dense ? with(Width<kVectors * kLanes>(), Width<1>()) : with(b.columns, b.across);
  };
  if (b.columns < kVectors * kLanes) std::fill_n(rows, n, Row{});
  for_each([](double& stored, double& copy) { copy = stored; });

  // A solve reads the rows that it has finished, and a product those that it has not begun.
  const bool is_lower = a.region == Region::kLower, solves = action == Action::kSolve;
  for (int64_t step = 0; step < n; ++step) {
    const int64_t i = is_lower == solves ? step : n - 1 - step;
    const T diagonal = a.has_unit_diagonal ? T(1) : a.matrix.Value(i, i);
    Row sum = {};
    add(sum, solves ? T(1) : diagonal, rows[i]);
    for (int64_t k = is_lower ? 0 : i + 1; k < (is_lower ? i : n); ++k)
      add(sum, solves ? -a.matrix.Value(i, k) : a.matrix.Value(i, k), rows[k]);
    if (!solves || a.has_unit_diagonal) {
      rows[i] = sum;
    } else if constexpr (kIsComplex<T>) {
      add(rows[i] = {}, T(1) / diagonal, sum);
    } else {
      for (int v = 0; v < kVectors; ++v) rows[i].vectors[0][v] = sum.vectors[0][v] / diagonal;
    }
  }
  for_each([](double& stored, double& copy) { stored = copy; });
}

template <typename T>
void Substitute(Action action, const Triangle<T>& a, Matrix<T> b) {
  WithWidestVectors([=](auto bytes) {
    constexpr int kLanes = Doubles<bytes>::kLanes;
    if (b.columns <= kLanes) return ApplyToStrip<T, bytes, 1>(action, a, b);
    for (int64_t j = 0; j < b.columns; j += 4 * kLanes)
      ApplyToStrip<T, bytes, 4>(action, a, b.Columns(j, std::min(b.columns, j + 4 * kLanes)));
  });
}

template <typename T>
void ByHalves(const Resources& resources, Action action, const Triangle<T>& a, Matrix<T> b) {
  const int64_t n = b.rows;
  if (n <= kLargestUndivided) return Substitute(action, a, b);
  // The rows of `source` contribute to those of `target`.
  const int64_t half = (n / 2 + 12) / 24 * 24;  // Whole tiles of Multiply.
  std::pair<int64_t, int64_t> source{0, half}, target{half, n};
  if (a.region == Region::kUpper) std::swap(source, target);
  const auto apply = [&](std::pair<int64_t, int64_t> rows) {
    const auto [first, end] = rows;
    ByHalves(resources, action,
             {a.matrix.Rows(first, end).Columns(first, end), a.region, a.has_unit_diagonal},
             b.Rows(first, end));
  };
  const bool solves = action == Action::kSolve;
  apply(solves ? source : target);
  Multiply<T>(resources, solves ? -1 : 1,
              a.matrix.Rows(target.first, target.second).Columns(source.first, source.second),
              b.Rows(source.first, source.second), 1, b.Rows(target.first, target.second));
  apply(solves ? target : source);
}

}  // namespace

// The columns of b are independent. If they are few, the threads share each product instead.
template <typename T>
void ApplyTriangle(const Resources& resources, Action action, Triangle<T> a, Matrix<T> b) {
  const Resources team = ForWork(resources, b.rows * b.rows * b.columns, kLeastParallelWork);
  const int64_t strips = (b.columns + kStripWidth - 1) / kStripWidth, threads = team.threads();
  if (threads == 1 || strips < threads) return ByHalves(team, action, a, b);
  team.ForEach(threads, [&](int64_t task) {
    const int64_t end = std::min(b.columns, strips * (task + 1) / threads * kStripWidth);
    ByHalves(team.OneThread(), action, a, b.Columns(strips * task / threads * kStripWidth, end));
  });
}

template void ApplyTriangle(const Resources&, Action, Triangle<double>, Matrix<double>);
template void ApplyTriangle(const Resources&, Action, Triangle<Complex>, Matrix<Complex>);

}  // namespace stitchjit::devices::cpu::linalg
