#include "optimizer/rewrites/layouts.h"

#include "ir/primitives/primitives.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace stitchjit::optimizer {
namespace {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Op;

// A permutation of axes. Empty for none.
using Order = ir::Shape;

Order OrderOf(const Node& permute) {
  const ir::Integers order = As<ir::Permute>(permute).order;
  return {order.begin(), order.end()};
}

bool Carries(const Node& node) {
  return ClassOf(node.op) == ir::OpClass::kElementwise || node.op == Op::kConcat;
}

bool IsBroadcast(const Node& operand, const Node& node) {
  return node.op != Op::kConcat && operand.shape != node.shape;
}

Order Inverse(const Order& order) {
  Order inverse(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis)
    inverse[order[axis]] = static_cast<int64_t>(axis);
  return inverse;
}

// For each node, the permute that it would be the result of, had it been carried.
std::vector<Order> FindOffers(const Graph& graph) {
  std::vector<Order> offers(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (node.op == Op::kPermute) offers[id] = OrderOf(node);
    if (!Carries(node)) continue;
    for (const NodeId operand : node.operands) {
      if (offers[id].empty() && !IsBroadcast(graph[operand], node)) offers[id] = offers[operand];
    }
  }
  return offers;
}

// Keeps the offers that a user undoes.
std::vector<bool> FindTaken(const Graph& graph, const std::vector<Order>& offers) {
  std::vector<bool> taken(graph.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    for (const NodeId operand : node.operands) {
      if (offers[operand].empty()) continue;
      if (node.op == Op::kPermute ? offers[operand] == Inverse(OrderOf(node))
                                  : taken[id] && offers[operand] == offers[id])
        taken[operand] = true;
    }
  }
  return taken;
}

ir::SymbolicShape Reordered(const ir::SymbolicShape& shape, const Order& order) {
  ir::SymbolicShape result;
  for (const int64_t axis : order) result.push_back(shape[axis]);
  return result;
}

// A node of lower rank first gains leading axes, as it does when it is broadcast.
NodeId Permuted(Graph& graph, NodeId id, const Order& order) {
  const Node node = graph[id];
  if (node.shape.empty()) return id;
  if (node.op == Op::kPermute && OrderOf(node) == Inverse(order)) return node.operands[0];
  ir::SymbolicShape shape = node.shape;
  if (shape.size() < order.size()) {
    shape.insert(shape.begin(), order.size() - shape.size(), 1);
    id = graph.Append({Op::kBroadcast, node.dtype, shape, {id}, {}, {}});
  }
  Node permute{Op::kPermute, node.dtype, Reordered(shape, order), {id}, {}, {}};
  permute.SetAttributes(Encode(ir::Permute{order}));
  return graph.Append(std::move(permute));
}

}  // namespace

Graph CarryLayouts(Graph graph) {
  const std::vector<Order> offers = FindOffers(graph);
  const std::vector<bool> taken = FindTaken(graph, offers);
  std::vector<NodeId> replacement;
  for (Node& node : std::exchange(graph.nodes, {})) {
    const size_t id = replacement.size();
    for (NodeId& operand : node.operands) operand = replacement[operand];
    if (node.op == Op::kPermute) {
      replacement.push_back(Permuted(graph, node.operands[0], OrderOf(node)));
    } else if (taken[id]) {
      const Order back = Inverse(offers[id]);
      for (NodeId& operand : node.operands) operand = Permuted(graph, operand, back);
      node.shape = Reordered(node.shape, back);
      if (node.op == Op::kConcat)
        node.SetAttributes(Encode(ir::Concat{offers[id][As<ir::Concat>(node).axis]}));
      replacement.push_back(Permuted(graph, graph.Append(std::move(node)), offers[id]));
    } else {
      replacement.push_back(graph.Append(std::move(node)));
    }
  }
  for (NodeId& output : graph.outputs) output = replacement[output];
  return graph;
}

}  // namespace stitchjit::optimizer
