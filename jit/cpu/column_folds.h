// Kernels that only fold rows into column partials. They need not load and store the partials for
// each row.
#pragma once

#include "jit/cpu/row.h"

namespace stitchjit::jit::cpu {

// Folds a block's rows, Kernel::jammed_rows at a time. Returns the first that is left over.
Val FoldJammedRows(const Evaluator& block, Span rows, const RowContext& context);

}  // namespace stitchjit::jit::cpu
