// What ONNX Runtime makes of integers that overflow or are divided by zero.
#pragma once

#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {

// Converts as C does on x86-64. A float beyond the range of int32 or int64, or NaN, gives the
// lowest value. The other integer types keep the low bits of one of those two.
Value Truncated(capture::Place& place, const Value& x, DType dtype);

// Where an integer result has wrapped around, judged by the same computation in floats.
Tensor HasWrapped(const Tensor& result, const Tensor& estimate);

// The divisor itself, or an error if it is an integer 0 and `dividend` has elements. The error is
// a late one unless the divisor is known, so this never waits.
Value CheckedDivisor(const Operation& op, const Value& dividend, const Value& divisor);

}  // namespace stitchjit::formats::onnx
