// What a lowered CPU kernel requires of its caller.
#pragma once

#include <cstdint>

namespace stitchjit::jit::cpu {

// Rows of scratch are padded to a multiple of this many columns. Every vector width divides it.
inline constexpr int64_t kColumnPadding = 64;

struct CallingNeeds {
  int64_t column_granule = 0;  // Tiles start at multiples of this. If 0, they span all columns.
  int64_t scratch_bytes = 0;
  int64_t scratch_rows = 0;  // Further scratch, in rows of 8 bytes for each padded column.
  // A matmul's prepacked right operand has its columns rounded up to the column granule, and its
  // depth to the depth granule.
  int64_t depth_granule = 0, element_bytes = 0;
};

}  // namespace stitchjit::jit::cpu
