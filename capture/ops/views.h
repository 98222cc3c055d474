// Ops that rearrange elements and copy nothing: the public ops, and helpers for other definitions.
#pragma once

#include "capture/ops/public/views.h"

namespace stitchjit::capture {

Tensor Flatten(Tensor x);
// The inverse of Permute, for axes that count from 0.
Tensor Unpermute(Tensor x, ir::Integers axes);
// Adds leading axes of size 1.
Tensor WithRank(Tensor x, int64_t rank);

void RequireMatrices(const Tensor& x);

}  // namespace stitchjit::capture
