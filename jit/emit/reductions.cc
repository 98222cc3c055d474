#include "jit/emit/reductions.h"

#include "jit/emit/elementwise.h"

namespace stitchjit::jit {

bool IsOrderSensitive(ir::Op op, ir::DType dtype) {
  return IsFloat(dtype) && (op == ir::Op::kAdd || op == ir::Op::kMultiply);
}

ir::DType AccumulatorType(ir::Op op, ir::DType dtype) {
  return IsOrderSensitive(op, dtype) ? ir::DType::kF64 : ComputeType(dtype);
}

Val Neutral(loop::Builder& builder, ir::Op op, ir::DType dtype, int lanes) {
  return builder.Constant(Identity(op, ComputeType(dtype)), lanes);
}

void Accumulator::Add(Val value) const {
  total_.set(LowerElementwise(op_, dtype_, {get(), Convert(value, ComputeType(dtype_))}));
}

}  // namespace stitchjit::jit
