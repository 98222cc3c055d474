// What graph rewrites share.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "ir/graph.h"
#include "optimizer/facts/expansions.h"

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
  std::vector<ir::Node> old = std::exchange(graph.nodes, {});
  graph.nodes.reserve(old.size() + old.size() / 8);
  for (ir::Node& node : old) {
    for (ir::NodeId& operand : node.operands) operand = replacements[operand];
    replacements.push_back(rewrite(static_cast<ir::NodeId>(replacements.size()), node));
  }
  for (ir::NodeId& output : graph.outputs) output = replacements[output];
}

inline bool Has(const ir::Graph& graph, ir::Op op) {
  return std::ranges::find(graph.nodes, op, &ir::Node::op) != graph.nodes.end();
}

// Rebuilds the graph, and replaces each reduction of an expansion with what `rewrite` returns for
// it.
Graph RewriteReductions(Graph graph, SizeClass& size_class,
                        absl::FunctionRef<NodeId(Graph&, Expansions&, NodeId)> rewrite);

// Gives a node `rank` axes, by adding leading axes of size 1.
NodeId WithRank(Graph& graph, NodeId id, size_t rank);

// In these, `order` is a permutation of axes.
ir::SymbolicShape Reordered(const ir::SymbolicShape& shape, ir::Integers order);
ir::Shape Inverse(ir::Integers order);
// The node may have a lower rank than `order`, as an operand that is broadcast does.
NodeId Permuted(Graph& graph, NodeId id, ir::Integers order);

}  // namespace stitchjit::optimizer
