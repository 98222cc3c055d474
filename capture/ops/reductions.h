// Reductions and scans: the public ops, and the general forms that those share.
#pragma once

#include <optional>

#include "absl/functional/function_ref.h"
#include "capture/ops/public/reductions.h"

namespace stitchjit::capture {

// `op` is kSum, kProd, kMax or kMin. The result has the dtype of x. With `keep`, the reduced axes
// stay, with size 1.
Tensor Reduce(ir::Op op, const Tensor& x, Axes axes, bool keep);
// `op` is a scan, such as kCumulativeSum.
Tensor Scan(ir::Op op, const Tensor& x, int64_t axis, bool include_initial = false);
// A scan by any associative function, in a logarithmic number of elementwise steps.
using Combine = absl::FunctionRef<Tensor(const Tensor& earlier, const Tensor& later)>;
Tensor ScanByDoubling(Tensor x, int64_t axis, Combine combine);

// Casts x to `dtype`. Without a dtype, integers widen to 64 bits, as the array API's sum requires.
Tensor ForSumming(const Tensor& x, std::optional<ir::DType> dtype);
// The adjoint of BroadcastTo: sums x over the axes that broadcasting would add to `shape`.
Tensor SumTo(const Tensor& x, ir::Integers shape);

// The first position of the kMax or kMin, or of a NaN. Without an axis, in the flattened tensor.
Tensor ArgExtreme(ir::Op op, const Tensor& x, std::optional<int64_t> axis, bool keep);

}  // namespace stitchjit::capture
