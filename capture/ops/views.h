// Ops that rearrange elements. They copy nothing.
#pragma once

#include "capture/ops/axes.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

Tensor BroadcastTo(Tensor x, ir::Integers shape);
// One size may be -1, for what the others leave.
Tensor Reshape(Tensor x, ir::Integers shape);
Tensor Flatten(Tensor x);
Tensor Permute(Tensor x, ir::Integers axes);
// The inverse of that, for axes that count from 0.
Tensor Unpermute(Tensor x, ir::Integers axes);
Tensor Flip(Tensor x, Axes axes);

// Moves each of the axes `from` to its place in `to`. The others keep their order.
Tensor MoveAxes(Tensor x, ir::Integers from, ir::Integers to);
// Swaps the last two axes.
Tensor MatrixTranspose(Tensor x);
Tensor ExpandDims(Tensor x, int64_t axis);
Tensor Squeeze(Tensor x, Axes axes);
// Adds leading axes of size 1.
Tensor WithRank(Tensor x, int64_t rank);

void RequireMatrices(const Tensor& x);

}  // namespace stitchjit::capture
