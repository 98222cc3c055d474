#include "ir/graph.h"

#include <algorithm>
#include <bit>

#include "ir/error.h"

namespace stitchjit::ir {
namespace {

// Removes the lowest axis of `starts`, and returns the range up to the next one.
std::pair<size_t, size_t> TakeGroup(AxisSet& starts, size_t rank) {
  const size_t first = std::countr_zero(starts);
  starts &= starts - 1;
  return {first, std::min<size_t>(std::countr_zero(starts), rank)};
}

bool Broadcasts(const SymbolicShape& from, const SymbolicShape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](const Polynomial& a, const Polynomial& b) { return a == 1 || b != 1; });
}

size_t AttributeCount(const Node& node) {
  if (node.op == Op::kPermute) return node.shape.size();
  if (node.op == Op::kWindows) return 3;
  if (node.op == Op::kReshape || node.op == Op::kSlice || node.op == Op::kStrided ||
      TakesIndices(node.op) || ClassOf(node.op) == OpClass::kReduce) {
    return 2;
  }
  const bool has_none = node.op == Op::kConstant || node.op == Op::kIota ||
                        node.op == Op::kBroadcast || node.op == Op::kMatmul ||
                        node.op == Op::kCustom || TakesIndexMap(node.op) ||
                        ClassOf(node.op) == OpClass::kElementwise;
  return has_none ? 0 : 1;
}

size_t SlotCount(const Node& node) {
  if (node.op == Op::kSlice) {
    return size_t{2} * std::popcount(static_cast<AxisSet>(node.attributes[0]));
  }
  if (node.op == Op::kStrided) return 1 + node.shape.size();
  if (TakesIndices(node.op) || node.op == Op::kWindows) return 2;
  return node.op == Op::kConstant || node.op == Op::kRescue ? 1 : 0;
}

const char* FindOperandFault(const Graph& graph, const Node& node, size_t position) {
  if (node.op == Op::kCustom) return nullptr;
  const Node& operand = graph.operand(node, position);
  const bool is_index = position == 1 && (TakesIndices(node.op) || TakesIndexMap(node.op));
  DType expected = node.dtype;
  if (is_index) expected = DType::kI64;
  if (node.op == Op::kWhere && position == 0) expected = DType::kBool;
  if (node.op == Op::kCast || node.op == Op::kSearch || node.op == Op::kArgSort ||
      IsPredicate(node.op))
    expected = graph.operand(node, 0).dtype;
  if (operand.dtype != expected) return "an operand has the wrong dtype";
  if (!is_index && !Accepts(Info(node.op).domain, operand.dtype)) return "undefined on its dtype";

  if (ClassOf(node.op) == OpClass::kElementwise || node.op == Op::kBroadcast) {
    return Broadcasts(operand.shape, node.shape) ? nullptr : "an operand does not broadcast";
  }
  const bool any_rank = node.op == Op::kReshape || node.op == Op::kStrided ||
                        TakesIndexMap(node.op) || (WritesInPlace(node.op) && position == 0) ||
                        (node.op == Op::kSearch && position == 0) ||
                        (node.op == Op::kMatmul && position == 1 && operand.shape.size() == 2);
  const size_t rank = operand.shape.size() + (node.op == Op::kWindows);
  if (!any_rank && rank != node.shape.size()) return "an operand's rank is wrong";
  return nullptr;
}

const char* FindFault(const Graph& graph, NodeId id) {
  const Node& node = graph[id];
  const int arity = Info(node.op).arity;
  if (arity >= 0 && std::ssize(node.operands) != arity) return "wrong number of operands";
  if (node.attributes.size() != AttributeCount(node)) return "wrong number of attributes";
  if (node.slots.size() != SlotCount(node)) return "wrong number of slots";
  for (const Polynomial& size : node.shape) {
    if (size.terms().size() != 1 || size.terms()[0].coefficient != 1) {
      return "a size is not a product of slots";
    }
  }
  for (size_t position = 0; position < node.operands.size(); ++position) {
    const NodeId operand = node.operands[position];
    if (operand < 0 || operand >= id) return "an operand does not precede it";
    if (const char* fault = FindOperandFault(graph, node, position)) return fault;
  }
  return nullptr;
}

}  // namespace

absl::InlinedVector<ReshapeGroup, 4> ReshapeGroups(const Graph& graph, const Node& reshape) {
  absl::InlinedVector<ReshapeGroup, 4> groups;
  AxisSet operand_starts = reshape.attributes[0];
  AxisSet result_starts = reshape.attributes[1];
  while (operand_starts != 0) {
    const auto from = TakeGroup(operand_starts, graph.operand(reshape, 0).shape.size());
    const auto to = TakeGroup(result_starts, reshape.shape.size());
    groups.push_back({from.first, from.second, to.first, to.second});
  }
  return groups;
}

Shape ConcreteShape(const SymbolicShape& shape, Integers slots) {
  Shape sizes;
  for (const Polynomial& size : shape) {
    sizes.push_back(size.Evaluate([&](Variable slot) { return slots[slot]; }));
  }
  return sizes;
}

void Verify(const Graph& graph, const char* producer) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (const char* fault = FindFault(graph, id)) {
      Fail(ErrorCode::kInternal, producer, " made a bad graph: %", id, " (", Name(graph[id].op),
           "): ", fault);
    }
  }
  for (const NodeId output : graph.outputs) {
    if (output < 0 || output >= graph.size()) {
      Fail(ErrorCode::kInternal, producer, " made a bad graph: there is no output %", output);
    }
  }
}

}  // namespace stitchjit::ir
