// How a tensor's elements are held in loop IR, and converted.
//
// In a register a bool is a predicate, and an f16 or bf16 is the f32 of the same value.
#pragma once

#include "ir/dtype.h"
#include "ir/scalar.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit {

using loop::Val;

// An element's type in memory. Decode converts from that to the register type, and Encode back.
ir::DType StorageType(ir::DType dtype);
Val Decode(ir::DType dtype, Val stored);
Val Encode(ir::DType dtype, Val value);

// Rounds an f32 to the precision of `dtype` if that is f16 or bf16. Otherwise does nothing.
Val RoundTo(ir::DType dtype, Val value);

// Follows the rules of ir::Scalar::CastTo.
Val Cast(Val value, ir::DType to);

// An unsigned integer of 32 or 64 bits that sorts as the value does. NaN is last, and -0 equals +0.
Val SortKey(Val value);

}  // namespace stitchjit::jit
