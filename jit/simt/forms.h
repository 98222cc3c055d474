// One lowering for each form of grid; see optimizer/schedule/grid.h.
#pragma once

#include "jit/simt/threads.h"

namespace stitchjit::jit::simt {

void LowerRows(Threads& threads);
void LowerCombines(Threads& threads);
void LowerTiles(Threads& threads);
void LowerScan(Threads& threads);
void LowerSort(Threads& threads);  // Also for Form::kSortedWrites.
void LowerMatmul(Threads& threads);

}  // namespace stitchjit::jit::simt
