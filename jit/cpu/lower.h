// Lowers a kernel to loop IR with the signature of devices::cpu::KernelFunction.
#pragma once

#include <cstdint>

#include "jit/cpu/target.h"
#include "jit/loop/function.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit::cpu {

loop::Function Lower(const optimizer::Kernel& kernel, const Target& target);

// What the lowered code requires of its caller.
struct CallingNeeds {
  int64_t column_granule = 0;  // Tiles start at multiples of this. If 0, they span all columns.
  int64_t scratch_bytes = 0;
  int64_t scratch_lines = 0;  // Further scratch, in rows of 8 bytes for each padded column.
};
CallingNeeds NeedsOf(const optimizer::Kernel& kernel);

// Rows of scratch are padded to a multiple of this many columns. Every vector width divides it.
inline constexpr int64_t kColumnPadding = 64;

}  // namespace stitchjit::jit::cpu
