// Tiled transposes. A load that runs down the rows would touch a cache line for each element, so a
// block of rows first copies its part to scratch, a square of vectors at a time.
#pragma once

#include "absl/functional/function_ref.h"
#include "jit/cpu/lower.h"
#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// It follows the kernel's other scratch.
CallingNeeds StagingNeeds(const optimizer::Kernel& kernel);

// Emits `lower_row` for each of `rows`, which end at or before `run_end`, with a context that
// supplies the kernel's staged loads.
void LowerStagedRows(const Evaluator& block, Span rows, Val run_end, const RowContext& context,
                     absl::FunctionRef<void(Val row, RowContext)> lower_row);

}  // namespace stitchjit::jit::cpu
