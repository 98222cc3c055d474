#include "capture/nodes/layout.h"

#include "ir/primitives/primitives.h"

#include <utility>

namespace stitchjit::capture {

using ir::Op;

Layout::Layout(ir::Integers shape, std::optional<ir::Integers> strides)
    : shape_(shape.begin(), shape.end()),
      strided_{0, strides ? ir::Shape(strides->begin(), strides->end()) : ir::DenseStrides(shape)} {
}

// Hands out the old axes' elements to the new ones, innermost first.
bool Layout::TryReshape(ir::Integers shape, ir::Shape& strides) const {
  const ir::Shape& old = strided_.strides;
  size_t next = shape_.size();
  int64_t stride = 1;
  int64_t left = 1;  // Elements `stride` apart that no new axis has taken yet.
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      if (shape_[--next] == 1) continue;
      if (left == 1) stride = old[next];
      if (old[next] != stride * left) return false;
      left *= shape_[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return true;
}

bool Layout::TryApply(const Node& view) {
  auto& [offset, old] = strided_;
  ir::Shape strides(view.shape.size());
  if (view.op == Op::kReshape) {
    if (!TryReshape(view.shape, strides)) return false;
  } else {
    const ir::AffineMap map = MapIndex(view.op, view.attributes, {shape_, view.shape, view.slots});
    for (size_t axis = 0; axis < old.size(); ++axis) offset += map.origin[axis] * old[axis];
    for (size_t axis = 0; axis < strides.size(); ++axis) {
      const auto [along, step] = map.axes[axis];
      if (along != map.kBroadcast) strides[axis] = old[along] * step;
    }
  }
  shape_ = view.shape;
  old = std::move(strides);
  return true;
}

}  // namespace stitchjit::capture
