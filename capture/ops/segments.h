// Reductions of segments and sums by bin: the public ops, and what their derivatives share.
#pragma once

#include "capture/ops/public/segments.h"

namespace stitchjit::capture {

// `op` is a primitive such as kSegmentSum, and the offsets are a vector of i64. The result has the
// dtype of the values.
Tensor ReduceSegments(ir::Op op, const Tensor& values, const Tensor& offsets, int64_t axis);

// The number of the segment that holds each position of an axis. It fails if the offsets are bad.
Tensor SegmentIds(const Tensor& offsets, int64_t size);

}  // namespace stitchjit::capture
