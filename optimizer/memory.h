#pragma once

#include "optimizer/schedule.h"

namespace stitchjit::optimizer {

// Gives every array that the steps use a home, for any sizes. Temporaries whose lives do not
// overlap share a cell of the arena, and an array that is copied at its last use is not moved.
MemoryPlan PlanMemory(const Schedule& schedule);

}  // namespace stitchjit::optimizer
