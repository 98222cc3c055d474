// What each elementwise op means, one element at a time.
#pragma once

#include "absl/types/span.h"
#include "ir/op.h"
#include "ir/scalar.h"

namespace stitchjit::ir {

// Generated code must match the result bit for bit (NaN payloads aside), except where
// IsApproximate holds. There it must lie within kMathUlps of it.
Scalar ApplyScalar(Op op, DType result, absl::Span<const Scalar> operands);

bool IsApproximate(Op op, DType result);
inline constexpr double kMathUlps = 4;
// The value whose ULP measures the error of op(x). That is the result, except where a reflection
// formula subtracts larger terms.
double ErrorScale(Op op, DType dtype, double x, double result);

// The gap between neighbouring values of a float type at `value`.
double Ulp(DType dtype, double value);

}  // namespace stitchjit::ir
