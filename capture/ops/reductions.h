// Reductions and scans: the public ops, and the general forms that those share.
#pragma once

#include <optional>

#include "capture/ops/public/reductions.h"

namespace stitchjit::capture {

// `op` is kSum, kProd, kMax or kMin. The result has the dtype of x, and the reduced axes, with
// size 1, if `keep`.
Tensor Reduce(ir::Op op, const Tensor& x, Axes axes, bool keep);
// `op` is kCumulativeSum or kCumulativeProd.
Tensor Scan(ir::Op op, const Tensor& x, int64_t axis, bool include_initial = false);

// x in the dtype in which the array API sums it, unless one is given: integers widen to 64 bits.
Tensor ForSumming(const Tensor& x, std::optional<ir::DType> dtype);
// Sums over the axes along which `shape` was broadcast to that of x.
Tensor SumTo(const Tensor& x, ir::Integers shape);

// The first position of the kMax or kMin, or of a NaN. Without an axis, in the flattened tensor.
Tensor ArgExtreme(ir::Op op, const Tensor& x, std::optional<int64_t> axis, bool keep);

}  // namespace stitchjit::capture
