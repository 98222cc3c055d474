// The rest of the C library's elementwise functions, composed from the primitives.
#include "capture/ops/public/math.h"

#include <limits>
#include <numbers>

#include "capture/ops/elementwise.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The float dtype that a real tensor computes in.
DType RealFloatFor(const Tensor& x) {
  if (IsComplex(x.dtype())) Fail(ErrorCode::kType, "needs real numbers, but got ", x.Describe());
  return FloatFor(x.dtype());
}

Tensor Scaled(const Tensor& x, double factor) {
  const DType dtype = RealFloatFor(x);
  return Cast(Widened(x) * factor, dtype);
}

Tensor Clamped(const Tensor& x, int64_t least, int64_t most) {
  return Minimum(Maximum(x, least), most);
}

// Unlike abs and copysign, this has a gradient at 0.
Tensor NegatedIf(const Tensor& condition, const Tensor& x) { return Where(condition, -x, x); }

// kMaximum or kMinimum, in which a NaN loses.
Tensor NumericExtremum(Op op, const Tensor& a, const Tensor& b) {
  if (ResultType(a, b) < DType::kF16) return Binary(op, a, b);
  return Where((op == Op::kMaximum ? a >= b : a <= b) | IsNan(b), a, b);
}

}  // namespace

// The second step of Newton's method makes the root of a perfect cube exact.
Tensor Cbrt(const Tensor& x) {
  const DType dtype = RealFloatFor(x);
  const Tensor cube = Widened(x);
  const Tensor estimate = Binary(Op::kCopysign, Exp(Log(Abs(cube)) * (1.0 / 3)), cube);
  Tensor root = estimate;
  for (int step = 0; step < 2; ++step) root = root - (root - cube / Square(root)) * (1.0 / 3);
  return Cast(Where(IsNan(root), estimate, root), dtype);
}

Tensor ToRadians(const Tensor& x) { return Scaled(x, std::numbers::pi / 180); }
Tensor ToDegrees(const Tensor& x) { return Scaled(x, 180 / std::numbers::pi); }

Tensor Exp2(const Tensor& x) { return Apply(Op::kPow, 2, Cast(x, FloatFor(x.dtype()))); }

Tensor Fabs(const Tensor& x) { return Abs(Cast(x, RealFloatFor(x))); }

Tensor Rint(const Tensor& x) { return Unary(Op::kRound, Cast(x, FloatFor(x.dtype()))); }

Tensor Spacing(const Tensor& x) {
  const Tensor start = Cast(x.Detached(), RealFloatFor(x));
  const Tensor up = Cast(HostScalar(x.place(), kInfinity), start.dtype());
  return Binary(Op::kNextafter, start, NegatedIf(start < 0, up)) - start;
}

Tensor FloatPower(const Tensor& a, const Tensor& b) {
  const DType dtype = Promote(ResultType(a, b), DType::kF64);
  return Pow(Cast(a, dtype), b);
}

Tensor Fmax(const Tensor& a, const Tensor& b) { return NumericExtremum(Op::kMaximum, a, b); }
Tensor Fmin(const Tensor& a, const Tensor& b) { return NumericExtremum(Op::kMinimum, a, b); }

Tensor Fmod(const Tensor& a, const Tensor& b) {
  const DType common = ResultType(a, b);
  const DType dtype = common == DType::kBool ? DType::kI8 : common;
  const Tensor x = Coerce(a, dtype), y = Coerce(b, dtype);
  if (IsInteger(dtype)) {
    const Tensor floored = Binary(Op::kRemainder, x, y);
    return Where(NotEqual(floored, 0) & NotEqual(x < 0, y < 0), floored - y, floored);
  }
  const Tensor is_negative = Unary(Op::kSignbit, x);
  return NegatedIf(is_negative, Binary(Op::kRemainder, NegatedIf(is_negative, x), Abs(y)));
}

Tensor Heaviside(const Tensor& a, const Tensor& b) {
  const DType dtype = FloatFor(ResultType(a, b));
  const Tensor x = Coerce(a, dtype);
  const Tensor step = Unary(Op::kCeil, Clamped(x, 0, 1));  // Keeps a NaN, and stays on the tape.
  return Where(Equal(x, 0), Coerce(b, dtype), step);
}

// Every factor is a power of two that f64 holds. A product before the last rounds only if the
// result is 0 or infinite anyway.
Tensor Ldexp(const Tensor& a, const Tensor& b) {
  constexpr int64_t kLeast = -1074, kMost = 1023;
  const DType dtype = RealFloatFor(a);
  if (!Accepts(ir::Domain::kBits, b.dtype()))
    Fail(ErrorCode::kType, "needs integer exponents, but got ", b.Describe());
  Tensor x = Cast(a, DType::kF64);
  Tensor exponent = Cast(b, DType::kF64);
  if (dtype == DType::kF64) {
    // Two factors cannot take the least subnormal to the greatest float.
    const Tensor is_huge = exponent > 2 * kMost;
    x = Where(is_huge, x * 0x1p64, x);
    exponent = Where(is_huge, exponent - 64, exponent);
    x = x * Exp2(Clamped(exponent - Clamped(exponent, kLeast, kMost), kLeast, kMost));
  }
  return Cast(x * Exp2(Clamped(exponent, kLeast, kMost)), dtype);
}

}  // namespace stitchjit::capture
