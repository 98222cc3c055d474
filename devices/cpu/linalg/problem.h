// One problem of a stack, and its working memory. It converts between our row-major planes and the
// column-major, interleaved matrices that LAPACK takes.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "absl/types/span.h"
#include "devices/cpu/linalg/blas.h"
#include "devices/cpu/linalg/requests.h"

namespace stitchjit::devices::cpu::linalg {

class Problem {
 public:
  Problem(const Resources& resources, const Variant& variant, absl::Span<const Stack> operands,
          absl::Span<const Stack> results)
      : resources(resources), variant(variant), operands(operands), results(results) {}

  // Moves to a problem, and reuses the memory of the one before.
  void Begin(int64_t index) { index_ = index, bytes_taken_ = buffers_taken_ = 0; }

  template <typename T>
  T* NewArray(int64_t count) {
    const int64_t bytes = (count * int64_t{sizeof(T)} + 63) / 64 * 64;
    if (bytes_taken_ + bytes <= std::ssize(bytes_))
      return reinterpret_cast<T*>(bytes_ + std::exchange(bytes_taken_, bytes_taken_ + bytes));
    if (buffers_taken_ == std::ssize(buffers_)) buffers_.emplace_back();
    BufferRef& buffer = buffers_[buffers_taken_++];
    if (!buffer || buffer->capacity() < bytes) buffer = resources.Allocate(bytes);
    return reinterpret_cast<T*>(buffer->data());
  }

  // Long columns start at cache lines, and an odd number of lines apart, to use every cache set.
  template <typename T>
  Matrix<T> NewMatrix(int64_t rows, int64_t columns) {
    constexpr int64_t kLine = 64 / sizeof(T);
    const int64_t stride = rows < 64 ? rows : ((rows + kLine - 1) / kLine | 1) * kLine;
    return {NewArray<T>(stride * columns), rows, columns, 1, stride};
  }

  template <typename T>
  Matrix<T> Load(size_t operand) {
    const Matrix<T> matrix = NewMatrix<T>(operands[operand].rows, operands[operand].columns);
    LoadInto(operand, matrix);
    return matrix;
  }

  template <typename T>
  void LoadInto(size_t operand, Matrix<T> to) const {
    const Stack from = operands[operand];
    ForEachElement(from, [=](int64_t i, int64_t j, int64_t at) {
      if constexpr (kIsComplex<T>) {
        to.data[i + j * to.across] = {from.real[at], from.imag[at]};
      } else {
        to.data[i + j * to.across] = from.real[at];
      }
    });
  }

  // Fills a result with element(row, column).
  void Fill(size_t result, auto element) const {
    const Stack to = results[result];
    ForEachElement(to, [=](int64_t i, int64_t j, int64_t at) {
      const auto value = element(i, j);
      to.real[at] = std::real(value);
      if (to.imag) to.imag[at] = std::imag(value);
    });
  }

  // Elements outside the region become 0.
  template <typename T>
  void Store(size_t result, Matrix<T> from, Region region = Region::kAll) const {
    Fill(result, [=](int64_t i, int64_t j) { return Covers(region, i, j) ? from(i, j) : T(); });
  }
  template <typename T>
  void Store(size_t result, const T* vector) const {
    Fill(result, [=](int64_t i, int64_t) { return vector[i]; });
  }

  const Resources& resources;
  const Variant& variant;
  const absl::Span<const Stack> operands, results;

 private:
  // In square blocks, since one side is transposed.
  void ForEachElement(const Stack& x, auto visit) const {
    constexpr int64_t kBlock = 32;
    const int64_t rows = x.rows, columns = x.columns, first = index_ * rows * columns;
    const auto band = [=](int64_t, int64_t begin, int64_t end) {
      for (int64_t top = begin * kBlock; top < end * kBlock; top += kBlock) {
        for (int64_t left = 0; left < columns; left += kBlock) {
          for (int64_t i = top; i < std::min(rows, top + kBlock); ++i) {
            for (int64_t j = left; j < std::min(columns, left + kBlock); ++j)
              visit(i, j, first + i * columns + j);
          }
        }
      }
    };
    const int64_t bands = (rows + kBlock - 1) / kBlock;
    rows* columns < 1 << 14 ? band(0, 0, bands) : resources.ForEachPart(bands, band);
  }

  int64_t index_ = 0, bytes_taken_ = 0, buffers_taken_ = 0;
  std::vector<BufferRef> buffers_;
  alignas(64) std::byte bytes_[16384];
};

}  // namespace stitchjit::devices::cpu::linalg
