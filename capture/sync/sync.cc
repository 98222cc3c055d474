#include "capture/sync/sync.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "capture/context.h"
#include "capture/handles/handle.h"
#include "capture/plan_cache.h"
#include "capture/sync/held.h"
#include "capture/sync/isolation.h"
#include "capture/sync/trace.h"
#include "capture/tiers/op_by_op.h"
#include "capture/tiers/policy.h"
#include "capture/tiers/rolling.h"
#include "devices/replay/replay.h"
#include "devices/transfer.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

bool IsPending(const NodeRef& value) {
  return !BaseOf(*value).is_computed() || (value->wants_own_buffer && !value->is_computed());
}

void KeepIf(NodeRefs& nodes, auto keeps) {
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), std::not_fn(keeps)), nodes.end());
}

NodeRefs PendingOn(const Place& place, absl::Span<const NodeRef> nodes) {
  NodeRefs pending = PartsOn(place, nodes);
  KeepIf(pending, IsPending);
  return pending;
}

std::shared_ptr<const devices::Plan> BuildPlan(Place& place, PlanCache::Entry& entry,
                                               const Trace& trace, devices::Registers& registers) {
  ir::Graph graph = trace.ToGraph();
  auto plan = place.planner->Build(graph, registers);
  if (!plan->Admit(registers)) Unreachable("a plan refuses the sizes that it was built for");
  ++place.context->telemetry().plans_built;
  place.plans->Add(entry, std::move(graph), plan);
  return plan;
}

// What a sync may do if its trace has no plan.
enum class Freedom : uint8_t {
  kAny,
  kNoRolling,
  kPlan,
  kLowMemory,  // As kPlan, and store only the goals. This is a retry after memory ran out.
};

bool TryWithoutPlan(Place& place, PlanCache::Entry& entry, absl::Span<const NodeRef> goals,
                    absl::Span<const NodeRef> expiring, bool may_roll);

// The whole path from recorded ops to work on a device.
void Run(Place& place, absl::Span<const NodeRef> goals, absl::Span<const NodeRef> expiring,
         Freedom freedom) {
  if (goals.empty()) return;
  Context& context = *place.context;
  Trace& trace = context.trace();
  const bool low_memory = freedom == Freedom::kLowMemory;
  trace.Collect(goals, expiring, low_memory);
  for (const Origin& origin : trace.reused())
    place.plans->StoreFromNowOn(origin.cache_entry, origin.position);
  PlanCache::Entry& entry = place.plans->Find(trace.signature());
  for (const int32_t position : entry.also_stored) trace.AlsoStore(position);

  devices::Replay replay;
  trace.WriteSlots(replay.registers);
  replay.plan = place.plans->PlanFor(entry, replay.registers);
  if (!replay.plan) {
    if (place.one_op_kernels != nullptr && freedom < Freedom::kPlan &&
        TryWithoutPlan(place, entry, goals, expiring, freedom == Freedom::kAny)) {
      return;
    }
    replay.plan = BuildPlan(place, entry, trace, replay.registers);
  }
  if (context.settings().check) replay.check = entry.graph;
  trace.WriteInputs(replay);
  trace.Commit(devices::Submit(*place.device, std::move(replay)),
               low_memory ? Origin::kExpected : entry.number);
}

// Each queued piece of a rolled trace holds memory, so a piece waits for space as a sync does. No
// thread may wait while it holds the context's lock.
void AwaitQueueSpaceUnlocked(Place& place) {
  devices::Stream& stream = place.device->stream();
  if (stream.Congestion() == 0) return;
  place.context->lock().unlock();
  const absl::Cleanup relock = [&] { place.context->lock().lock(); };
  place.context->AwaitQueueSpace(stream);
}

// Returns false, and leaves the trace as it is, if planning it now is the quickest way.
bool TryWithoutPlan(Place& place, PlanCache::Entry& entry, absl::Span<const NodeRef> goals,
                    absl::Span<const NodeRef> expiring, bool may_roll) {
  const Trace& trace = place.context->trace();
  const Costs costs = CostsOf(trace);
  // A piece that fails would leave earlier pieces with donated buffers that are not yet expired.
  if (may_roll && expiring.empty() && IsWorthRolling(place, trace, costs)) {
    if (std::vector<NodeRefs> pieces = Roll(TimelineOf(trace)); !pieces.empty()) {
      ChargeForRolling(place, entry, trace, costs, std::ssize(pieces));
      for (NodeRefs& piece : pieces) {
        AwaitQueueSpaceUnlocked(place);
        KeepIf(piece, IsPending);
        Run(place, NodeRefs(std::move(piece)), {}, Freedom::kNoRolling);
      }
      return true;
    }
  }
  if (!ChargeForOpByOp(place, entry, trace, costs)) return false;
  if (!RunOpByOp(place, TimelineOf(trace), costs))
    Run(place, PendingOn(place, goals), expiring, Freedom::kPlan);
  return true;
}

void RunIsolatedSync(const Isolation& isolation, absl::Span<const NodeRef> requested) {
  Place& place = *requested[0]->place;
  Context& context = *place.context;
  const std::lock_guard lock(context.lock());
  const NodeRefs goals = PendingOn(place, requested);
  if (goals.empty()) return;
  Trace& trace = context.trace();
  trace.Collect(goals, {});
  devices::Replay replay;
  trace.WriteSlots(replay.registers);
  trace.WriteInputs(replay);
  if (context.settings().check) replay.check = std::make_shared<ir::Graph>(trace.ToGraph());
  trace.Commit(isolation.submitter.Submit(trace, std::move(replay), isolation.is_ending),
               Origin::kExpected);
}

NodeRefs GoalsOf(const Trace::Stage& stage, const Place& place) {
  NodeRefs goals = stage.goals;
  for (const NodeRef& transfer : stage.transfers)
    goals.push_back(NodeRef::Share(transfer->operands[0]));
  return PendingOn(place, goals);
}

// Every device gets its work for a stage before any device is made to wait for a transfer.
void RunInStages(Context& context, absl::Span<const NodeRef> goals,
                 absl::Span<const NodeRef> expiring, Freedom freedom) {
  for (Trace::Stage& stage : context.trace().FindStages(goals)) {
    for (const auto& place : context.places().added())
      Run(*place, GoalsOf(stage, *place), expiring, freedom);
    for (const NodeRef& node : std::exchange(stage.transfers, {})) {
      const Node& source = *node->operands[0];
      node->Materialize(devices::Transfer(*source.place->device, source.buffer,
                                          *node->place->device, node->bytes()));
    }
  }
}

void RunAll(Context& context, absl::Span<const NodeRef> goals, absl::Span<const NodeRef> expiring,
            Freedom freedom) {
  if (goals.empty()) return;
  Place& first = *goals[0]->place;
  const bool stays = !context.has_transfers() &&
                     std::ranges::all_of(goals, [&](auto& goal) { return goal->place == &first; });
  stays ? Run(first, goals, expiring, freedom)
        : RunInStages(context, goals, expiring, std::max(freedom, Freedom::kNoRolling));
}

void Sync(Context& context, absl::Span<const NodeRef> requested, absl::Span<const NodeRef> held,
          absl::Span<const NodeRef> expiring) {
  const auto places = context.places().added();
  for (const auto& place : places) {
    if (std::ranges::count(requested, place.get(), &Node::place) > 0)
      context.AwaitQueueSpace(place->device->stream());
  }
  const std::lock_guard lock(context.lock());
  NodeRefs goals;
  for (const auto& place : places) {
    for (NodeRef& node : PendingOn(*place, requested)) goals.push_back(std::move(node));
  }
  const size_t asked_for = goals.size();
  for (const auto& place : places) {
    if (place->device->stream().Congestion() == 0) AppendHeld(*place, held, goals);
  }
  try {
    RunAll(context, goals, expiring, Freedom::kAny);
  } catch (const Error& error) {
    // Retries without the held tensors. They can stay pending, and must not fail every later sync.
    if (error.code() != ErrorCode::kMemory) throw;
    goals.resize(asked_for);
    KeepIf(goals, IsPending);
    RunAll(context, goals, expiring, Freedom::kLowMemory);
  }
}

Context& ContextOf(absl::Span<const NodeRef> nodes) {
  Context* const context = nodes[0]->place->context;
  if (std::ranges::any_of(nodes, [&](auto& node) { return node->place->context != context; })) {
    Fail(ErrorCode::kValue, "the tensors belong to different contexts");
  }
  return *context;
}

}  // namespace

void Evaluate(absl::Span<const NodeRef> requested, absl::Span<const NodeRef> expiring) {
  if (std::ranges::all_of(requested, &Node::is_fully_computed)) return;
  if (const Isolation* const isolation = Isolation::current())
    return RunIsolatedSync(*isolation, requested);
  Context& context = ContextOf(requested);
  Sync(context, requested, HeldByThisThread(context, Held::kOverdue), expiring);
}

// Appends a 0 to the signature, so that an isolated sync has a cache entry of its own. The entry of
// an ordinary sync may come to store extra nodes.
std::shared_ptr<const devices::Plan> PlanIsolated(Place& place, const Trace& trace,
                                                  devices::Registers& registers) {
  std::vector<uint64_t> signature(trace.signature().begin(), trace.signature().end());
  signature.push_back(0);
  PlanCache::Entry& entry = place.plans->Find(signature);
  auto plan = place.plans->PlanFor(entry, registers);
  return plan ? plan : BuildPlan(place, entry, trace, registers);
}

void EvaluateAlone(absl::Span<const NodeRef> requested) {
  if (std::ranges::all_of(requested, &Node::is_fully_computed)) return;
  Sync(ContextOf(requested), requested, {}, {});
}

void EvaluateWithHeld(absl::Span<const NodeRef> requested) {
  Context& context = ContextOf(requested);
  Sync(context, requested, HeldByThisThread(context, Held::kAll), {});
}

void EvaluateHeld(Context& context) {
  NodeRefs all;
  const NodeRefs held = HeldByThisThread(context, Held::kAll);
  {
    const std::lock_guard lock(context.lock());
    for (const auto& place : context.places().added()) AppendHeld(*place, held, all);
  }
  Sync(context, all, {}, {});
}

void EvaluateReadersOf(const NodeRef& input) {
  Context& context = *input->place->context;
  NodeRefs readers;
  const NodeRefs held = HeldByThisThread(context, Held::kAll);
  {
    const std::lock_guard lock(context.lock());
    AppendHeld(*input->place, held, readers, input.get());
  }
  Sync(context, {}, readers, {});
  devices::Stream& stream = input->place->device->stream();
  context.Await(stream, stream.last());
}

std::string Explain(absl::Span<const NodeRef> requested, devices::Notation notation) {
  const bool as_text = notation == devices::Notation::kText;
  const char* const nothing =
      as_text ? "nothing to compute\n" : "digraph plan { label=\"nothing to compute\"; }\n";
  if (requested.empty()) return nothing;
  Context& context = ContextOf(requested);
  const std::lock_guard lock(context.lock());
  NodeRefs parts;
  for (const NodeRef& node : requested) AppendParts(node, parts);
  const auto places = context.places().added();
  Trace& trace = context.trace();
  std::string text;
  for (const Trace::Stage& stage : trace.FindStages(parts)) {
    for (const auto& place : places) {
      NodeRefs goals = GoalsOf(stage, *place);
      KeepIf(goals, [](const NodeRef& goal) { return goal->op != ir::Op::kTransfer; });
      if (goals.empty()) continue;
      trace.Collect(goals, {});
      devices::Registers slots;
      trace.WriteSlots(slots);
      if (as_text && places.size() > 1) absl::StrAppend(&text, "on ", place->device->name(), ":\n");
      text += place->planner->Explain(trace.ToGraph(), slots, notation);
    }
    for (const NodeRef& node : as_text ? stage.transfers : NodeRefs()) {
      absl::StrAppend(&text, "transfer ", ir::Describe(node->dtype, node->shape), " from ",
                      node->operands[0]->place->device->name(), " to ", node->place->device->name(),
                      "\n");
    }
  }
  if (text.empty()) text = nothing;
  const std::string& miss = requested[0]->place->plans->last_miss();
  if (as_text && !miss.empty()) text += "last miss: " + miss + "\n";
  return text;
}

}  // namespace stitchjit::capture
