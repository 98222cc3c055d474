#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "capture/nodes/layout.h"

namespace stitchjit::capture {

// An array in host memory, to which views are applied by changing its strides.
class HostView {
 public:
  // Strides count elements. Without them the array is dense.
  HostView(const std::byte* data, ir::DType dtype, ir::Integers shape,
           std::optional<ir::Integers> strides = std::nullopt);

  // Only a reshape that strides cannot express makes a copy.
  void Apply(const Node& view);
  void CopyTo(void* destination, ir::Integers strides) const;

  const std::byte* data() const { return origin_ + layout_.strided().offset * ByteWidth(dtype_); }
  const ir::Shape& strides() const { return layout_.strided().strides; }
  bool is_copy() const { return !copy_.empty(); }

 private:
  const std::byte* origin_;
  ir::DType dtype_;
  StrideTracker layout_;
  std::vector<std::byte> copy_;
};

}  // namespace stitchjit::capture
