#include "capture/tiers/source.h"

#include <ranges>
#include <utility>

#include "capture/ops/index_map.h"

namespace stitchjit::capture {

bool Source::FindView(const Node& view) {
  if (!view.is_view()) return false;
  base_ = &BaseOf(view);
  array_.data = MemoryOf(*base_);
  if (array_.data == nullptr) return false;
  if (view.is_window) {
    array_.data += view.slots[0] * array_.width();
    array_.strides = ir::Integers(view.slots).subspan(1);
    return true;
  }
  if (view.op == ir::Op::kReshape && view.operands[0] == base_) return true;

  absl::InlinedVector<const Node*, 8> chain;
  for (const Node* link = &view; link != base_; link = link->operands[0]) chain.push_back(link);
  StrideTracker tracker(base_->shape);
  for (const Node* const link : std::views::reverse(chain)) {
    if (!tracker.TryApply(*link)) return false;
  }
  Use(tracker.strided());
  return true;
}

bool Source::FindTarget(const Node& map, std::byte* base, ir::DType dtype) {
  std::optional<StridedLayout> layout =
      IndexMap(NodeRef::Share(const_cast<Node*>(&map))).AsStrided();
  array_ = {base, dtype, map.shape};
  if (layout) Use(std::move(*layout));
  return layout.has_value();
}

void Source::Use(StridedLayout layout) {
  array_.data += layout.offset * array_.width();
  array_.strides = strides_.emplace(std::move(layout.strides));
}

}  // namespace stitchjit::capture
