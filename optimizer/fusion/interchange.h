// Loop interchange. Converting pixels [height, width, 3] to planes [3, height, width] in the order
// of the result reads every third element, in three passes over the image. With the short axis as
// the columns there is one pass, and unrolling the rows (kernel/narrow_rows.h) makes every access
// dense.
#pragma once

#include <optional>

#include "optimizer/facts/size_class.h"
#include "optimizer/loops/loop_body.h"

namespace stitchjit::optimizer {

// If the `members` of a kernel have strided accesses in `space`: a space whose columns are a short
// axis that makes them all dense, if there is one. A positive answer is guarded.
std::optional<Space> InterchangeLoops(LoopBodies& bodies, const Space& space,
                                      absl::Span<const StatementId> members, SizeClass& size_class);

}  // namespace stitchjit::optimizer
