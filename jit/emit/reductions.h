// The parts of a reduction that CPU and SIMT kernels share.
#pragma once

#include "ir/op.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit {

using loop::Val;

// Whether a reduction rounds, so that its result depends on the order of its elements.
bool IsOrderSensitive(ir::Op op, ir::DType dtype);

// The type in which partial results and scans accumulate: float64 if the reduction rounds.
ir::DType AccumulatorType(ir::Op op, ir::DType dtype);

// The neutral element of `op`, in the register type of `dtype`.
Val Neutral(loop::Builder& builder, ir::Op op, ir::DType dtype, int lanes = 1);

// The running result of a reduction with `op`. Each step converts its operand to the register type
// of `dtype`, and rounds the result to `dtype`.
class Accumulator {
 public:
  Accumulator(ir::Op op, ir::DType dtype, Val initial) : op_(op), dtype_(dtype), total_(initial) {}
  Accumulator(loop::Builder& builder, ir::Op op, ir::DType dtype, int lanes = 1)
      : Accumulator(op, dtype, Neutral(builder, op, dtype, lanes)) {}

  void Add(Val value) const;
  Val get() const { return total_.get(); }

 private:
  ir::Op op_;
  ir::DType dtype_;
  loop::Variable total_;
};

}  // namespace stitchjit::jit
