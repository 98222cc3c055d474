// Ops that take parts of tensors, and that make new ones with parts replaced.
#pragma once

#include "absl/types/span.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

// As a Python slice: negative bounds count from the end, and bounds beyond it are clamped.
struct Range {
  int64_t axis, start, stop, step;
};

Tensor Slice(Tensor x, absl::Span<const Range> ranges);
// The values broadcast to the slice, and are cast to the dtype of x.
Tensor SliceUpdate(const Tensor& x, absl::Span<const Range> ranges, const Tensor& values);

Tensor Concat(absl::Span<const Tensor> parts, int64_t axis);
Tensor Stack(absl::Span<const Tensor> parts, int64_t axis);

// Negative indices count from the end, and one out of range is a late error.
//
// The indices have the rank of x, and broadcast with it on the other axes.
Tensor TakeAlongAxis(const Tensor& x, const Tensor& indices, int64_t axis);
// The indices have any shape, which takes the place of the axis.
Tensor Take(const Tensor& x, const Tensor& indices, int64_t axis);

// The same, for a vector of indices that the library has made, and knows to be on the axis.
Tensor TakeInRange(const Tensor& x, const Tensor& indices, int64_t axis);

// The indices as positions from 0, or a late error if one is not on an axis of `size`.
Tensor Checked(const Tensor& indices, int64_t size, bool from_the_end);

// The inverses of the two takes, with `op` kScatter, where the last of equal indices wins, or
// kScatterAdd.
Tensor PutAlongAxis(ir::Op op, const Tensor& x, const Tensor& indices, const Tensor& values,
                    int64_t axis);
Tensor Put(ir::Op op, const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis);

}  // namespace stitchjit::capture
