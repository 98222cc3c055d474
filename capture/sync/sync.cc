#include "capture/sync/sync.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include <functional>
#include "capture/context.h"
#include "capture/handles/handle.h"
#include "capture/plan_cache.h"
#include "capture/sync/held.h"
#include "capture/sync/isolation.h"
#include "capture/sync/trace.h"
#include "devices/replay/replay.h"
#include "devices/transfer.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using devices::Telemetry;
using devices::Topic;

bool IsPending(const NodeRef& value) {
  return !BaseOf(*value).is_computed() || (value->wants_own_buffer && !value->is_computed());
}

NodeRefs PendingOn(const Place& place, absl::Span<const NodeRef> nodes) {
  NodeRefs pending;
  for (const NodeRef& node : nodes) {
    if (node->place == &place) AppendParts(node, pending);
  }
  pending.erase(std::remove_if(pending.begin(), pending.end(), std::not_fn(IsPending)),
                pending.end());
  return pending;
}

std::shared_ptr<const devices::Plan> BuildPlan(Place& place, PlanCache::Entry& entry,
                                               const Trace& trace, devices::Registers& registers) {
  Telemetry& telemetry = place.context->telemetry();
  ir::Graph graph = trace.ToGraph();
  auto plan = place.planner->Build(graph, registers);
  if (!plan->Admit(registers)) Unreachable("a plan refuses the sizes that it was built for");
  place.plans->Add(entry, std::move(graph), plan);
  ++telemetry.plans_built;
  if (telemetry.Logs(Topic::kMisses)) Telemetry::Log(Topic::kMisses, place.plans->last_miss());
  return plan;
}

// The whole way from recorded ops to a running device.
void Run(Place& place, absl::Span<const NodeRef> roots, absl::Span<const NodeRef> expiring,
         bool scarce) {
  if (roots.empty()) return;
  Context& context = *place.context;
  Trace& trace = context.trace();
  trace.Collect(roots, expiring, scarce);
  for (const Origin& recipe : trace.reused()) place.plans->StoreFromNowOn(recipe);
  PlanCache::Entry& entry = place.plans->Find(trace.signature());
  for (const int32_t position : entry.also_stored) trace.AlsoStore(position);

  devices::Replay replay;
  trace.WriteSlots(replay.registers);
  replay.plan = PlanCache::Admit(entry, replay.registers);
  if (replay.plan) {
    ++context.telemetry().plan_hits;
  } else {
    replay.plan = BuildPlan(place, entry, trace, replay.registers);
  }
  if (context.settings().check) replay.check = entry.graph;
  trace.WriteInputs(replay);
  trace.Commit(devices::Submit(*place.device, std::move(replay)),
               scarce ? Origin::kExpected : entry.number);
}

void RunIn(const Isolation& isolation, absl::Span<const NodeRef> requested) {
  Place& place = *requested[0]->place;
  Context& context = *place.context;
  const std::lock_guard lock(context.lock());
  const NodeRefs roots = PendingOn(place, requested);
  if (roots.empty()) return;
  Trace& trace = context.trace();
  trace.Collect(roots, {});
  devices::Replay replay;
  trace.WriteSlots(replay.registers);
  trace.WriteInputs(replay);
  if (context.settings().check) replay.check = std::make_shared<ir::Graph>(trace.ToGraph());
  trace.Commit(isolation.submitter.Submit(trace, std::move(replay), isolation.is_ending),
               Origin::kExpected);
}

NodeRefs RootsOf(const Trace::Stage& stage, const Place& place) {
  NodeRefs roots = stage.roots;
  for (const NodeRef& transfer : stage.transfers)
    roots.push_back(NodeRef::Share(transfer->operands[0]));
  return PendingOn(place, roots);
}

// Each device gets its share of a stage before any is made to wait for a transfer.
void RunInStages(Context& context, absl::Span<const NodeRef> roots,
                 absl::Span<const NodeRef> expiring, bool scarce) {
  for (Trace::Stage& stage : context.trace().FindStages(roots)) {
    for (const auto& place : context.places().added())
      Run(*place, RootsOf(stage, *place), expiring, scarce);
    for (const NodeRef& node : std::exchange(stage.transfers, {})) {
      const Node& source = *node->operands[0];
      node->Settle(devices::Transfer(*source.place->device, source.buffer, *node->place->device,
                                     node->bytes()));
    }
  }
}

void RunAll(Context& context, absl::Span<const NodeRef> roots, absl::Span<const NodeRef> expiring,
            bool scarce) {
  if (roots.empty()) return;
  Place& first = *roots[0]->place;
  const bool stays = !context.has_transfers() &&
                     std::ranges::all_of(roots, [&](auto& root) { return root->place == &first; });
  stays ? Run(first, roots, expiring, scarce) : RunInStages(context, roots, expiring, scarce);
}

void Sync(Context& context, absl::Span<const NodeRef> requested, absl::Span<const NodeRef> held,
          absl::Span<const NodeRef> expiring) {
  const auto places = context.places().added();
  for (const auto& place : places) {
    if (std::ranges::count(requested, place.get(), [](auto& node) { return node->place; }) > 0)
      AwaitRoom(*place);
  }
  const std::lock_guard lock(context.lock());
  NodeRefs roots;
  for (const auto& place : places) {
    for (NodeRef& node : PendingOn(*place, requested)) roots.push_back(std::move(node));
  }
  const size_t asked_for = roots.size();
  for (const auto& place : places) {
    if (place->device->stream().Congestion() == 0) AppendHeld(*place, held, roots);
  }
  try {
    RunAll(context, roots, expiring, false);
  } catch (const Error& error) {
    // What was not asked for can stay pending, and must not fail every later sync.
    if (error.code() != ErrorCode::kMemory) throw;
    roots.resize(asked_for);
    roots.erase(std::remove_if(roots.begin(), roots.end(), std::not_fn(IsPending)), roots.end());
    RunAll(context, roots, expiring, true);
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

void AwaitRoom(const Place& place) {
  devices::Stream& stream = place.device->stream();
  while (const devices::Event event = stream.Congestion()) place.context->Await(stream, event);
}

void Evaluate(absl::Span<const NodeRef> requested, absl::Span<const NodeRef> expiring) {
  if (std::ranges::all_of(requested, [](const NodeRef& node) { return node->is_settled(); }))
    return;
  if (const Isolation* const isolation = Isolation::current()) return RunIn(*isolation, requested);
  Context& context = ContextOf(requested);
  Sync(context, requested, HeldByThisThread(context, Held::kOverdue), expiring);
}

// It has an entry apart from that of an ordinary sync, whose plans may have come to store more.
std::shared_ptr<const devices::Plan> PlanIsolated(Place& place, const Trace& trace,
                                                  devices::Registers& registers) {
  std::vector<uint64_t> signature(trace.signature().begin(), trace.signature().end());
  signature.push_back(0);
  PlanCache::Entry& entry = place.plans->Find(signature);
  auto plan = PlanCache::Admit(entry, registers);
  if (!plan) return BuildPlan(place, entry, trace, registers);
  ++place.context->telemetry().plan_hits;
  return plan;
}

void EvaluateAlone(absl::Span<const NodeRef> requested) {
  if (std::ranges::all_of(requested, [](const NodeRef& node) { return node->is_settled(); }))
    return;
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
      NodeRefs roots = RootsOf(stage, *place);
      const auto is_moved = [](const NodeRef& root) { return root->op == ir::Op::kTransfer; };
      roots.erase(std::remove_if(roots.begin(), roots.end(), is_moved), roots.end());
      if (roots.empty()) continue;
      trace.Collect(roots, {});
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
