// Tiled transposes. A load that is contiguous down the rows would touch a new cache line for each
// column. So a block of rows first transposes its elements into scratch, in tiles of lanes x lanes.
#pragma once

#include "absl/functional/function_ref.h"
#include "jit/cpu/lower.h"
#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// The staging buffers come after the kernel's other scratch.
CallingNeeds StagingNeeds(const optimizer::Kernel& kernel);

// Stages the loads of `rows`, and emits `lower_row` for each row, with a context that binds those
// loads. The rows belong to the run that ends at `run_end`.
void LowerStagedRows(const Emitter& block, LoopRange rows, Val run_end, const RowContext& context,
                     absl::FunctionRef<void(Val row, RowContext)> lower_row);

}  // namespace stitchjit::jit::cpu
