#include "capture/views/layout.h"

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
  const size_t rank = view.shape.size();
  ir::Shape strides = old;
  strides.resize(rank);
  if (view.op == Op::kBroadcast) {
    const size_t extra = rank - shape_.size();
    for (size_t axis = 0; axis < rank; ++axis) {
      strides[axis] = axis < extra || shape_[axis - extra] == 1 ? 0 : old[axis - extra];
    }
  } else if (view.op == Op::kPermute) {
    for (size_t axis = 0; axis < rank; ++axis) strides[axis] = old[view.attributes[axis]];
  } else if (view.op == Op::kFlip) {
    const int64_t axis = view.attributes[0];
    offset += (shape_[axis] - 1) * old[axis];
    strides[axis] = -old[axis];
  } else if (view.op == Op::kSlice) {
    const int64_t* slot = view.slots.data();
    for (size_t axis = 0; axis < rank; ++axis) {
      if (!ir::Contains(view.attributes[0], axis)) continue;
      offset += *slot++ * old[axis];
      strides[axis] *= *slot++;
    }
  } else if (view.op == Op::kWindows) {
    const int64_t axis = view.attributes[0];
    strides = old;
    strides[axis] = old[axis] * view.slots[1];
    strides.insert(strides.begin() + axis, old[axis] * view.slots[0]);
  } else if (view.op == Op::kStrided) {
    offset += view.slots[0] * old[0];
    for (size_t axis = 0; axis < rank; ++axis) strides[axis] = view.slots[1 + axis] * old[0];
  } else if (!TryReshape(view.shape, strides)) {
    return false;
  }
  shape_ = view.shape;
  old = std::move(strides);
  return true;
}

}  // namespace stitchjit::capture
