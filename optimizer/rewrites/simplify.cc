#include "optimizer/rewrites/simplify.h"

#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "ir/hash_tables.h"
#include "ir/primitives/indexing.h"

namespace stitchjit::optimizer {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Op;

namespace {

// Enough to reach from a softmax's quotient back to its logits.
constexpr int kMaxPickDepth = 3;

// Appends nodes for what `gather` would pick from `source`.
NodeId Pick(Graph& graph, const Node& gather, NodeId source, int depth) {
  const auto rank = std::ssize(gather.shape);
  const int64_t picked_axis = As<ir::Gather>(gather).axis;
  const int64_t from_end = rank - picked_axis;
  const auto spans_axis = [&](NodeId id) {
    return std::ssize(graph[id].shape) >= from_end && graph[id].shape.end()[-from_end] != 1;
  };
  const auto can_follow = [&](NodeId id) {
    return !spans_axis(id) || std::ssize(graph[id].shape) == rank;
  };

  Node node = graph[source];
  for (int64_t axis = 0; axis < rank; ++axis) {
    if (axis == picked_axis || node.shape[axis] == 1)
      node.shape[axis] = graph.operand(gather, 1).shape[axis];
  }
  if (depth < kMaxPickDepth && ClassOf(node.op) == ir::OpClass::kElementwise &&
      spans_axis(source) && std::ranges::all_of(node.operands, can_follow)) {
    for (NodeId& operand : node.operands) {
      if (spans_axis(operand)) operand = Pick(graph, gather, operand, depth + 1);
    }
    return graph.Append(std::move(node));
  }
  return graph.Append({Op::kGather,
                       node.dtype,
                       node.shape,
                       {source, gather.operands[1]},
                       gather.attributes,
                       gather.slots});
}

bool KeepsBytes(const Graph& graph, const Node& node) {
  return node.op == Op::kReshape ||
         (node.op == Op::kCast && graph.operand(node, 0).dtype == node.dtype);
}

NodeId SourceOfBytes(const Graph& graph, NodeId id) {
  while (KeepsBytes(graph, graph[id])) id = graph[id].operands[0];
  return id;
}

}  // namespace

Graph SinkPicks(Graph graph) {
  std::vector<NodeId> replacement;
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (NodeId& operand : node.operands) operand = replacement[operand];
    const bool picks = node.op == Op::kGather && node.shape[As<ir::Gather>(node).axis] == 1;
    replacement.push_back(picks ? Pick(graph, node, node.operands[0], 0)
                                : graph.Append(std::move(node)));
  }
  for (NodeId& output : graph.outputs) output = replacement[output];
  return graph;
}

Graph MergeDuplicates(Graph graph) {
  const auto key = [](const Node& n) {
    return std::tuple(n.op, n.dtype, n.shape, n.operands, n.attributes, n.slots);
  };
  HashMap<decltype(key(Node())), NodeId> first;
  std::vector<NodeId> replacement(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (NodeId& operand : graph.nodes[id].operands) operand = replacement[operand];
    replacement[id] = first.try_emplace(key(graph[id]), id).first->second;
  }
  for (NodeId& output : graph.outputs) output = replacement[output];
  return graph;
}

Graph BypassReshapes(Graph graph) {
  for (Node& node : graph.nodes) {
    if (WritesInPlace(node.op)) node.operands[0] = SourceOfBytes(graph, node.operands[0]);
    if (node.op != Op::kRoutine) continue;
    for (NodeId& operand : node.operands) operand = SourceOfBytes(graph, operand);
  }
  return graph;
}

Graph SeparateOutputs(Graph graph) {
  HashSet<NodeId> taken;
  for (NodeId& output : graph.outputs) {
    output = SourceOfBytes(graph, output);
    if (graph[output].op != Op::kInput && taken.insert(output).second) continue;
    output = graph.Append({Op::kCast, graph[output].dtype, graph[output].shape, {output}, {}, {}});
  }
  return graph;
}

Graph RemoveDeadNodes(Graph graph) {
  std::vector<bool> live(graph.size());
  for (const NodeId output : graph.outputs) live[output] = true;
  for (NodeId id = graph.size(); id-- > 0;) {
    if (!live[id]) continue;
    for (const NodeId operand : graph[id].operands) live[operand] = true;
  }
  std::vector<NodeId> renumbered(graph.size());
  std::vector<Node> nodes = std::exchange(graph.nodes, {});
  for (size_t id = 0; id < nodes.size(); ++id) {
    // A routine writes all its results, whether or not they are read.
    if (!live[nodes[id].op == Op::kResult ? nodes[id].operands[0] : id]) continue;
    for (NodeId& operand : nodes[id].operands) operand = renumbered[operand];
    renumbered[id] = graph.size();
    graph.nodes.push_back(std::move(nodes[id]));
  }
  for (NodeId& output : graph.outputs) output = renumbered[output];
  return graph;
}

}  // namespace stitchjit::optimizer
