// Rows of two to four elements, such as points or pixels, would fill a fraction of each vector.
// This unrolls them, so that the kernel becomes one long row with an element for each of its rows.
#pragma once

#include "optimizer/kernel.h"

namespace stitchjit::optimizer {

bool HasNarrowRows(const Kernel& kernel);
Kernel WithRowsAsColumns(const Kernel& kernel);

}  // namespace stitchjit::optimizer
