// The forms of CPU kernel other than the plain loop over rows, with the needs of each.
#pragma once

#include "jit/cpu/calling_needs.h"
#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// Emits a kernel that has a contraction. Each of its blocks is `tile_rows` rows of one matrix, and
// the blocks are numbered through all matrices of the batch.
void LowerMatmul(Emitter& top, const TileBounds& tile, int lanes);
CallingNeeds MatmulNeeds(const optimizer::Kernel& kernel);

// Emits a kernel whose one effect is a sort. Each row is sorted by one thread.
void LowerSort(Emitter& top, const TileBounds& tile, int lanes);
CallingNeeds SortNeeds();

// Stages the loads of `rows`, and emits `lower_row` for each row, with a context that binds those
// loads. The rows belong to the run that ends at `run_end`.
void LowerStagedRows(const Emitter& block, LoopRange rows, Val run_end, const RowContext& context,
                     absl::FunctionRef<void(Val row, RowContext)> lower_row);
// The staging buffers come after the kernel's other scratch.
CallingNeeds StagingNeeds(const optimizer::Kernel& kernel);

// Reduces a block's rows, Kernel::jammed_rows at a time. Returns the first row that is left over.
Val ReduceJammedRows(const Emitter& block, LoopRange rows, const RowContext& context);

}  // namespace stitchjit::jit::cpu
