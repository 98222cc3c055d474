// A row of two to four elements, such as a point or a pixel, fills only part of a vector. This pass
// fully unrolls the loop over columns, and vectorises the loop over rows instead. The new kernel's
// column index is the old kernel's row index. If the old kernel has a `period`, the new kernel's
// row index is the old one divided by that period.
#pragma once

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// Every target has at least this many lanes, so all reduce such a row in the same order.
inline constexpr int64_t kMaxNarrowColumns = 4;
// With fewer narrow rows than this, a call uses the general kernel until it becomes hot.
inline constexpr int64_t kManyNarrowRows = 4096;

bool CanUnrollRows(const Kernel& kernel);
// `kernel.columns` must be a literal.
Kernel WithRowsAsColumns(const Kernel& kernel);

}  // namespace stitchjit::optimizer
