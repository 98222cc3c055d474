#include "capture/nodes/host_view.h"

#include <cstring>
#include <utility>

namespace stitchjit::capture {
namespace {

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
    : origin_(data), width_(ByteWidth(dtype)), layout_(shape, strides) {}

void HostView::Apply(const Node& view) {
  if (layout_.TryApply(view)) return;
  std::vector<std::byte> dense(view.bytes());
  CopyTo(dense.data(), ir::DenseStrides(layout_.shape()));
  copy_ = std::move(dense);
  origin_ = copy_.data();
  layout_ = StrideTracker(view.shape);
}

void HostView::CopyTo(void* destination, ir::Integers strides) const {
  const ir::Shape& shape = layout_.shape();
  const ir::Shape& own = this->strides();
  // Merges into one inner loop as many trailing axes as are evenly spaced on both sides.
  size_t outer = shape.size();
  int64_t count = 1;
  int64_t from_stride = 1;
  int64_t to_stride = 1;
  for (; outer > 0; count *= shape[--outer]) {
    if (shape[outer - 1] == 1) continue;
    if (count == 1) {
      from_stride = own[outer - 1];
      to_stride = strides[outer - 1];
    }
    if (own[outer - 1] != from_stride * count || strides[outer - 1] != to_stride * count) break;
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
      from += index[axis] * own[axis];
      to += index[axis] * strides[axis];
    }
    copy_line(static_cast<std::byte*>(destination) + to * width_, to_stride, data() + from * width_,
              from_stride, count);
  } while (ir::Advance(index, {shape.data(), outer}));
}

}  // namespace stitchjit::capture
