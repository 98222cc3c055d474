// Rows of two to four elements, such as points or pixels, would fill a fraction of each vector.
// This unrolls them, so that the kernel becomes one long row with an element for each of its rows.
#pragma once

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// No target has fewer lanes, so such a row is one vector, and is folded in the same order on all.
inline constexpr int64_t kMaxNarrowColumns = 4;
// Fewer narrow rows than this do not earn a first version of their own.
inline constexpr int64_t kManyNarrowRows = 4096;

bool CanUnrollRows(const Kernel& kernel);
// Its count of columns is a literal.
Kernel WithRowsAsColumns(const Kernel& kernel);

}  // namespace stitchjit::optimizer
