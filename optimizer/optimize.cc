#include "optimizer/optimize.h"

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "ir/primitives/primitives.h"
#include "optimizer/fusion/fuse.h"
#include "optimizer/fusion/launch_limits.h"
#include "optimizer/loops/loop_body.h"
#include "optimizer/loops/roots.h"
#include "optimizer/loops/statement.h"
#include "optimizer/loops/writes.h"
#include "optimizer/rewrites/layouts.h"
#include "optimizer/rewrites/rematerialize.h"
#include "optimizer/rewrites/simplify.h"
#include "optimizer/rewrites/sink_gathers.h"
#include "optimizer/rewrites/sink_reduced_axes.h"
#include "optimizer/rewrites/unify_sizes.h"
#include "optimizer/rewrites/unroll_reductions.h"
#include "optimizer/schedule/chains.h"
#include "optimizer/schedule/grid.h"
#include "optimizer/schedule/kernel_builder.h"
#include "optimizer/schedule/memory.h"
#include "optimizer/schedule/order.h"
#include "optimizer/schedule/routines.h"

namespace stitchjit::optimizer {
namespace {

// Verifying after each pass names the guilty one, but takes longer than the passes do.
#ifdef NDEBUG
constexpr bool kVerifiesEachPass = false;
#else
constexpr bool kVerifiesEachPass = true;
#endif

// UnifySizes is first, because nodes are duplicates only if their shapes are known to be equal.
// SeparateOutputs follows MergeDuplicates, which can make two outputs the same node.
ir::Graph Simplify(ir::Graph graph, const DeviceFacts& device, SizeClass& size_class) {
  const std::pair<const char*, std::function<ir::Graph(ir::Graph)>> passes[] = {
      {"UnifySizes", [&](ir::Graph g) { return UnifySizes(std::move(g), size_class); }},
      {"PropagateLayouts", PropagateLayouts},
      {"SinkGathers", SinkGathers},
      {"SinkReducedAxes", [&](ir::Graph g) { return SinkReducedAxes(std::move(g), size_class); }},
      {"UnrollReductions",
       [&](ir::Graph g) { return UnrollReductions(std::move(g), device, size_class); }},
      {"MergeDuplicates", MergeDuplicates},
      {"BypassReshapes", BypassReshapes},
      {"SeparateOutputs", SeparateOutputs},
      {"RemoveDeadNodes", RemoveDeadNodes},
  };
  if (kVerifiesEachPass) Verify(graph, "recording");
  for (const auto& [name, pass] : passes) {
    graph = pass(std::move(graph));
    if (kVerifiesEachPass) Verify(graph, name);
  }
  Verify(graph, "recording or simplifying");
  return graph;
}

std::vector<ir::NodeId> Listed(const Roots& roots) {
  std::vector<ir::NodeId> ids;
  for (ir::NodeId id = 0; id < std::ssize(roots); ++id) {
    if (roots[id]) ids.push_back(id);
  }
  return ids;
}

// The statements for one choice of roots, and their loop bodies.
struct Lowering {
  Lowering(Schedule& schedule, const Roots& roots, absl::Span<const ir::NodeId> order,
           const DeviceFacts& device, SizeClass& size_class)
      : loops(LowerToLoops(schedule.graph, order, device, schedule.algebra, size_class)),
        inliner(schedule.graph, roots, schedule.algebra),
        bodies(loops, inliner, device) {}

  Loops loops;
  Inliner inliner;
  LoopBodies bodies;
};

// Builds trial loops for the cost model's roots, and then also makes roots of the operands whose
// inlined addresses turn out too costly. A new root changes its users' addresses, which may then
// exceed what a GPU's launch or library takes. So on a GPU this repeats until nothing changes.
std::unique_ptr<Lowering> SettleRoots(Schedule& schedule, const DeviceFacts& device,
                                      SizeClass& size_class) {
  ir::Graph& graph = schedule.graph;
  Roots roots = ChooseRoots(graph, device, size_class);
  for (bool is_first = true;; is_first = false) {
    auto trial = std::make_unique<Lowering>(schedule, roots, Listed(roots), device, size_class);
    LoopBodies& bodies = trial->bodies;
    Roots more =
        IsolateLibraryOperands(bodies, IsolateIrregularOperands(bodies, roots), size_class);
    more = SplitWideStatements(bodies, std::move(more), device);
    const bool has_overlays = is_first && ChooseStorage(graph, more, bodies, device, size_class);
    const std::vector<ir::NodeId> order = OrderReadsBeforeWrites(graph, more, size_class);
    const bool is_settled = more == roots && !has_overlays;
    if (is_settled && std::ranges::is_sorted(order)) return trial;
    trial.reset();
    if (is_settled || !device.is_simt)
      return std::make_unique<Lowering>(schedule, more, order, device, size_class);
    roots = std::move(more);
  }
}

Schedule ScheduleGraph(ir::Graph graph, ir::Integers slots, const DeviceFacts& device,
                       SizeClass& size_class) {
  const int slot_count = graph.slot_count;
  Schedule schedule{std::move(graph), IndexAlgebra(slot_count)};
  const std::unique_ptr<Lowering> lowering = SettleRoots(schedule, device, size_class);
  LoopBodies& bodies = lowering->bodies;
  Fusion fusion = Fuse(bodies, device, size_class);

  std::vector<BuiltGroup> built;
  built.reserve(fusion.groups.size());
  for (const Group& group : fusion.groups) {
    built.push_back(BuildGroup(group, fusion.stored, bodies, device, size_class));
  }
  schedule.arrays = std::move(lowering->loops.arrays);
  OrderSteps(fusion.groups, std::move(built), slots, schedule);
  schedule.boundaries = std::move(fusion.boundaries);
  device.is_simt ? BatchCalls(schedule, device) : FormChains(schedule, bodies, size_class);
  schedule.memory = PlanMemory(schedule, slots);
  return schedule;
}

std::vector<bool> WholeTemporaries(const Schedule& schedule) {
  std::vector<bool> stored;
  for (const Allocation& allocation : schedule.memory.allocations)
    stored.push_back(allocation.kind == Allocation::Kind::kRegion);
  return stored;
}

}  // namespace

Schedule Optimize(ir::Graph graph, ir::Integers slots, const DeviceFacts& device) {
  SizeClass size_class(slots);
  graph = Simplify(std::move(graph), device, size_class);
  Schedule schedule = ScheduleGraph(std::move(graph), slots, device, size_class);
  if (auto better = Rematerialize(schedule.graph, WholeTemporaries(schedule), size_class))
    schedule = ScheduleGraph(*std::move(better), slots, device, size_class);
  schedule.guards = size_class.guards();
  return schedule;
}

}  // namespace stitchjit::optimizer
