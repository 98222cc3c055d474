#pragma once

#include <vector>

#include "optimizer/fusion/fuse.h"
#include "optimizer/schedule/kernel_builder.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Fills in the schedule's kernels and steps from its arrays, and one built kernel for each group.
//
// Groups run in the order recorded, which keeps temporaries short-lived and in cache, with two
// exceptions. Ready calls of the same kernel join one launch, while their temporaries are small at
// the sizes in `slots`. And a write in place waits as long as it can, since the copy of its base
// vanishes if nothing reads that afterwards.
void OrderLaunches(const std::vector<Group>& groups, std::vector<BuiltKernel> built,
                   ir::Integers slots, Schedule& schedule);

}  // namespace stitchjit::optimizer
