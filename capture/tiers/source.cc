#include "capture/tiers/source.h"

#include <optional>
#include <ranges>
#include <utility>

#include "capture/ops/index_map.h"

namespace stitchjit::capture {

using devices::one_op::Array;

const Node* Sources::FindView(const Node& view, Array& array) {
  if (!view.is_view()) return nullptr;
  const Node* const base = &BaseOf(view);
  array.data = MemoryOf(*base);
  if (array.data == nullptr) return nullptr;
  if (view.is_window) {
    array.data += view.slots[0] * array.width();
    array.strides = ir::Integers(view.slots).subspan(1);
    return base;
  }
  if (view.op == ir::Op::kReshape && view.operands[0] == base) return base;

  absl::InlinedVector<const Node*, 8> chain;
  for (const Node* link = &view; link != base; link = link->operands[0]) chain.push_back(link);
  StrideTracker tracker(base->shape);
  for (const Node* const link : std::views::reverse(chain)) {
    if (!tracker.TryApply(*link)) return nullptr;
  }
  Apply(tracker.strided(), array);
  return base;
}

bool Sources::Narrow(const Node& map, Array& array) {
  std::optional<StridedLayout> layout =
      IndexMap(NodeRef::Share(const_cast<Node*>(&map))).AsStrided();
  array.shape = map.shape;
  if (layout) Apply(std::move(*layout), array);
  return layout.has_value();
}

void Sources::Apply(StridedLayout layout, Array& array) {
  array.data += layout.offset * array.width();
  array.strides = strides_.emplace_front(std::move(layout.strides));
}

}  // namespace stitchjit::capture
