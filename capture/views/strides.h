// Arrays that are given by strides, as a host's are. Strides count elements.
#pragma once

#include <optional>
#include <utility>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// Throws if the array has elements but no data.
void RequireData(const void* data, ir::DType dtype, ir::Integers shape);
// The lowest and highest offsets that it reaches. Throws if no memory is so large.
std::pair<int64_t, int64_t> Reach(ir::Integers shape, ir::Integers strides);
// The strides of either part of an array of interleaved complex numbers.
ir::Shape PartStrides(ir::Integers shape, std::optional<ir::Integers> strides);

// `flat` is a vector.
Tensor StridedView(const Tensor& flat, int64_t offset, ir::Integers shape, ir::Integers strides);
// The same value with few views or none: one of computed memory if strides can express it, and
// otherwise a pending copy.
NodeRef CollapseViews(const NodeRef& view);

}  // namespace stitchjit::capture
