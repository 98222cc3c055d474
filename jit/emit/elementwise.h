#pragma once

#include "absl/types/span.h"
#include "ir/op.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit {

struct Division {
  loop::Val quotient, remainder;
};

// Emits an elementwise op, for scalars and vectors alike, with the meaning that ir::ApplyScalar
// gives it. No operand leads to undefined behaviour.
loop::Val LowerElementwise(ir::Op op, ir::DType result, absl::Span<const loop::Val> operands);

}  // namespace stitchjit::jit
