// Tensors made from numbers alone. They occupy no memory until they are requested.
#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// `value` has no axes.
Tensor Full(Place& place, const Tensor& value, ir::DType dtype, ir::Integers shape);
Tensor Full(Place& place, double value, ir::DType dtype, ir::Integers shape);

Tensor FullLike(const Tensor& x, double value);

// From `start`, in steps, up to but without `stop`.
Tensor Arange(Place& place, int64_t start, int64_t stop, int64_t step, ir::DType dtype);
Tensor ArangeReal(Place& place, double start, double stop, double step, ir::DType dtype);
Tensor Linspace(Place& place, double start, double stop, int64_t count, bool endpoint,
                ir::DType dtype);

// Ones on the diagonal that lies `offset` above the main one.
Tensor Eye(Place& place, int64_t rows, int64_t columns, int64_t offset, ir::DType dtype);
// Zero what is above, or below, that diagonal of the last two axes.
Tensor Tril(const Tensor& x, int64_t offset);
Tensor Triu(const Tensor& x, int64_t offset);

// For each position of a matrix: its column minus its row.
Tensor Diagonals(Place& place, int64_t rows, int64_t columns);
// 0, 1, 2... along one axis of `shape`, with size 1 on the others.
Tensor PositionsAlong(Place& place, ir::Integers shape, int64_t axis);

// How many of start, start + step... come before `stop`. It may exceed any tensor's size.
uint64_t RangeLength(int64_t start, int64_t stop, int64_t step);

}  // namespace stitchjit::capture
