#include "optimizer/rewrites/layouts.h"

#include <utility>
#include <vector>

#include "ir/primitives/primitives.h"
#include "optimizer/rewrites/editing.h"

namespace stitchjit::optimizer {
namespace {

// A permutation of axes. Empty for none.
using Order = ir::Shape;

Order OrderOf(const Node& permute) {
  const ir::Integers order = As<ir::Permute>(permute).order;
  return {order.begin(), order.end()};
}

bool CommutesWithPermute(const Node& node) {
  return ClassOf(node.op) == ir::OpClass::kElementwise || node.op == Op::kConcat;
}

bool IsBroadcast(const Node& operand, const Node& node) {
  return node.op != Op::kConcat && operand.shape != node.shape;
}

// For each node: the permute among its operands, direct or not, that could move below it.
std::vector<Order> FindCandidates(const Graph& graph) {
  std::vector<Order> candidates(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kPermute) candidates[id] = OrderOf(node);
    if (!CommutesWithPermute(node)) continue;
    for (const NodeId operand : node.operands) {
      if (candidates[id].empty() && !IsBroadcast(graph[operand], node))
        candidates[id] = candidates[operand];
    }
  }
  return candidates;
}

// For each node: whether a later permute would cancel the node's candidate.
std::vector<bool> FindCancelled(const Graph& graph, const std::vector<Order>& candidates) {
  std::vector<bool> cancelled(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    for (const NodeId operand : node.operands) {
      if (candidates[operand].empty()) continue;
      if (node.op == Op::kPermute ? candidates[operand] == Inverse(OrderOf(node))
                                  : cancelled[id] && candidates[operand] == candidates[id])
        cancelled[operand] = true;
    }
  }
  return cancelled;
}

}  // namespace

Graph PropagateLayouts(Graph graph) {
  if (!Has(graph, Op::kPermute)) return graph;
  const std::vector<Order> candidates = FindCandidates(graph);
  const std::vector<bool> cancelled = FindCancelled(graph, candidates);
  Rebuild(graph, [&](NodeId id, Node& node) {
    if (node.op == Op::kPermute) return Permuted(graph, node.operands[0], OrderOf(node));
    if (!cancelled[id]) return graph.Append(std::move(node));
    const Order back = Inverse(candidates[id]);
    for (NodeId& operand : node.operands) operand = Permuted(graph, operand, back);
    node.shape = Reordered(node.shape, back);
    if (node.op == Op::kConcat)
      node.SetAttributes(Encode(ir::Concat{candidates[id][As<ir::Concat>(node).axis]}));
    return Permuted(graph, graph.Append(std::move(node)), candidates[id]);
  });
  return graph;
}

}  // namespace stitchjit::optimizer
