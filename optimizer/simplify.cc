#include "optimizer/simplify.h"

#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"

namespace stitchjit::optimizer {

using ir::Graph;
using ir::Node;
using ir::NodeId;
using ir::Op;

Graph MergeDuplicates(Graph graph) {
  const auto key = [](const Node& n) {
    return std::tuple(n.op, n.dtype, n.shape, n.operands, n.attributes, n.slots);
  };
  absl::flat_hash_map<decltype(key(Node())), NodeId> first;
  std::vector<NodeId> replacement(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (NodeId& operand : graph.nodes[id].operands) operand = replacement[operand];
    replacement[id] = first.try_emplace(key(graph[id]), id).first->second;
  }
  for (NodeId& output : graph.outputs) output = replacement[output];
  return graph;
}

Graph SeparateOutputs(Graph graph) {
  absl::flat_hash_set<NodeId> taken;
  for (NodeId& output : graph.outputs) {
    while (graph[output].op == Op::kReshape) output = graph[output].operands[0];
    if (graph[output].op != Op::kInput && taken.insert(output).second) continue;
    Node copy;
    copy.op = Op::kCast;
    copy.dtype = graph[output].dtype;
    copy.shape = graph[output].shape;
    copy.operands = {output};
    output = graph.size();
    graph.nodes.push_back(std::move(copy));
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
    if (!live[id]) continue;
    for (NodeId& operand : nodes[id].operands) operand = renumbered[operand];
    renumbered[id] = graph.size();
    graph.nodes.push_back(std::move(nodes[id]));
  }
  for (NodeId& output : graph.outputs) output = renumbered[output];
  return graph;
}

}  // namespace stitchjit::optimizer
