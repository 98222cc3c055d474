#include <cmath>

#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit::math {
namespace {

using ir::DType;

// a mod b for one pair of positive, finite f64 with a > b, by long division of the significands.
Val LongFmod(Val a, Val b) {
  const auto exponent = [](Val x) { return Max(Bits(x) >> 52, 1); };
  const auto significand = [&](Val x) {
    return Bitcast(Bits(x) - ((exponent(x) - 1) << 52), DType::kU64);
  };
  constexpr int kSpareBits = 11;
  const Val divisor = significand(b);
  const Val distance = exponent(a) - exponent(b);
  const loop::Variable rest(significand(a) % divisor);
  a.builder().For(0, distance, kSpareBits, [&](Val done) {
    rest.set((rest.get() << Bitcast(Min(distance - done, kSpareBits), DType::kU64)) % divisor);
  });
  return Scale(Convert(rest.get(), DType::kF64), exponent(b) - 1075);
}

}  // namespace

// Scales by a power of two where a square would overflow or underflow.
Val Hypot(Val x, Val y) {
  const int half_range = MaxExponent(x.dtype()) / 2;
  const double far = std::ldexp(1.0, half_range - 4);
  const double shift = std::ldexp(1.0, half_range + Precision(x.dtype()) + 2);
  const Val a = Abs(x);
  const Val b = Abs(y);
  const Val scale = Select((a > far) | (b > far), 1 / shift,
                           Select((a < 1 / far) & (b < 1 / far), Like(a, shift), 1));
  const Val u = a * scale;
  const Val v = b * scale;
  return Select((a == kInfinity) | (b == kInfinity), kInfinity, Sqrt(MulAdd(u, u, v * v)) / scale);
}

// A small quotient is at most one too large, and one fma then gives the remainder exactly. Lanes
// with a large quotient use long division.
Val Fmod(Val x, Val y) {
  const Val a = Abs(x);
  const Val b = Abs(y);
  const Val quotient = Trunc(a / b);
  const Val near = Fma(-quotient, b, a);
  const loop::Variable rest(Select(a < b, a, Select(near < 0, near + b, near)));
  const Val far = quotient >= std::ldexp(1.0, Precision(x.dtype()) - 1);
  ForLanesWhere(far & (a < kInfinity) & (b > 0), [&](Val lane) {
    const Val exact =
        LongFmod(Convert(Extract(a, lane), DType::kF64), Convert(Extract(b, lane), DType::kF64));
    rest.set(Insert(rest.get(), lane, Convert(exact, a.dtype())));
  });
  return CopySign(rest.get(), x);
}

}  // namespace stitchjit::jit::math
