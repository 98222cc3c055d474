#include "optimizer/optimize.h"

#include <functional>
#include <utility>
#include <vector>

#include "optimizer/chains.h"
#include "optimizer/formula.h"
#include "optimizer/fuse.h"
#include "optimizer/kernel_builder.h"
#include "optimizer/memory.h"
#include "optimizer/order.h"
#include "optimizer/roots.h"
#include "optimizer/simplify.h"
#include "optimizer/statement.h"
#include "optimizer/turning.h"
#include "optimizer/unify_sizes.h"

namespace stitchjit::optimizer {
namespace {

// Sizes come first, because nodes are duplicates only if their shapes are known to be equal.
// Merging can make two outputs one, and every rewrite leaves dead nodes.
ir::Graph Simplify(ir::Graph graph, SizeClass& size_class) {
  const std::pair<const char*, std::function<ir::Graph(ir::Graph)>> passes[] = {
      {"UnifySizes", [&](ir::Graph g) { return UnifySizes(std::move(g), size_class); }},
      {"SinkPicks", SinkPicks},
      {"MergeDuplicates", MergeDuplicates},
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

// The roots that the cost model wants, and those that a trial of their statements calls for.
Roots SettleRoots(const ir::Graph& graph, const DeviceFacts& device, SizeClass& size_class) {
  IndexAlgebra algebra(graph.slot_count);
  const Roots roots = ChooseRoots(graph, device);
  const Program program = WriteStatements(graph, roots, algebra, size_class);
  Inliner inliner(graph, roots, algebra);
  Formulas formulas(program, inliner);
  return IsolateAwkwardOperands(formulas, roots);
}

}  // namespace

Schedule Optimize(ir::Graph graph, ir::Integers slots, const DeviceFacts& device) {
  SizeClass size_class(slots);
  const int slot_count = graph.slot_count;
  Schedule schedule{Simplify(std::move(graph), size_class), IndexAlgebra(slot_count)};

  const Roots roots = SettleRoots(schedule.graph, device, size_class);
  Program program = WriteStatements(schedule.graph, roots, schedule.algebra, size_class);
  Inliner inliner(schedule.graph, roots, schedule.algebra);
  TurnNarrowAxes(program, inliner, size_class);
  Formulas formulas(program, inliner);
  Fusion fusion = Fuse(formulas);

  std::vector<BuiltKernel> built;
  for (const Group& group : fusion.groups) {
    built.push_back(BuildKernel(group, fusion.stored, formulas, device, size_class));
  }
  OrderLaunches(fusion.groups, std::move(built), schedule);
  schedule.arrays = std::move(program.arrays);
  schedule.boundaries = std::move(fusion.boundaries);
  FormChains(schedule, size_class);
  schedule.memory = PlanMemory(schedule);
  schedule.guards = size_class.guards();
  return schedule;
}

}  // namespace stitchjit::optimizer
