#include "capture/ops/placement.h"

#include "capture/ops/index_map.h"
#include "capture/ops/public/gradients.h"
#include "capture/record/record.h"

namespace stitchjit::capture {
namespace {

// Records a constant, or a pending view of a constant, again on `place`, which is quicker than a
// transfer. Returns null for any other node. Chains of views are short, so recursion is safe.
Tensor Repeated(const NodeRef& node, Place& place) {
  if (node->op == ir::Op::kConstant)
    return RecordConstant(place, {node->dtype, static_cast<uint64_t>(node->slots[0])});
  NodeRef operand;
  if (const std::lock_guard lock(place.context->lock()); node->is_view())
    operand = NodeRef::Share(node->operands[0]);
  Tensor base = operand ? Repeated(operand, place) : Tensor();
  return base ? RecordLike(*node, std::move(base)) : Tensor();
}

}  // namespace

Tensor DenseCopy(const Tensor& x) { return Record({ir::Op::kCast, x.dtype(), x.shape()}, x); }

Tensor ToDevice(const Tensor& x, Place& place) {
  const bool is_there = &x.place() == &place;
  if (is_there && !x.node->is_uncommitted) return x;
  if (x.node->is_index_map) {
    const IndexMap map(x.node);
    return map.Apply({RecordPositions(place, map.base_shape(), x.node->base_dtype)});
  }
  if (x.node->is_pair()) return Pair(ToDevice(x.Part(0), place), ToDevice(x.Part(1), place));
  if (Tensor repeated = x.tape ? Tensor() : Repeated(x.node, place)) return repeated;
  if (!is_there) return RecordTransfer(x.node->is_view() ? DenseCopy(x) : x, place);
  Tensor copy = DenseCopy(x);
  copy.node->is_uncommitted = false;  // Safe, as no other thread can see the new node yet.
  return copy;
}

Tensor Joining(const Tensor& x, const Tensor& leader) {
  const bool moves = x.node->is_uncommitted && !leader.node->is_uncommitted &&
                     &x.place() != &leader.place() && x.place().context == leader.place().context;
  return moves ? ToDevice(x, leader.place()) : x;
}

Tensor Detach(const Tensor& x) { return x.Detached(); }

}  // namespace stitchjit::capture
