// What graph rewrites share.
#pragma once

#include <utility>
#include <vector>

#include "ir/graph.h"

namespace stitchjit::optimizer {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Op;

// Empties the graph, and calls `rewrite(old_id, node)` on each old node in order, with its operands
// already renumbered. The call appends any number of nodes, and returns the old node's replacement.
template <typename Rewrite>
void Rebuild(ir::Graph& graph, Rewrite rewrite) {
  std::vector<ir::NodeId> replacements;
  for (ir::Node& node : std::exchange(graph.nodes, {})) {
    for (ir::NodeId& operand : node.operands) operand = replacements[operand];
    replacements.push_back(rewrite(static_cast<ir::NodeId>(replacements.size()), node));
  }
  for (ir::NodeId& output : graph.outputs) output = replacements[output];
}

// Gives a node `rank` axes, by adding leading axes of size 1.
inline ir::NodeId WithRank(ir::Graph& graph, ir::NodeId id, size_t rank) {
  ir::SymbolicShape shape = graph[id].shape;
  if (shape.size() == rank) return id;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return graph.Append({ir::Op::kBroadcast, graph[id].dtype, shape, {id}, {}, {}});
}

}  // namespace stitchjit::optimizer
