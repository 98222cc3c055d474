#include "capture/nodes/location.h"

#include <algorithm>

namespace stitchjit::capture {

std::optional<StridedLayout> Location::AsStrided() const {
  StrideTracker layout(base->shape);
  if (!std::ranges::all_of(views, [&](const NodeRef& link) { return layout.TryApply(*link); }))
    return std::nullopt;
  return layout.strided();
}

Location Locate(const NodeRef& node) {
  if (node->is_computed()) return {node, {}};
  const std::lock_guard lock(node->place->context->lock());
  Location location{node, {}};
  while (location.base->is_view()) {
    location.views.push_back(location.base);
    location.base = NodeRef::Share(location.base->operands[0]);
  }
  std::ranges::reverse(location.views);
  return location.base->is_computed() ? location : Location();
}

}  // namespace stitchjit::capture
