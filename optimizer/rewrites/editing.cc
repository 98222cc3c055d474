#include "optimizer/rewrites/editing.h"

#include "ir/primitives/views.h"

namespace stitchjit::optimizer {

Graph RewriteReductions(Graph graph, SizeClass& size_class,
                        absl::FunctionRef<NodeId(Graph&, Expansions&, NodeId)> rewrite) {
  const auto reduces_expansion = [&](Expansions& expansions, NodeId id) {
    return ClassOf(graph[id].op) == ir::OpClass::kReduce &&
           expansions.Contains(graph[id].operands[0]);
  };
  Expansions before(graph, size_class);
  NodeId first = 0;
  while (first < graph.size() && !reduces_expansion(before, first)) ++first;
  if (first == graph.size()) return graph;
  Expansions after(graph, size_class);
  Rebuild(graph, [&](NodeId /*id*/, Node& node) {
    const NodeId id = graph.Append(std::move(node));
    return reduces_expansion(after, id) ? rewrite(graph, after, id) : id;
  });
  return graph;
}

NodeId WithRank(Graph& graph, NodeId id, size_t rank) {
  ir::SymbolicShape shape = graph[id].shape;
  if (shape.size() == rank) return id;
  shape.insert(shape.begin(), rank - shape.size(), 1);
  return graph.Append({Op::kBroadcast, graph[id].dtype, shape, {id}, {}, {}});
}

ir::SymbolicShape Reordered(const ir::SymbolicShape& shape, ir::Integers order) {
  ir::SymbolicShape result;
  for (const int64_t axis : order) result.push_back(shape[axis]);
  return result;
}

ir::Shape Inverse(ir::Integers order) {
  ir::Shape inverse(order.size());
  for (size_t axis = 0; axis < order.size(); ++axis)
    inverse[order[axis]] = static_cast<int64_t>(axis);
  return inverse;
}

NodeId Permuted(Graph& graph, NodeId id, ir::Integers order) {
  if (graph[id].shape.empty()) return id;
  if (graph[id].op == Op::kPermute && As<ir::Permute>(graph[id]).order == Inverse(order))
    return graph[id].operands[0];
  id = WithRank(graph, id, order.size());
  Node permute{Op::kPermute, graph[id].dtype, Reordered(graph[id].shape, order), {id}, {}, {}};
  permute.SetAttributes(Encode(ir::Permute{order}));
  return graph.Append(std::move(permute));
}

}  // namespace stitchjit::optimizer
