// Reductions and scans.
#pragma once

#include <optional>

#include "capture/ops/axes.h"
#include "capture/record/tensor.h"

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

Tensor All(const Tensor& x, Axes axes, bool keep);
Tensor Any(const Tensor& x, Axes axes, bool keep);

Tensor CountNonzero(const Tensor& x, Axes axes, bool keep);
Tensor Mean(const Tensor& x, Axes axes, bool keep);
// Subtracts the mean first.
Tensor Variance(const Tensor& x, Axes axes, double correction, bool keep);
Tensor StandardDeviation(const Tensor& x, Axes axes, double correction, bool keep);

// The first position of the kMax or kMin, or of a NaN. Without an axis, in the flattened tensor.
Tensor ArgExtreme(ir::Op op, const Tensor& x, std::optional<int64_t> axis, bool keep);

}  // namespace stitchjit::capture
