// How a tensor's elements are held in loop IR, and converted.
//
// In a register a bool is a predicate, and an f16 or bf16 is the f32 of the same value.
#pragma once

#include "ir/dtype.h"
#include "ir/scalar.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit {

using loop::Val;

// The type that loads and stores of `dtype` have.
ir::DType StorageType(ir::DType dtype);
Val Decode(ir::DType dtype, Val stored);
Val Encode(ir::DType dtype, Val value);

// Rounds a result to a half type. Other types need nothing.
Val RoundTo(ir::DType dtype, Val value);

// As ir::Scalar::CastTo.
Val Cast(Val value, ir::DType to);

// An unsigned integer of 32 or 64 bits that sorts as the value does: NaN last, the zeros equal.
Val SortKey(Val value);

}  // namespace stitchjit::jit
