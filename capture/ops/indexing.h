// Ops that take parts of tensors, and that make new ones with parts replaced.
#pragma once

#include "capture/ops/public/arranging.h"
#include "capture/ops/public/indexing.h"
#include "ir/primitives/indexing.h"

namespace stitchjit::capture {

// As a Python slice: negative bounds count from the end, and bounds beyond it are clamped.
struct Range {
  int64_t axis, start, stop, step;
};

// The first position that start:stop:step takes from an axis of this size, and how many it takes.
std::pair<int64_t, int64_t> ClampRange(int64_t size, int64_t start, int64_t stop, int64_t step);
Tensor Slice(Tensor x, absl::Span<const Range> ranges);
// x[start:stop] along one axis.
inline Tensor Between(const Tensor& x, int64_t axis, int64_t start, int64_t stop = INT64_MAX) {
  return Slice(x, {{axis, start, stop, 1}});
}
// The values broadcast to the slice, and are cast to the dtype of x.
Tensor SliceUpdate(const Tensor& x, absl::Span<const Range> ranges, const Tensor& values);

// Checks that the indices are integers, and casts them to i64.
Tensor AsIndices(const Tensor& indices);
// The shape of x, with other axes in place of one.
ir::Shape WithAxisReplaced(const Tensor& x, int64_t axis, const ir::Shape& replacement);

// As Take, for a vector of indices that the library has made and knows to be in range.
Tensor TakeInRange(const Tensor& x, const Tensor& indices, int64_t axis);

// As Take, for a vector of indices that do not count from the end.
Tensor TakeFromStart(const Tensor& x, const Tensor& indices, int64_t axis);

// The indices, counted from 0. Computing them fails if any is outside an axis of `size`.
Tensor Checked(const Tensor& indices, int64_t size, bool from_the_end);

// The general forms of the public ops. With kScatter the last of equal indices wins, and with
// kScatterAdd the values are added.
Tensor PutAlongAxis(ir::Op op, const Tensor& x, const Tensor& indices, const Tensor& values,
                    int64_t axis, ir::IndexMode mode = ir::IndexMode::kWrapped);
Tensor Put(ir::Op op, const Tensor& x, const Tensor& indices, const Tensor& values, int64_t axis);

// The positions of the nonzero elements in the flattened tensor. It waits for x.
Tensor FlatNonzero(const Tensor& x);

}  // namespace stitchjit::capture
