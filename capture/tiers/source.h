// The operands of the tiers that run without a plan.
#pragma once

#include <algorithm>
#include <forward_list>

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
  return (buffer.ready == 0 || node.place->device->StreamOf(buffer).WasAwaited(buffer.ready)) &&
         !buffer.failure;
}

// The same, or a constant.
inline bool IsKnown(const Node& node) { return node.op == ir::Op::kConstant || IsAtHand(node); }

// Whether both parts of a complex value have memory that is at hand.
inline bool HasPartsAtHand(const Node& pair) {
  return std::ranges::all_of(
      pair.operands, [](const Node* x) { return x->op != ir::Op::kConstant && IsAtHand(*x); });
}

// Describes nodes as strided arrays in host memory, and owns the strides that it has to work out.
class Sources {
 public:
  // Returns the computed node or the constant whose memory `array` then shows. Null if the node has
  // yet to be computed, or is a view that strides cannot express. For a view, hold the context's
  // lock for as long as the array is in use.
  const Node* Find(const Node& node, devices::one_op::Array& array) {
    array.data = MemoryOf(node);
    array.dtype = node.dtype;
    array.shape = node.shape;
    return array.data != nullptr ? &node : FindView(node, array);
  }
  // Narrows `array`, a dense base, to the elements that an index map picks. False if strides cannot
  // express them.
  bool Narrow(const Node& map, devices::one_op::Array& array);

 private:
  static std::byte* MemoryOf(const Node& node) {
    if (node.op == ir::Op::kConstant)
      return reinterpret_cast<std::byte*>(const_cast<int64_t*>(node.slots.data()));
    return node.is_computed() ? node.buffer->data() : nullptr;
  }
  const Node* FindView(const Node& view, devices::one_op::Array& array);
  void Apply(StridedLayout layout, devices::one_op::Array& array);

  std::forward_list<ir::Shape> strides_;
};

// Memory for the result of an op that runs at once. Null if there is no room.
inline devices::BufferRef TryAllocateAtOnce(const Place& place, int64_t bytes) {
  devices::BufferRef tiny = devices::TryAllocateTiny(bytes);
  return tiny ? std::move(tiny) : place.device->allocator().TryAllocate(bytes);
}

// Whether one-op kernels can compute a node whose last operand has this dtype.
inline bool CanCompute(const Node& node, ir::DType operand) {
  return CanCompute(*node.place->one_op_kernels, {node.op, operand, node.dtype});
}

}  // namespace stitchjit::capture
