#pragma once

#include <cstdint>

#include "jit/cpu/row.h"
#include "jit/evaluator.h"

namespace stitchjit::jit::cpu {

// Emits a kernel with a contraction. Its grid's blocks are strips of `tile_rows` rows, through
// each matrix of the batch in turn.
void LowerMatmul(Evaluator& top, const TileBounds& tile, int lanes);

int64_t MatmulScratchBytes(const optimizer::Kernel& kernel);

// A whole packed right side has its sizes rounded up to multiples of these.
struct PanelPadding {
  int64_t depth, columns, element_bytes;
};
PanelPadding PaddingOfPanels(const optimizer::Kernel& kernel);

}  // namespace stitchjit::jit::cpu
