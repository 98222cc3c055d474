// A view of a matrix in memory.
#pragma once

#include <complex>
#include <cstdint>
#include <type_traits>

namespace stitchjit::devices::cpu::linalg {

// All is computed in double precision, as NumPy does it. So `T` is `double` or `Complex`.
using Complex = std::complex<double>;

template <typename T>
inline constexpr bool kIsComplex = std::is_same_v<T, Complex>;
// The doubles in one element.
template <typename T>
inline constexpr int kParts = kIsComplex<T> ? 2 : 1;

inline double Conj(double x) { return x; }
inline Complex Conj(Complex z) { return std::conj(z); }

// The elements of a matrix that an operation reads or writes. Both triangles have the diagonal.
enum class Region : uint8_t { kAll, kLower, kUpper };

constexpr Region Mirrored(Region region) {
  if (region == Region::kAll) return region;
  return region == Region::kLower ? Region::kUpper : Region::kLower;
}

constexpr bool Covers(Region region, int64_t row, int64_t column) {
  return region == Region::kAll || (region == Region::kLower ? row >= column : row <= column);
}

template <typename T>
struct Matrix {
  T* data;
  int64_t rows, columns;
  int64_t down = 1, across = rows;  // The steps to the next row and to the next column.
  bool is_conjugated = false;       // Only `Value` heeds it.

  T& operator()(int64_t i, int64_t j) const { return data[i * down + j * across]; }
  T Value(int64_t i, int64_t j) const {
    return is_conjugated ? Conj((*this)(i, j)) : (*this)(i, j);
  }

  Matrix Block(int64_t i, int64_t j, int64_t height, int64_t width) const {
    return {data + i * down + j * across, height, width, down, across, is_conjugated};
  }
  Matrix Rows(int64_t first, int64_t end) const { return Block(first, 0, end - first, columns); }
  Matrix Columns(int64_t first, int64_t end) const { return Block(0, first, rows, end - first); }
  Matrix Transposed() const { return {data, columns, rows, across, down, is_conjugated}; }
  Matrix Adjoint() const { return {data, columns, rows, across, down, !is_conjugated}; }
};

}  // namespace stitchjit::devices::cpu::linalg
