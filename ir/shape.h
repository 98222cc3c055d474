// Concrete shapes, and sets of axes.
#pragma once

#include <cstdint>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "ir/dtype.h"

namespace stitchjit::ir {

using Shape = absl::InlinedVector<int64_t, 5>;
using Integers = absl::Span<const int64_t>;

// A set of axes fits one word.
inline constexpr int kMaxRank = 64;
using AxisSet = uint64_t;

constexpr AxisSet AxisBit(size_t axis) { return AxisSet{1} << axis; }
constexpr bool Contains(AxisSet axes, size_t axis) { return (axes & AxisBit(axis)) != 0; }

// The half-open range of axes [first, end).
struct AxisRange {
  size_t first, end;

  static AxisRange Only(size_t axis) { return {axis, axis + 1}; }
  // The part of a shape or an index that lies on these axes.
  auto Of(const auto& list) const { return absl::MakeConstSpan(list).subspan(first, end - first); }
};

// No tensor, stored or not, has more elements, so byte counts and offsets cannot overflow.
inline constexpr int64_t kMaxElements = int64_t{1} << 56;

inline int64_t ElementCount(Integers shape) {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

constexpr int64_t CeilQuotient(int64_t n, int64_t divisor) { return (n + divisor - 1) / divisor; }

// Row-major strides, in elements.
Shape DenseStrides(Integers shape);

// Steps `index` to the next position of `shape` in row-major order. False after the last.
bool Advance(Shape& index, Integers shape);

// "[4,3]" and "f32[4,3]".
std::string Describe(Integers shape);
std::string Describe(DType dtype, Integers shape);

}  // namespace stitchjit::ir
