#pragma once

#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// Emits a kernel whose one effect is a sort. Each row is sorted by one thread.
void LowerSort(Emitter& top, const TileBounds& tile, int lanes);

inline constexpr int64_t kSortScratchBytes = int64_t{8} * 256;
inline constexpr int64_t kSortScratchRows = 4;

}  // namespace stitchjit::jit::cpu
