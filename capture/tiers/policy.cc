#include "capture/tiers/policy.h"

#include <cmath>

#include "capture/tiers/rolling.h"

namespace stitchjit::capture {
namespace {

// Times are in nanoseconds. The compile that follows planning uses another core, and so is charged
// only a little.
constexpr double kBackgroundCompile = 200e3;
// A trace that has wasted this much is planned even if it has not recurred yet.
constexpr double kLargeWaste = 2e6;
// A longer run keeps every core busy, so it slows a background compile and is slowed by it.
constexpr double kMinSharedRun = 2e6;
constexpr double kPerPiece = 4e3;
// What fusing across the turns of a loop and sharing their memory may save.
constexpr double kUnfusedShare = 0.1;

Tiers TiersOf(const Place& place) { return place.context->settings().tiers; }

// Each further size class of a signature has to waste twice as much, so that a trace whose sizes
// never settle is not planned without end.
void Charge(Place& place, PlanCache::Entry& entry, const Trace& trace, const Costs& costs,
            double waste) {
  entry.waste += waste;
  const double price =
      std::ldexp(costs.planning, static_cast<int>(entry.plans.size())) + kBackgroundCompile;
  const bool may_recur = ++entry.misses > 1 || entry.waste >= kLargeWaste;
  if (entry.waste < price || !may_recur || !place.plans->CanPlanInBackground(entry)) return;
  Quietly([&] {  // With no memory or thread for that, the trace can still run without a plan.
    devices::Registers slots;
    trace.WriteSlots(slots);
    place.plans->PlanInBackground(entry, place.planner, trace.ToGraph(), slots);
  });
}

}  // namespace

bool IsWorthRolling(const Place& place, const Trace& trace, const Costs& costs) {
  constexpr double kNegligible = 8;  // A run this many times as long as planning hides it.
  return trace.entries().size() >= kMinRolledNodes && TiersOf(place) != Tiers::kOpByOp &&
         (costs.run < kNegligible * costs.planning || TiersOf(place) == Tiers::kRolled);
}

void ChargeForRolling(Place& place, PlanCache::Entry& entry, const Trace& trace, const Costs& costs,
                      int64_t pieces) {
  ++place.context->telemetry().traces_rolled;
  if (TiersOf(place) == Tiers::kRolled) return;
  Charge(place, entry, trace, costs,
         static_cast<double>(pieces) * kPerPiece + costs.run * kUnfusedShare);
}

bool ChargeForOpByOp(Place& place, PlanCache::Entry& entry, const Trace& trace,
                     const Costs& costs) {
  if (!costs.can_run || TiersOf(place) == Tiers::kRolled) return false;
  if (TiersOf(place) == Tiers::kOpByOp) return true;
  const bool has_spare_core = costs.run < kMinSharedRun;
  const double unpaid = entry.draft && has_spare_core ? costs.waste : entry.waste + costs.waste;
  if (unpaid >= costs.planning + costs.compiling) return false;
  Charge(place, entry, trace, costs, costs.waste);
  return true;
}

}  // namespace stitchjit::capture
