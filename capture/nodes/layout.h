// Arrays described by strides, as in NumPy. Offsets and strides count elements.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>

#include "capture/nodes/node.h"

namespace stitchjit::capture {

struct StridedLayout {
  int64_t offset;
  ir::Shape strides;
};

// A nonempty strided view of a dense base.
struct Window {
  // Whether both show the same elements in the same places.
  bool operator==(const Window& other) const;

  ir::Shape shape;
  StridedLayout strided;
};

// Tracks the shape and strides of a nonempty array as views are applied to it.
class StrideTracker {
 public:
  // Without strides the array is dense.
  explicit StrideTracker(ir::Integers shape, std::optional<ir::Integers> strides = std::nullopt);

  // Returns false, and changes nothing, for a reshape that strides cannot express.
  bool TryApply(const Node& view);

  const ir::Shape& shape() const { return shape_; }
  const StridedLayout& strided() const { return strided_; }

 private:
  bool TryReshape(ir::Integers shape, ir::Shape& strides) const;

  ir::Shape shape_;
  StridedLayout strided_;
};

// Throws if the array has elements but its data is null.
void RequireData(const void* data, ir::DType dtype, ir::Integers shape);
// The lowest and highest offsets of an array's elements. Throws if no memory is so large.
std::pair<int64_t, int64_t> OffsetRange(ir::Integers shape, ir::Integers strides);
// The strides of the real or imaginary part of an array of interleaved complex numbers.
ir::Shape PartStrides(ir::Integers shape, std::optional<ir::Integers> strides);

}  // namespace stitchjit::capture
