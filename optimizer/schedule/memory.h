#pragma once

#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Gives every array that the steps use a home, for any sizes. Temporaries whose lives do not
// overlap share a cell of the arena, and an array that is copied at its last use is not moved.
// Cells are matched to arrays by the sizes in `slots`.
MemoryPlan PlanMemory(const Schedule& schedule, ir::Integers slots);

}  // namespace stitchjit::optimizer
