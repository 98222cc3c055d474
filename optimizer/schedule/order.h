#pragma once

#include <vector>

#include "optimizer/fusion/fuse.h"
#include "optimizer/schedule/kernel_builder.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Fills in the schedule's kernels and steps, by list scheduling. The schedule has its arrays.
//
// Groups run in the order recorded, which keeps temporaries short-lived and in cache. There are two
// exceptions. Ready calls of the same kernel join one launch, as long as their temporaries are
// small at the sizes in `slots`. And a write in place runs as late as it can, because its base need
// not be copied once nothing else reads that base.
void OrderSteps(const std::vector<Group>& groups, std::vector<BuiltGroup> built, ir::Integers slots,
                Schedule& schedule);

}  // namespace stitchjit::optimizer
