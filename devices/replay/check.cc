#include "devices/replay/check.h"

#include "ir/primitives/elementwise.h"

namespace stitchjit::devices {
namespace {

using Copies = std::vector<std::vector<std::byte>>;

const void* OnHost(Device& device, const Buffer& buffer, int64_t bytes, Copies& copies) {
  if (!device.driver()) return buffer.data();
  device.Finish();
  device.Download(copies.emplace_back(bytes).data(), buffer.data(), bytes);
  return copies.back().data();
}

}  // namespace

std::vector<ir::ReferenceArray> Expect(Device& device, const ir::Graph& graph, ir::Integers slots,
                                       absl::Span<const BufferRef> inputs) {
  Copies copies;
  std::vector<const void*> data(inputs.size());
  for (const ir::Node& node : graph.nodes) {
    if (node.op != ir::Op::kRoutine) continue;
    const int64_t holder = As<ir::Input>(graph.operand(node, 0)).position;  // Always host memory.
    data[holder] = static_cast<const ir::RoutineReference*>(&RoutineIn(*inputs[holder]));
  }
  for (const ir::Node& node : graph.nodes) {
    if (node.op != ir::Op::kInput) continue;
    const int64_t input = As<ir::Input>(node).position;
    if (data[input] != nullptr) continue;
    const int64_t bytes =
        ir::ElementCount(ConcreteShape(node.shape, slots)) * ByteWidth(node.dtype);
    data[input] = OnHost(device, *inputs[input], bytes, copies);
  }
  return EvaluateReference(graph, slots, data);
}

void Compare(Device& device, const std::vector<ir::ReferenceArray>& expected,
             absl::Span<const BufferRef> outputs) {
  for (size_t i = 0; i < expected.size(); ++i) {
    if (outputs[i]->failure) continue;
    Copies copies;
    const int64_t bytes = std::ssize(expected[i].elements) * ByteWidth(expected[i].dtype);
    if (const auto mismatch =
            expected[i].FindMismatch(OnHost(device, *outputs[i], bytes, copies))) {
      outputs[i]->failure = std::make_shared<Error>(
          ErrorCode::kInternal, absl::StrCat("STITCHJIT_CHECK: in result ", i, ", ", *mismatch));
    }
  }
}

}  // namespace stitchjit::devices
