#include "optimizer/optimize.h"

#include <functional>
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
#include "optimizer/rewrites/simplify.h"
#include "optimizer/rewrites/sink_gathers.h"
#include "optimizer/rewrites/unify_sizes.h"
#include "optimizer/schedule/chains.h"
#include "optimizer/schedule/grid.h"
#include "optimizer/schedule/kernel_builder.h"
#include "optimizer/schedule/memory.h"
#include "optimizer/schedule/order.h"
#include "optimizer/schedule/routines.h"

namespace stitchjit::optimizer {
namespace {

// UnifySizes is first, because nodes are duplicates only if their shapes are known to be equal.
// SeparateOutputs follows MergeDuplicates, which can make two outputs the same node.
ir::Graph Simplify(ir::Graph graph, SizeClass& size_class) {
  const std::pair<const char*, std::function<ir::Graph(ir::Graph)>> passes[] = {
      {"UnifySizes", [&](ir::Graph g) { return UnifySizes(std::move(g), size_class); }},
      {"PropagateLayouts", PropagateLayouts},
      {"SinkGathers", SinkGathers},
      {"MergeDuplicates", MergeDuplicates},
      {"BypassReshapes", BypassReshapes},
      {"SeparateOutputs", SeparateOutputs},
      {"RemoveDeadNodes", RemoveDeadNodes},
  };
  Verify(graph, "recording");
  for (const auto& [name, pass] : passes) {
    graph = pass(std::move(graph));
    Verify(graph, name);
  }
  return graph;
}

std::vector<ir::NodeId> Listed(const Roots& roots) {
  std::vector<ir::NodeId> ids;
  for (ir::NodeId id = 0; id < std::ssize(roots); ++id) {
    if (roots[id]) ids.push_back(id);
  }
  return ids;
}

struct SettledRoots {
  Roots roots;
  std::vector<ir::NodeId> order;
};

// Builds trial loops for the cost model's roots, and then also makes roots of the operands whose
// inlined addresses turn out too costly. A new root changes its users' addresses, which may then
// exceed what a GPU's launch or library takes. So on a GPU this repeats until nothing changes.
SettledRoots SettleRoots(ir::Graph& graph, const DeviceFacts& device, SizeClass& size_class) {
  Roots roots = ChooseRoots(graph, device);
  for (bool is_first = true;; is_first = false) {
    IndexAlgebra algebra(graph.slot_count);
    const Loops loops = LowerToLoops(graph, Listed(roots), device, algebra, size_class);
    Inliner inliner(graph, roots, algebra);
    LoopBodies bodies(loops, inliner, device);
    Roots more =
        IsolateLibraryOperands(bodies, IsolateIrregularOperands(bodies, roots), size_class);
    more = SplitWideStatements(bodies, std::move(more), device);
    const bool has_overlays = is_first && ChooseStorage(graph, more, bodies, device, size_class);
    std::vector<ir::NodeId> order = OrderReadsBeforeWrites(graph, more, size_class);
    if (!device.is_simt || (more == roots && !has_overlays))
      return {std::move(more), std::move(order)};
    roots = std::move(more);
  }
}

}  // namespace

Schedule Optimize(ir::Graph graph, ir::Integers slots, const DeviceFacts& device) {
  SizeClass size_class(slots);
  const int slot_count = graph.slot_count;
  Schedule schedule{Simplify(std::move(graph), size_class), IndexAlgebra(slot_count)};

  const auto [roots, order] = SettleRoots(schedule.graph, device, size_class);
  Loops loops = LowerToLoops(schedule.graph, order, device, schedule.algebra, size_class);
  Inliner inliner(schedule.graph, roots, schedule.algebra);
  LoopBodies bodies(loops, inliner, device);
  Fusion fusion = Fuse(bodies, device, size_class);

  std::vector<BuiltGroup> built;
  for (const Group& group : fusion.groups) {
    built.push_back(BuildGroup(group, fusion.stored, bodies, device, size_class));
  }
  schedule.arrays = std::move(loops.arrays);
  OrderSteps(fusion.groups, std::move(built), slots, schedule);
  schedule.boundaries = std::move(fusion.boundaries);
  device.is_simt ? BatchCalls(schedule, device) : FormChains(schedule, size_class);
  schedule.memory = PlanMemory(schedule, slots);
  schedule.guards = size_class.guards();
  return schedule;
}

}  // namespace stitchjit::optimizer
