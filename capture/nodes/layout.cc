#include "capture/nodes/layout.h"

#include "ir/error.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {

using ir::Op;

bool Window::operator==(const Window& other) const {
  if (shape != other.shape || strided.offset != other.strided.offset) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1 && strided.strides[axis] != other.strided.strides[axis]) return false;
  }
  return true;
}

StrideTracker::StrideTracker(ir::Integers shape, std::optional<ir::Integers> strides)
    : shape_(shape.begin(), shape.end()),
      strided_{0, strides ? ir::Shape(strides->begin(), strides->end()) : ir::DenseStrides(shape)} {
}

// Assigns the old axes' elements to the new axes, innermost first.
bool StrideTracker::TryReshape(ir::Integers shape, ir::Shape& strides) const {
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

bool StrideTracker::TryApply(const Node& view) {
  auto& [offset, old] = strided_;
  ir::Shape strides(view.shape.size());
  if (view.is_window) {
    offset += view.slots[0];
    strides.assign(view.slots.begin() + 1, view.slots.end());
  } else if (view.op == Op::kReshape) {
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

void RequireData(const void* data, ir::DType dtype, ir::Integers shape) {
  if (data == nullptr && ir::ElementCount(shape) != 0) {
    Fail(ErrorCode::kValue, "the data of ", ir::Describe(dtype, shape), " is null");
  }
}

std::pair<int64_t, int64_t> OffsetRange(ir::Integers shape, ir::Integers strides) {
  int64_t low = 0;
  int64_t high = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    int64_t span = 0;
    const bool overflows = __builtin_mul_overflow(shape[axis] - 1, strides[axis], &span) ||
                           span < -ir::kMaxElements || span > ir::kMaxElements;
    if (!overflows) (span < 0 ? low : high) += span;
    if (overflows || high - low >= ir::kMaxElements) {
      Fail(ErrorCode::kValue, "shape ", ir::Describe(shape), " with strides ",
           ir::Describe(strides), " reaches beyond any memory");
    }
  }
  return {low, high};
}

ir::Shape PartStrides(ir::Integers shape, std::optional<ir::Integers> strides) {
  ir::Shape doubled =
      strides ? ir::Shape(strides->begin(), strides->end()) : ir::DenseStrides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    doubled[axis] = shape[axis] > 1 ? 2 * doubled[axis] : 0;
  return doubled;
}

}  // namespace stitchjit::capture
