// What a caller may ask of factorizations.h, and the errors that it may get.
#pragma once

#include <cstdint>

namespace stitchjit::devices::cpu::linalg {

// Dense, row-major matrices of doubles, one after another. A vector is a matrix of one column.
struct Stack {
  double* real;
  double* imag;  // Null for real matrices.
  int rows, columns;
};

// Each has its operands and results, of which the sizes say whether a factor is full or reduced.
// The operands are all real or all complex, and none is empty.
enum class Factorization : uint8_t {
  kSolve,            // a, b -> x. Without b, x is the inverse.
  kSolveTriangular,  // a, b -> x
  kDeterminant,      // a -> determinant, or a -> sign, logarithm
  kAdjugate,         // a -> determinant times inverse, which a singular matrix has too
  kCholesky,         // a -> triangle, and optionally where it failed, in place of an error
  kLu,               // a -> lu, pivots
  kQr,               // a -> r, and optionally q
  kEigh,             // a -> values, and optionally vectors
  kEig,              // a -> complex values, and optionally complex vectors
  kSvd,              // a -> s, and optionally u, vh
  kLeastSquares,     // a, b -> x, rank, s
};

struct Variant {
  bool upper = false;  // Which triangle is read, if only one is.
  bool unit_diagonal = false;
  double cutoff = 0;  // Singular values up to this fraction of the largest count as 0.
};

// NumPy's words, which programs look for.
inline constexpr char kSingular[] = "Singular matrix";
inline constexpr char kNotPositiveDefinite[] = "Matrix is not positive definite";

}  // namespace stitchjit::devices::cpu::linalg
