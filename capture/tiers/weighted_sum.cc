#include "capture/tiers/weighted_sum.h"

#include "capture/tiers/source.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {
namespace {

// Whether x broadcasts to `shape` along all but the axes of the range.
bool SpansOnly(const Node& x, ir::Integers shape, ir::AxisRange axes) {
  const size_t missing = shape.size() - x.shape.size();
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const int64_t size = axis < missing ? 1 : x.shape[axis - missing];
    if (size != (axis >= axes.first && axis < axes.end ? shape[axis] : 1)) return false;
  }
  return true;
}

}  // namespace

std::optional<WeightedSum> AsWeightedSum(const Node& product, const Node& sum) {
  if (product.op != ir::Op::kMultiply || sum.op != ir::Op::kSum || product.is_computed() ||
      sum.is_computed() || sum.operands[0] != &product || product.references() != 1 ||
      !sum.place->one_op_kernels->Find(
          {sum.op, product.dtype, sum.dtype, devices::one_op::kWeightedRows})) {
    return std::nullopt;
  }
  const ir::AxisRange axes = ir::As<ir::Reduce>(sum).axes;
  const ir::Integers shape = product.shape;
  if (ir::ElementCount(shape.first(axes.first)) != 1 &&
      ir::ElementCount(shape.subspan(axes.end)) != 1) {
    return std::nullopt;
  }
  for (size_t i = 0; i < 2; ++i) {
    const WeightedSum found{product.operands[i], product.operands[1 - i]};
    if (found.terms->shape == product.shape && SpansOnly(*found.weights, shape, axes)) return found;
  }
  return std::nullopt;
}

}  // namespace stitchjit::capture
