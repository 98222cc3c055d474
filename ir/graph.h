// The graph that a plan is built from: a trace whose sizes and scalars are variables, called slots.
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

// A rewrite cannot add a slot, so a node that it makes may have a small number in place of one.
constexpr Variable Literal(int32_t number) { return ~number; }
inline Polynomial ValueOf(Variable slot) { return slot < 0 ? ~slot : Polynomial::Of(slot); }

using NodeId = int32_t;

struct Node {
  Op op = Op::kInput;
  DType dtype = DType::kF32;
  SymbolicShape shape;
  absl::InlinedVector<NodeId, 3> operands;
  absl::InlinedVector<int64_t, 2> attributes;  // Encoded; see ir/primitives/rules.h.
  absl::InlinedVector<Variable, 2> slots;

  void SetAttributes(Integers words) { attributes.assign(words.begin(), words.end()); }
  Polynomial element_count() const { return Product(shape); }
  // The product of the sizes of the axes [first, end).
  Polynomial Extent(size_t first, size_t end = kMaxRank) const {
    return Product(AxisRange{first, end}.Of(shape));
  }

  bool operator==(const Node&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Node& n) {
    return H::combine(std::move(hash), n.op, n.shape, n.operands, n.attributes, n.slots);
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

inline Shape ConcreteShape(const SymbolicShape& shape, Integers slots) {
  Shape sizes;
  for (const Polynomial& size : shape)
    sizes.push_back(size.Evaluate([&](Variable slot) { return slots[slot]; }));
  return sizes;
}

}  // namespace stitchjit::ir
