// Small systems as formulas without branches, so that an element may be a vector that runs across
// many matrices. It is a register in small_stacks.cc, and a tensor when the formulas are recorded.
//
// `a` is indexed as a[row][column]. It has `n` rows and `width` columns: a square matrix, followed
// by any right-hand sides.
#pragma once

namespace stitchjit::devices::cpu::linalg::formulas {

// Gaussian elimination with partial pivoting. Returns the sign of each matrix's permutation.
auto Eliminate(auto& a, int n, int width, auto sign) {
  for (int k = 0; k < n; ++k) {
    for (int i = k + 1; i < n; ++i) {
      const auto swaps = Abs(a[k][k]) < Abs(a[i][k]);
      sign = Where(swaps, -sign, sign);
      for (int j = k; j < width; ++j) {
        const auto above = a[k][j], below = a[i][j];
        a[k][j] = Where(swaps, below, above);
        a[i][j] = Where(swaps, above, below);
      }
    }
    const auto pivot = Where(Equal(a[k][k], 0.0), sign, a[k][k]);  // Below a 0, all are 0.
    for (int i = k + 1; i < n; ++i) {
      const auto factor = a[i][k] / pivot;
      for (int j = k + 1; j < width; ++j) a[i][j] = a[i][j] - factor * a[k][j];
    }
  }
  return sign;
}

// Solves with one triangle, in the place of the right-hand sides.
void Substitute(auto& a, int n, int width, bool upper, bool unit_diagonal) {
  for (int step = 0; step < n; ++step) {
    const int i = upper ? n - 1 - step : step;
    for (int j = n; j < width; ++j) {
      auto rest = a[i][j];
      for (int k = upper ? i + 1 : 0; k < (upper ? n : i); ++k) rest = rest - a[i][k] * a[k][j];
      a[i][j] = unit_diagonal ? rest : rest / a[i][i];
    }
  }
}

// Returns which matrices are singular.
auto Solve(auto& a, int n, int width, auto one) {
  Eliminate(a, n, width, one);
  auto is_singular = Equal(a[0][0], 0.0);
  for (int k = 1; k < n; ++k) is_singular = is_singular | Equal(a[k][k], 0.0);
  Substitute(a, n, width, true, false);
  return is_singular;
}

// Returns which matrices are not positive definite.
auto Cholesky(auto& a, int n, auto zero) {
  auto fails = a[0][0] <= zero;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j <= i; ++j) {
      auto rest = a[i][j];
      for (int k = 0; k < j; ++k) rest = rest - a[i][k] * a[j][k];
      if (j == i) fails = fails | (rest <= zero);
      a[i][j] = j == i ? Sqrt(rest) : rest / a[j][j];
    }
    for (int j = i + 1; j < n; ++j) a[i][j] = zero;
  }
  return fails;
}

}  // namespace stitchjit::devices::cpu::linalg::formulas
