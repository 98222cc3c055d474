#include "capture/host_view.h"

#include <cstring>
#include <utility>

namespace stitchjit::capture {
namespace {

using ir::Op;

template <int64_t kWidth>
void CopyLine(std::byte* to, int64_t to_stride, const std::byte* from, int64_t from_stride,
              int64_t count) {
  if (to_stride == 1 && from_stride == 1) {
    std::memcpy(to, from, count * kWidth);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride * kWidth, from + i * from_stride * kWidth, kWidth);
  }
}

}  // namespace

HostView::HostView(const std::byte* data, ir::DType dtype, ir::Integers shape,
                   std::optional<ir::Integers> strides)
    : data_(data),
      width_(ByteWidth(dtype)),
      shape_(shape.begin(), shape.end()),
      strides_(strides ? ir::Shape(strides->begin(), strides->end()) : ir::DenseStrides(shape)) {}

// Hands out the old axes' elements to the new ones, innermost first.
bool HostView::TryReshape(ir::Integers shape, ir::Shape& strides) const {
  size_t next = shape_.size();
  int64_t stride = 1;
  int64_t left = 1;  // Elements `stride` apart that no new axis has taken yet.
  for (size_t axis = shape.size(); axis-- > 0;) {
    while (left % shape[axis] != 0) {
      if (shape_[--next] == 1) continue;
      if (left == 1) stride = strides_[next];
      if (strides_[next] != stride * left) return false;
      left *= shape_[next];
    }
    strides[axis] = stride;
    stride *= shape[axis];
    left /= shape[axis];
  }
  return true;
}

bool HostView::TryApply(const Node& view) {
  const size_t rank = view.shape.size();
  ir::Shape strides = strides_;
  strides.resize(rank);
  if (view.op == Op::kBroadcast) {
    const size_t extra = rank - shape_.size();
    for (size_t axis = 0; axis < rank; ++axis) {
      strides[axis] = axis < extra || shape_[axis - extra] == 1 ? 0 : strides_[axis - extra];
    }
  } else if (view.op == Op::kPermute) {
    for (size_t axis = 0; axis < rank; ++axis) strides[axis] = strides_[view.attributes[axis]];
  } else if (view.op == Op::kFlip) {
    const int64_t axis = view.attributes[0];
    data_ += (shape_[axis] - 1) * strides_[axis] * width_;
    strides[axis] = -strides_[axis];
  } else if (view.op == Op::kSlice) {
    const int64_t* slot = view.slots.data();
    for (size_t axis = 0; axis < rank; ++axis) {
      if (!ir::Contains(view.attributes[0], axis)) continue;
      data_ += *slot++ * strides_[axis] * width_;
      strides[axis] *= *slot++;
    }
  } else if (view.op == Op::kWindows) {
    const int64_t axis = view.attributes[0];
    strides = strides_;
    strides[axis] = strides_[axis] * view.slots[1];
    strides.insert(strides.begin() + axis, strides_[axis] * view.slots[0]);
  } else if (view.op == Op::kStrided) {
    data_ += view.slots[0] * width_;
    strides.assign(view.slots.begin() + 1, view.slots.end());
  } else if (!TryReshape(view.shape, strides)) {
    return false;
  }
  shape_ = view.shape;
  strides_ = std::move(strides);
  return true;
}

void HostView::Apply(const Node& view) {
  if (TryApply(view)) return;
  std::vector<std::byte> dense(view.bytes());
  CopyTo(dense.data(), ir::DenseStrides(shape_));
  copy_ = std::move(dense);
  data_ = copy_.data();
  shape_ = view.shape;
  strides_ = ir::DenseStrides(shape_);
}

void HostView::CopyTo(void* destination, ir::Integers strides) const {
  // The line is as many of the last axes as are evenly spaced on both sides.
  size_t outer = shape_.size();
  int64_t count = 1;
  int64_t from_stride = 1;
  int64_t to_stride = 1;
  for (; outer > 0; count *= shape_[--outer]) {
    if (shape_[outer - 1] == 1) continue;
    if (count == 1) {
      from_stride = strides_[outer - 1];
      to_stride = strides[outer - 1];
    }
    if (strides_[outer - 1] != from_stride * count || strides[outer - 1] != to_stride * count)
      break;
  }
  const auto copy_line = width_ == 1   ? CopyLine<1>
                         : width_ == 2 ? CopyLine<2>
                         : width_ == 4 ? CopyLine<4>
                                       : CopyLine<8>;
  ir::Shape index(outer, 0);
  do {
    int64_t from = 0;
    int64_t to = 0;
    for (size_t axis = 0; axis < outer; ++axis) {
      from += index[axis] * strides_[axis];
      to += index[axis] * strides[axis];
    }
    copy_line(static_cast<std::byte*>(destination) + to * width_, to_stride, data_ + from * width_,
              from_stride, count);
  } while (ir::Advance(index, {shape_.data(), outer}));
}

}  // namespace stitchjit::capture
