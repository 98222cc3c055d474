// The operands of the tiers that run without a plan.
#pragma once

#include <optional>

#include "capture/nodes/layout.h"
#include "capture/nodes/node.h"
#include "devices/one_op/compute.h"

namespace stitchjit::capture {

// Whether the host's thread may use a computed node's memory right now. It may once it has waited
// for the work that filled the buffer. Work that has merely finished does not count, so that what
// runs at once, and hence what is left to plan, does not depend on timing.
inline bool IsAtHand(const Node& node) {
  if (!node.is_computed()) return false;
  const devices::Buffer& buffer = *node.buffer;
  return node.place->device->StreamOf(buffer).WasAwaited(buffer.ready) && !buffer.failure;
}

// A node's elements, as strides over the memory of a computed node or of a constant.
class Source {
 public:
  // False if the node has yet to be computed, or is a view that strides cannot express. For a view,
  // hold the context's lock for as long as this object is in use.
  bool Find(const Node& node) {
    base_ = &node;
    array_ = {MemoryOf(node), node.dtype, node.shape};
    return array_.data != nullptr || FindView(node);
  }
  // The elements that an index map picks from a dense base. False if strides cannot express them.
  bool FindTarget(const Node& map, std::byte* base, ir::DType dtype);

  const Node& base() const { return *base_; }
  const devices::one_op::Array& array() const { return array_; }
  bool is_at_hand() const { return base_->op == ir::Op::kConstant || IsAtHand(*base_); }

 private:
  static std::byte* MemoryOf(const Node& node) {
    if (node.op == ir::Op::kConstant)
      return reinterpret_cast<std::byte*>(const_cast<int64_t*>(node.slots.data()));
    return node.is_computed() ? node.buffer->data() : nullptr;
  }
  bool FindView(const Node& view);
  void Use(StridedLayout layout);

  const Node* base_;
  devices::one_op::Array array_;
  std::optional<ir::Shape> strides_;
};

// Whether one-op kernels can compute a node whose last operand has this dtype.
inline bool CanCompute(const Node& node, ir::DType operand) {
  return CanCompute(*node.place->one_op_kernels, {node.op, operand, node.dtype});
}

}  // namespace stitchjit::capture
