// Fusion by bands of rows. Kernels whose loops do not fit each other stay separate. But if their
// work divides into the same rows, and row i of each kernel needs only row i of the earlier
// results, the kernels can take turns on one band of rows. The arrays between them then never exist
// whole.
//
// That pays next to a matmul, as for the scores of attention, and for a large expansion
// (facts/expansions.h), as between the nested reductions of a broadcast.
#pragma once

#include "optimizer/facts/size_class.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Regroups the schedule's steps, and drops the boundaries that a chain keeps out of memory.
void FormChains(Schedule& schedule, const LoopBodies& bodies, SizeClass& size_class);

}  // namespace stitchjit::optimizer
