#pragma once

#include <cstdint>

#include "jit/cpu/row.h"
#include "jit/emitter.h"

namespace stitchjit::jit::cpu {

// Emits a kernel that has a contraction. Each of its blocks is `tile_rows` rows of one matrix, and
// the blocks are numbered through all matrices of the batch.
void LowerMatmul(Emitter& top, const TileBounds& tile, int lanes);

int64_t MatmulScratchBytes(const optimizer::Kernel& kernel);

// A prepacked right operand has its depth and columns rounded up to multiples of these.
struct PanelPadding {
  int64_t depth, columns, element_bytes;
};
PanelPadding PaddingOfPanels(const optimizer::Kernel& kernel);

}  // namespace stitchjit::jit::cpu
