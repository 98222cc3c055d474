#include "ir/op.h"

#include "ir/error.h"

namespace stitchjit::ir {

Op Combiner(Op op) {
  if (op == Op::kSum || op == Op::kCumulativeSum || op == Op::kScatterAdd) return Op::kAdd;
  if (op == Op::kProd || op == Op::kCumulativeProd) return Op::kMultiply;
  if (op == Op::kMax || op == Op::kCumulativeMax) return Op::kMaximum;
  if (op == Op::kMin || op == Op::kCumulativeMin) return Op::kMinimum;
  Unreachable("this op folds nothing");
}

Scalar Identity(Op combiner, DType dtype) {
  if (combiner == Op::kMaximum) return Scalar::Lowest(dtype);
  if (combiner == Op::kMinimum) return Scalar::Highest(dtype);
  return Scalar::FromInteger(dtype, combiner == Op::kMultiply ? 1 : 0);
}

}  // namespace stitchjit::ir
