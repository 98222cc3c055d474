#include "capture/sync/held.h"

#include <algorithm>
#include <utility>

#include "capture/nodes/host_view.h"

namespace stitchjit::capture {
namespace {

bool PinsItsBase(const Node& view, const Node& base, const Node* abandoned) {
  if (!IsSmallPartOf(view, base) || (base.buffer && base.buffer->borrowed())) return false;
  if (&base == abandoned) return true;
  for (const Node* node = &view; node != &base;) {
    node = node->operands[0];
    if (node->handle_count() > 0) return false;
  }
  return true;
}

bool TryCopyOnHost(Node& view, const Node& base) {
  devices::Device& device = *base.place->device;
  if (!base.is_computed() || device.driver() || base.buffer->borrowed() ||
      !device.StreamOf(*base.buffer).Reached(base.buffer->ready) || base.buffer->failure) {
    return false;
  }
  devices::BufferRef copy = device.allocator().TryAllocate(view.bytes());
  if (!copy) return false;
  CopyOnHost(view, std::move(copy));
  return true;
}

}  // namespace

void CopyOnHost(Node& view, devices::BufferRef copy) {
  const Node& base = BaseOf(view);
  absl::InlinedVector<const Node*, 4> chain;
  for (const Node* link = &view; link != &base; link = link->operands[0]) chain.push_back(link);
  HostView source(base.buffer->data(), base.dtype, base.shape);
  std::for_each(chain.rbegin(), chain.rend(), [&](const Node* link) { source.Apply(*link); });
  source.CopyTo(copy->data(), ir::DenseStrides(view.shape));
  view.Materialize(std::move(copy));
}

void AppendHeld(const Place& place, absl::Span<const NodeRef> held, NodeRefs& goals,
                const Node* abandoned) {
  const NodeRefs parts = PartsOn(place, held);
  NodeRefs copies;
  for (const NodeRef& node : parts) {
    Node* goal = node.get();
    const Node* base = goal;
    for (; base->is_view(); base = base->operands[0]) {
      if (base->op == ir::Op::kBroadcast) goal = base->operands[0];
    }
    if (base->op == ir::Op::kConstant) continue;
    const bool is_pending = !base->is_computed();
    // Copying one element is cheaper than examining its view again at every sync.
    if (goal != base && goal->shape.empty() && TryCopyOnHost(*goal, *base)) continue;
    const bool pins = goal != base && PinsItsBase(*goal, *base, abandoned);
    if (pins && !TryCopyOnHost(*goal, *base)) copies.push_back(NodeRef::Share(goal));
    if (is_pending) goals.push_back(NodeRef::Share(goal));
  }
  // The copies alone do not justify a sync.
  if (goals.empty()) return;
  for (const NodeRef& view : copies) {
    view->wants_own_buffer = true;
    if (BaseOf(*view).is_computed()) goals.push_back(view);
  }
}

}  // namespace stitchjit::capture
