#include "devices/replay/failures.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/primitives/primitives.h"

namespace stitchjit::devices {
namespace {

Failure Describe(const ir::Graph& graph, const ir::Node& node, ir::Integers slots,
                 const Fault& fault) {
  const ir::Polynomial& bound = ClassOf(node.op) == ir::OpClass::kSegments
                                    ? graph.operand(node, 1).shape[As<ir::Segments>(node).axis]
                                    : As<ir::Indexing>(node).Bound({graph, node});
  const int64_t size = ir::ConcreteShape({bound}, slots)[0];
  const int64_t own[] = {slots[node.slots[0]], slots[node.slots[1]]};
  return std::make_shared<Error>(BadIndex(node.op, own, fault.index, size));
}

// Carries failures forward along the graph's edges, from the inputs and from failed nodes.
void Spread(const ir::Graph& graph, absl::Span<const BufferRef> inputs, NodeFailures& failures) {
  for (ir::NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.op == ir::Op::kInput) failures[id] = inputs[As<ir::Input>(node).position]->failure;
    // A failed operand has meaningless values, so its failure replaces any of the node's own.
    const auto* cause = std::find_if(node.operands.begin() + (node.op == ir::Op::kRescue ? 1 : 0),
                                     node.operands.end(), [&](auto x) { return !!failures[x]; });
    if (cause != node.operands.end()) failures[id] = failures[*cause];
  }
}

}  // namespace

Error BadIndex(ir::Op op, ir::Integers slots, int64_t index, int64_t size) {
  const auto* const name = std::bit_cast<const char*>(slots[ir::Indexing::kOpName]);
  const auto* const label = std::bit_cast<const char*>(slots[ir::Indexing::kLabel]);
  const std::string cause =
      ClassOf(op) == ir::OpClass::kSegments
          ? "the offsets must start at 0, never decrease, and end at the size of the axis, "
          : absl::StrCat("index ", index, " is out of range for an axis of size ");
  return {ErrorCode::kIndex, absl::StrCat(name ? name : Name(op), ": ", cause, size,
                                          label ? absl::StrCat(" (recorded at ", label, ")") : "")};
}

bool HasRescue(const Plan& plan) {
  return std::ranges::count(plan.graph.nodes, ir::Op::kRescue, &ir::Node::op) > 0;
}

NodeFailures InheritFailures(const Plan& plan, absl::Span<const BufferRef> inputs,
                             Registers& slots) {
  if (std::ranges::none_of(inputs, [](const BufferRef& input) { return !!input->failure; }))
    return {};
  NodeFailures failures(plan.graph.size());
  Spread(plan.graph, inputs, failures);
  for (const ir::Node& node : plan.graph.nodes) {
    if (node.op == ir::Op::kRescue) slots[node.slots[0]] = failures[node.operands[0]] != nullptr;
  }
  return failures;
}

void AddFailure(const Plan& plan, ir::NodeId node, Failure failure,
                absl::Span<const BufferRef> inputs, NodeFailures& failures) {
  failures.resize(plan.graph.size());
  failures[node] = std::move(failure);
  Spread(plan.graph, inputs, failures);
}

void AddFaults(const Plan& plan, ir::Integers slots, absl::Span<const Fault> faults,
               absl::Span<const BufferRef> inputs, NodeFailures& failures) {
  if (std::ranges::none_of(faults, &Fault::raised)) return;
  const ir::Graph& graph = plan.graph;
  failures.resize(graph.size());
  for (size_t i = 0; i < faults.size(); ++i) {
    const ir::NodeId id = plan.checked_nodes[i];
    if (faults[i].raised != 0) failures[id] = Describe(graph, graph[id], slots, faults[i]);
  }
  Spread(graph, inputs, failures);
}

void MarkFailures(const Plan& plan, const NodeFailures& failures,
                  absl::Span<const BufferRef> outputs) {
  if (failures.empty()) return;
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->failure = failures[plan.graph.outputs[i]];
}

}  // namespace stitchjit::devices
