// When a trace gets a plan.
//
// This is the ski-rental rule. Each run without a plan is charged the time that a plan would have
// saved. Once the charges reach the cost of planning, the plan is built in the background. The sync
// waits for a plan only if the charges reach the cost of compiling too. While a plan is on its way
// and has a core to itself, only the current run counts toward that. So no program loses much more
// than the better choice would have cost.
#pragma once

#include "capture/plan_cache.h"
#include "capture/tiers/costs.h"

namespace stitchjit::capture {

// Whether planning the whole trace would take long beside running it.
bool IsWorthRolling(const Place& place, const Trace& trace, const Costs& costs);
void ChargeForRolling(Place& place, PlanCache::Entry& entry, const Trace& trace, const Costs& costs,
                      int64_t pieces);

// Returns false if the trace should be planned now instead.
bool ChargeForOpByOp(Place& place, PlanCache::Entry& entry, const Trace& trace, const Costs& costs);

}  // namespace stitchjit::capture
