#include "devices/failures.h"

#include <algorithm>
#include <vector>

namespace stitchjit::devices {
namespace {

Failure Describe(const ir::Graph& graph, const ir::Node& node, ir::Integers slots,
                 const Fault& fault) {
  const int64_t axis = node.attributes[0];
  const int64_t size = ConcreteShape(graph.operand(node, 0).shape, slots)[axis];
  return std::make_shared<Error>(
      ErrorCode::kIndex, absl::StrCat(Name(node.op), ": index ", fault.index,
                                      " is out of range for axis ", axis, " of size ", size));
}

}  // namespace

void MarkFailures(const Plan& plan, ir::Integers slots, absl::Span<const Fault> faults,
                  absl::Span<const BufferRef> inputs, absl::Span<const BufferRef> outputs) {
  if (std::ranges::none_of(faults, &Fault::raised) &&
      std::ranges::none_of(inputs, [](const BufferRef& input) { return !!input->failure; })) {
    return;
  }
  const ir::Graph& graph = plan.graph;
  std::vector<Failure> failures(graph.size());
  for (size_t i = 0; i < faults.size(); ++i) {
    const ir::NodeId site = plan.fault_sites[i];
    if (faults[i].raised != 0) failures[site] = Describe(graph, graph[site], slots, faults[i]);
  }
  for (ir::NodeId id = 0; id < graph.size(); ++id) {
    const ir::Node& node = graph[id];
    if (node.op == ir::Op::kInput) failures[id] = inputs[node.attributes[0]]->failure;
    // An operand's failure is the cause of any here: its values are meaningless.
    const auto* cause = std::ranges::find_if(node.operands, [&](auto x) { return !!failures[x]; });
    if (cause != node.operands.end()) failures[id] = failures[*cause];
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i]->failure = failures[graph.outputs[i]];
}

}  // namespace stitchjit::devices
