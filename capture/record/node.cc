#include "capture/record/node.h"

namespace stitchjit::capture {

[[gnu::noinline, gnu::flatten]] void Node::Destroy(Node* node) {
  DeleteChain(node, [](Node& dying, auto drop) {
    for (Node* const operand : dying.operands) {
      if (dying.is_pair()) operand->handles.fetch_sub(kTemporary, std::memory_order_relaxed);
      drop(operand);
    }
  });
}

void Node::Settle(devices::BufferRef value) {
  buffer = std::move(value);
  context = Ref<Context>::Share(place->context);
  origin = {};
  claimed.store(false, std::memory_order_relaxed);
  computed.store(true, std::memory_order_release);
  if (is_index_map) return;
  for (Node* const operand : operands) NodeRef::Adopt(operand);
  operands.clear();
}

}  // namespace stitchjit::capture
