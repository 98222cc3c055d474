#include "ir/op.h"

#include "ir/error.h"

namespace stitchjit::ir {

Op Combiner(Op op) {
  if (op == Op::kSum || op == Op::kCumulativeSum || op == Op::kSegmentSum || op == Op::kScatterAdd)
    return Op::kAdd;
  if (op == Op::kProd || op == Op::kCumulativeProd || op == Op::kSegmentProd) return Op::kMultiply;
  if (op == Op::kMax || op == Op::kCumulativeMax || op == Op::kSegmentMax) return Op::kMaximum;
  if (op == Op::kMin || op == Op::kCumulativeMin || op == Op::kSegmentMin) return Op::kMinimum;
  Unreachable("this op folds nothing");
}

Scalar Identity(Op combiner, DType dtype) {
  if (combiner == Op::kMaximum) return Scalar::Lowest(dtype);
  if (combiner == Op::kMinimum) return Scalar::Highest(dtype);
  return Scalar::FromInteger(dtype, combiner == Op::kMultiply ? 1 : 0);
}

}  // namespace stitchjit::ir
