#pragma once

#include <cstddef>
#include <vector>

#include <optional>
#include "capture/node.h"

namespace stitchjit::capture {

// An array in host memory, seen through views by adjusting its strides.
class HostView {
 public:
  // Strides count elements. Without them the array is dense.
  HostView(const std::byte* data, ir::DType dtype, ir::Integers shape,
           std::optional<ir::Integers> strides = std::nullopt);

  // Only a reshape that strides cannot express makes a copy.
  void Apply(const Node& view);
  // Returns false in place of that.
  bool TryApply(const Node& view);
  void CopyTo(void* destination, ir::Integers strides) const;

  const std::byte* data() const { return data_; }
  const ir::Shape& strides() const { return strides_; }
  bool is_copy() const { return !copy_.empty(); }

 private:
  bool TryReshape(ir::Integers shape, ir::Shape& strides) const;

  const std::byte* data_;
  int64_t width_;  // Of an element.
  ir::Shape shape_, strides_;
  std::vector<std::byte> copy_;
};

}  // namespace stitchjit::capture
