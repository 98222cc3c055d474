#include "capture/location.h"

#include <algorithm>

#include "capture/host_view.h"

namespace stitchjit::capture {

std::optional<Location::Strided> Location::AsStrided() const {
  HostView view(buffer().data(), base->dtype, base->shape);
  if (!std::ranges::all_of(views, [&](const NodeRef& step) { return view.TryApply(*step); }))
    return std::nullopt;
  return Strided{(view.data() - buffer().data()) / ByteWidth(base->dtype), view.strides()};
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
