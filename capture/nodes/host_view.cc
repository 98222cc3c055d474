#include "capture/nodes/host_view.h"

#include <utility>

#include "devices/one_op/copy.h"

namespace stitchjit::capture {

HostView::HostView(const std::byte* data, ir::DType dtype, ir::Integers shape,
                   std::optional<ir::Integers> strides)
    : origin_(data), dtype_(dtype), layout_(shape, strides) {}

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
  devices::one_op::Copy({static_cast<std::byte*>(destination), dtype_, shape, strides},
                        {const_cast<std::byte*>(data()), dtype_, shape, this->strides()});
}

}  // namespace stitchjit::capture
