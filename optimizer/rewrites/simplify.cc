#include "optimizer/rewrites/simplify.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "ir/hash_tables.h"
#include "ir/interner.h"
#include "optimizer/rewrites/editing.h"

namespace stitchjit::optimizer {

namespace {

bool KeepsBytes(const Graph& graph, const Node& node) {
  return node.op == Op::kReshape ||
         (node.op == Op::kCast && graph.operand(node, 0).dtype == node.dtype);
}

NodeId SourceOfBytes(const Graph& graph, NodeId id) {
  while (KeepsBytes(graph, graph[id])) id = graph[id].operands[0];
  return id;
}

}  // namespace

Graph MergeDuplicates(Graph graph) {
  Interner<Node> distinct;
  distinct.Reserve(graph.size());
  Rebuild(graph, [&](NodeId /*id*/, Node& node) { return distinct.Insert(std::move(node)).first; });
  graph.nodes = std::move(distinct).Finish();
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
  // A routine writes all its results, whether or not they are read.
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (graph[id].op == Op::kResult) live[id] = live[graph[id].operands[0]];
  }
  if (std::ranges::count(live, false) == 0) return graph;
  Rebuild(graph,
          [&](NodeId id, Node& node) { return live[id] ? graph.Append(std::move(node)) : -1; });
  return graph;
}

}  // namespace stitchjit::optimizer
