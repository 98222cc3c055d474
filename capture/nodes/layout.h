// Views as strides. Offsets and strides count elements.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/nodes/node.h"

namespace stitchjit::capture {

struct Strided {
  int64_t offset;
  ir::Shape strides;
};

// Follows an array that is not empty through views of it.
class Layout {
 public:
  // Without strides the array is dense.
  explicit Layout(ir::Integers shape, std::optional<ir::Integers> strides = std::nullopt);

  // Returns false, and changes nothing, for a reshape that strides cannot express.
  bool TryApply(const Node& view);

  const ir::Shape& shape() const { return shape_; }
  const Strided& strided() const { return strided_; }

 private:
  bool TryReshape(ir::Integers shape, ir::Shape& strides) const;

  ir::Shape shape_;
  Strided strided_;
};

}  // namespace stitchjit::capture
