// The algorithms that work along the last axis. Each needs SuitsAlgorithms(x).
#pragma once

#include "capture/ops/cpu/algorithm.h"

namespace stitchjit::capture::cpu {

// As SuitsAlgorithms, for the sorts and partitions below, once this axis is the last.
bool CanSort(const Tensor& x, int64_t axis);
Tensor Sort(const Tensor& x, bool descending);
// The positions of the first `kept` elements in order.
Tensor ArgSort(const Tensor& x, bool descending, int64_t kept);
// The ranks are i64, on the same device, and not empty. The last axis has an element for each.
Tensor Select(const Tensor& x, const Tensor& ranks);
// The rank is from 0 up to the size of the last axis.
Tensor Partition(const Tensor& x, int64_t rank);
Tensor ArgPartition(const Tensor& x, int64_t rank);

// The result has `shape`, with an element for each line of `length`.
Tensor ArgExtreme(Op op, const Tensor& x, int64_t length, ir::Integers shape);
// x has at least 32 bits.
Tensor Scan(Op op, const Tensor& x);
// Both have one dtype and device, and any shapes.
Tensor IsIn(const Tensor& x, const Tensor& candidates);

}  // namespace stitchjit::capture::cpu
