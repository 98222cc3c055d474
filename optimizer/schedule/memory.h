#pragma once

#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Buffer assignment, valid at any sizes. Temporaries whose lives do not overlap share a region of
// the arena. A temporary whose last use is a copy is computed in the copy's destination, so nothing
// moves. The sizes in `slots` only guide which temporaries share a region.
MemoryPlan PlanMemory(const Schedule& schedule, ir::Integers slots);

}  // namespace stitchjit::optimizer
