// The parts of a reduction that CPU and SIMT kernels share.
#pragma once

#include <vector>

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

// Reduces the lanes of a series of vectors to one scalar, on a CPU.
//
// A float sum or product sends successive vectors to four accumulators in turn, to hide the op's
// latency. The accumulators rotate, so the loop need not be unrolled. A float maximum or minimum
// compares integer keys, which takes one instruction. Handling NaN and -0 on floats takes five.
class BlockReduction {
 public:
  BlockReduction(loop::Builder& builder, ir::Op op, ir::DType dtype, int lanes);

  void Add(Val vector, const loop::Mask& mask) const;
  Val Result() const;

 private:
  Val Apply(Val a, Val b) const;
  Val ToKey(Val x) const;

  ir::Op op_;
  bool as_integers_;
  Val neutral_;
  std::vector<loop::Variable> accumulators_;
};

}  // namespace stitchjit::jit
