// Unroll-and-jam for kernels that only reduce down the columns. The partial results stay in
// registers across the jammed rows, instead of being loaded and stored for each row.
#pragma once

#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// Reduces a block's rows, Kernel::jammed_rows at a time. Returns the first row that is left over.
Val ReduceJammedRows(const Emitter& block, LoopRange rows, const RowContext& context);

}  // namespace stitchjit::jit::cpu
