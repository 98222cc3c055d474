#include "ir/primitives/primitives.h"

#include <algorithm>

#include "ir/error.h"

namespace stitchjit::ir {
namespace {

// Calls `visit` with std::type_identity of the struct that the op table names for `op`.
template <typename Visitor>
auto VisitType(Op op, Visitor visit) {
  switch (op) {
#define X(enumerator, name, op_class, Rules, ...) \
  case Op::k##enumerator:                         \
    return visit(std::type_identity<Rules>());
    STITCHJIT_OPS(X)
#undef X
  }
  Unreachable("an op is not in the table");
}

// Calls `visit` with the typed attributes.
template <typename Visitor>
auto Visit(Op op, Integers attributes, Visitor visit) {
  return VisitType(op,
                   [&]<typename T>(std::type_identity<T>) { return visit(Decode<T>(attributes)); });
}

void VerifyNode(const Verifier& op) {
  const Node& node = op.node;
  const int arity = Info(node.op).arity;
  op.Expect(arity < 0 || std::ssize(node.operands) == arity, "wrong number of operands");
  for (const NodeId operand : node.operands)
    op.Expect(0 <= operand && operand < op.id, "an operand does not precede it");
  for (const Polynomial& size : node.shape) {
    op.Expect(size.terms().size() == 1 && size.terms()[0].coefficient == 1,
              "a size is not a product of slots");
  }
  VisitType(node.op, [&]<typename T>(std::type_identity<T>) {
    const size_t words = std::is_same_v<T, Permute> ? op.rank() : kWordCount<T>;
    op.Expect(node.attributes.size() == words, "wrong number of attributes");
    const T primitive = As<T>(node);
    size_t slots = 0;
    if constexpr (requires { primitive.slot_count(0); }) slots = primitive.slot_count(op.rank());
    op.Expect(node.slots.size() == slots, "wrong number of slots");
    primitive.Verify(op);
  });
}

template <typename Number>
AffineMap<Number> MapAnyIndex(Op view, Integers attributes, const ViewSizes<Number>& sizes) {
  return Visit(view, attributes, [&](const auto& primitive) -> AffineMap<Number> {
    if constexpr (requires { primitive.MapIndex(sizes); }) return primitive.MapIndex(sizes);
    Unreachable("this op is not an affine view");
  });
}

}  // namespace

void Verifier::Reject(const char* fault) const {
  Fail(ErrorCode::kInternal, producer, " made a bad graph: %", id, " (", Name(node.op),
       "): ", fault);
}

void Verifier::ExpectOperandsBroadcast() const {
  const auto fits = [](const Polynomial& from, const Polynomial& to) {
    return from == 1 || to != 1;
  };
  for (size_t i = 0; i < operand_count(); ++i) {
    const SymbolicShape& from = operand(i).shape;
    Expect(
        from.size() <= rank() && std::equal(from.rbegin(), from.rend(), node.shape.rbegin(), fits),
        "an operand does not broadcast");
  }
}

void Verify(const Graph& graph, const char* producer) {
  for (NodeId id = 0; id < graph.size(); ++id) VerifyNode({{graph, graph[id]}, id, producer});
  for (const NodeId output : graph.outputs) {
    if (output < 0 || output >= graph.size())
      Fail(ErrorCode::kInternal, producer, " made a bad graph: there is no output %", output);
  }
}

void RelateSizes(const SizeRelations& operation) {
  Visit(operation.node.op, operation.node.attributes,
        [&](const auto& primitive) { primitive.RelateSizes(operation); });
}

AffineMap<int64_t> MapIndex(Op view, Integers attributes, const ViewSizes<int64_t>& sizes) {
  return MapAnyIndex(view, attributes, sizes);
}

AffineMap<Polynomial> MapIndex(const Operation& view) {
  const Node& node = view.node;
  absl::InlinedVector<Polynomial, 6> slots;
  for (const Variable slot : node.slots) slots.push_back(ValueOf(slot));
  return MapAnyIndex<Polynomial>(node.op, node.attributes,
                                 {view.operand(0).shape, node.shape, slots});
}

AxisRange AxesOf(Op op, Integers attributes) {
  return Visit(op, attributes, []<typename T>(const T& primitive) -> AxisRange {
    if constexpr (std::is_same_v<T, Reduce>) return primitive.axes;
    if constexpr (requires { primitive.axis; }) return AxisRange::Only(primitive.axis);
    Unreachable("this op has no axis");
  });
}

}  // namespace stitchjit::ir
