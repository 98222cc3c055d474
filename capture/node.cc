#include "capture/node.h"

namespace stitchjit::capture {

void Node::Destroy(Node* node) {
  DeleteChain(node, [](Node& dying, auto drop) {
    for (NodeRef& operand : dying.operands) drop(operand);
  });
}

}  // namespace stitchjit::capture
