#pragma once

#include <cstddef>
#include <vector>

#include "capture/node.h"

namespace stitchjit::capture {

// An array in host memory, seen through views by adjusting its strides.
class HostView {
 public:
  HostView(const std::byte* dense, ir::DType dtype, ir::Integers shape);

  // Only a reshape that strides cannot express makes a copy.
  void Apply(const Node& view);
  void CopyTo(void* destination, ir::Integers strides) const;

 private:
  bool TryReshape(ir::Integers shape, ir::Shape& strides) const;

  const std::byte* data_;
  int64_t width_;  // Of an element.
  ir::Shape shape_, strides_;
  std::vector<std::byte> copy_;
};

}  // namespace stitchjit::capture
