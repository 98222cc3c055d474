#include "optimizer/schedule/partition.h"

#include "ir/primitives/primitives.h"

namespace stitchjit::optimizer {
namespace {

using ir::OpClass;
using Kind = Statement::Kind;

void Limit(auto& parts_by_id, ArrayId id, const Polynomial& parts) {
  const auto [place, is_new] = parts_by_id.try_emplace(id, parts);
  if (!is_new) place->second = CommonFactor(place->second, parts);
}

// The product of the leading axes that a pointwise node and its operand have in common. `source_of`
// gives the operand's axis that an axis of the node runs along, one element at a time.
Polynomial SharedLeadingExtent(const Node& node, const Node& operand, auto source_of) {
  Polynomial extent = 1;
  int64_t next = 0;
  for (int64_t axis = 0; axis < std::ssize(node.shape); ++axis) {
    if (node.shape[axis] == 1) continue;
    while (next < std::ssize(operand.shape) && operand.shape[next] == 1) ++next;
    if (next == std::ssize(operand.shape) || source_of(axis) != next ||
        operand.shape[next++] != node.shape[axis])
      break;
    extent *= node.shape[axis];
  }
  return extent;
}

// The parts of an operand, for the iterations over the elements of a pointwise node.
Polynomial PartsOfOperand(const Graph& graph, const Node& node, size_t position) {
  const Node& operand = graph.operand(node, position);
  if (node.op == Op::kReshape) return node.element_count();
  // A masked load that has no active lane reads the start of its array.
  if (ClassOf(node.op) == OpClass::kWrite || (node.op == Op::kSearch && position == 0)) return 1;
  if (ClassOf(node.op) == OpClass::kSegments) return 1;
  if (ClassOf(node.op) == OpClass::kView) {
    const ir::AffineMap map = ir::MapIndex({graph, node});
    return SharedLeadingExtent(node, operand, [&](int64_t axis) {
      return map.axes[axis].step == 1 ? map.axes[axis].along : -1;
    });
  }
  const int64_t gathered = node.op == Op::kGather && position == 0 ? As<ir::Gather>(node).axis : -1;
  return SharedLeadingExtent(node, operand, [&](int64_t axis) {
    return axis == gathered ? -1 : axis + std::ssize(operand.shape) - std::ssize(node.shape);
  });
}

}  // namespace

Partition::Partition(const LoopBodies& bodies, absl::Span<const StatementId> members)
    : inliner_(bodies.inliner()), graph_(inliner_.graph()) {
  for (const StatementId id : members) Start(bodies.statement(id));
  while (!inlined_.empty()) {
    const auto latest = inlined_.extract(inlined_.begin());
    Expand(graph_[latest.key()], latest.mapped());
  }
}

Polynomial Partition::PartsOf(ArrayId array) const {
  const auto found = arrays_.find(array);
  return found == arrays_.end() ? 1 : found->second;
}

void Partition::Start(const Statement& statement) {
  const Node& node = graph_[statement.node];
  Polynomial written = node.element_count();
  switch (statement.kind) {
    case Kind::kPointwise:
      Expand(node, statement.elements);
      break;
    case Kind::kCombine:
      Limit(arrays_, PartialsOf(graph_, statement.node), SplitAtAxis(graph_, node).outer);
      break;
    case Kind::kRowPartial:
    case Kind::kColumnPartial:
      written = SplitAtAxis(graph_, node).outer;
      [[fallthrough]];
    case Kind::kRowReduce:
    case Kind::kScan:
    case Kind::kSort:
      Reach(node.operands[0], statement.elements);
      break;
    case Kind::kMatmul:
      Reach(node.operands[0], node.Extent(0, node.shape.size() - 1));
      Reach(node.operands[1], 1);
      break;
    case Kind::kWrite:
      Reach(node.operands[1], 1);
      [[fallthrough]];
    case Kind::kConcatPiece:
      Reach(statement.domain, statement.elements);
      written = 1;
      break;
    case Kind::kScatter:
    case Kind::kLibraryMatmul:
    case Kind::kRoutine:
      for (const NodeId operand : node.operands) Reach(operand, 1);
      written = 1;
      break;
  }
  Limit(arrays_, statement.result, written);
}

void Partition::Expand(const Node& node, const Polynomial& parts) {
  for (size_t position = 0; position < node.operands.size(); ++position)
    Reach(node.operands[position], CommonFactor(parts, PartsOfOperand(graph_, node, position)));
}

void Partition::Reach(NodeId id, const Polynomial& parts) {
  Limit(inliner_.is_root(id) ? arrays_ : inlined_, id, parts);
}

}  // namespace stitchjit::optimizer
