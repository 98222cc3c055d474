// From a kernel's structure to loop IR with the signature of devices::cpu::KernelFunction.
#pragma once

#include <cstdint>

#include "jit/cpu/target.h"
#include "jit/loop/function.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit::cpu {

loop::Function Lower(const optimizer::Kernel& kernel, const Target& target);

// What the lowered code asks of whoever calls it.
struct CallingNeeds {
  int64_t column_granule = 0;  // As in devices::Launch.
  int64_t scratch_bytes = 0;
  int64_t scratch_lines = 0;  // More scratch, in lines of 8 bytes for each padded column.
};
CallingNeeds NeedsOf(const optimizer::Kernel& kernel);

// Scratch lines are padded to a multiple of this many columns, which every vector divides.
inline constexpr int64_t kColumnPadding = 64;

}  // namespace stitchjit::jit::cpu
