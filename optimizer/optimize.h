#pragma once

#include "ir/graph.h"
#include "optimizer/facts/device_facts.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Schedules `graph` for the size class that `slots` fall in.
Schedule Optimize(ir::Graph graph, ir::Integers slots, const DeviceFacts& device);

}  // namespace stitchjit::optimizer
