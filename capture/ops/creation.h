// Tensors made from numbers alone: the public ops, and helpers for other definitions.
#pragma once

#include "capture/ops/public/creation.h"

namespace stitchjit::capture {

// `value` has no axes.
Tensor Full(Place& place, const Tensor& value, ir::DType dtype, ir::Integers shape);
Tensor Full(Place& place, double value, ir::DType dtype, ir::Integers shape);
Tensor FullLike(const Tensor& x, double value);

// A matrix in which each element is its column minus its row.
Tensor Diagonals(Place& place, int64_t rows, int64_t columns);
// 0, 1, 2... along one axis of `shape`, with size 1 on the others.
Tensor PositionsAlong(Place& place, ir::Integers shape, int64_t axis);

// How many of start, start + step... come before `stop`. It may exceed any tensor's size.
uint64_t RangeLength(int64_t start, int64_t stop, int64_t step);

}  // namespace stitchjit::capture
