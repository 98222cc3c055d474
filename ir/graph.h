// A trace with its numbers taken out: what a plan is built from.
#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "ir/dtype.h"
#include "ir/op.h"
#include "ir/polynomial.h"
#include "ir/shape.h"

namespace stitchjit::ir {

// A size is the constant 1, or a product of slots that are each at least 2. No size is 0: an
// empty result needs no computing, so recording leaves it out.
using SymbolicShape = absl::InlinedVector<Polynomial, 4>;

using NodeId = int32_t;

struct Node {
  Op op = Op::kInput;
  DType dtype = DType::kF32;
  SymbolicShape shape;
  absl::InlinedVector<NodeId, 3> operands;
  absl::InlinedVector<int64_t, 2> attributes;  // See ir/op.h for these two.
  absl::InlinedVector<Variable, 2> slots;

  Polynomial element_count() const { return Product(shape); }
  // The product of the sizes of the axes from `first` up to `end`.
  Polynomial Extent(size_t first, size_t end = kMaxRank) const {
    return Product(absl::MakeConstSpan(shape).subspan(first, end - first));
  }
};

// Operands precede their users. Inputs and outputs are dense and row-major.
struct Graph {
  std::vector<Node> nodes;
  std::vector<NodeId> outputs;
  int input_count = 0;
  int slot_count = 0;

  NodeId Append(Node node) {
    nodes.push_back(std::move(node));
    return size() - 1;
  }
  NodeId size() const { return static_cast<NodeId>(nodes.size()); }
  const Node& operator[](NodeId id) const { return nodes[id]; }
  const Node& operand(const Node& node, size_t position) const {
    return nodes[node.operands[position]];
  }
};

// The axes of one group of a reshape, each range from first to end.
struct ReshapeGroup {
  size_t operand_first, operand_end, result_first, result_end;
};
absl::InlinedVector<ReshapeGroup, 4> ReshapeGroups(const Graph& graph, const Node& reshape);

// The shape that a gather or scatter indexes. The base of a scatter may have the same bytes in
// another.
inline const SymbolicShape& IndexedShape(const Graph& graph, const Node& node) {
  return (node.op == Op::kGather ? graph.operand(node, 0) : node).shape;
}

Shape ConcreteShape(const SymbolicShape& shape, Integers slots);

// Throws an internal error that names the first ill-formed node and `producer`, who made it.
void Verify(const Graph& graph, const char* producer);

}  // namespace stitchjit::ir
