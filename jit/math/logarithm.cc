#include <cmath>
#include <numbers>

#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit::math {
namespace {

using ir::DType;

// x == 2^e * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).
struct Normalized {
  Val e, f;
};

Normalized Normalize(Val x) {
  const int precision = Precision(x.dtype());
  const Val subnormal = x < std::ldexp(1.0, 1 - MaxExponent(x.dtype()));
  const Val bits = Bits(Select(subnormal, x * std::ldexp(1.0, precision), x));
  const Val e = (bits - Bits(Like(x, std::numbers::sqrt2 / 2))) >> (precision - 1);
  return {Convert(Convert(e, DType::kI32), x.dtype()) - Select(subnormal, Like(x, precision), 0),
          FromBits(bits - (e << (precision - 1))) - 1};
}

// Returns `logarithm`, except in the special cases: zero, infinity, NaN and negative x.
Val WithEdges(Val x, Val logarithm) {
  const Val edge = Select(x == 0, -kInfinity, Select(x < 0, kNan, x));
  return Select((x > 0) & (x < kInfinity), logarithm, edge);
}

// log(1 + f) - f, from log(1 + f) == 2 atanh(s) with s == f / (2 + f), and 2s == f - sf.
Val Log1pBeyondFirstTerm(Val f) {
  static const Approximation rest(
      [](Real z) { return 2 * (std::atanh(std::sqrt(z)) / std::sqrt(z) - 1) / z; }, {0, 0.0295, 2},
      {0, 0.0295, 6});
  const Val s = f / (2 + f);
  const Val z = s * s;
  return s * MulAdd(z, rest(z), -f);
}

// The logarithm to the base whose natural logarithm is `ln_base`.
Val LogToBase(Val x, Real ln_base) {
  const int precision = Precision(x.dtype());
  const Expansion per_e = Pieces({(kLn2[0] + kLn2[1]) / ln_base}, x.dtype(), precision - 11);
  const Expansion per_f = Pieces({1 / ln_base}, x.dtype(), precision);
  const auto [e, f] = Normalize(x);
  const Val small = MulAdd(Log1pBeyondFirstTerm(f), per_f[0], MulAdd(f, per_f[1], e * per_e[1]));
  return WithEdges(x, MulAdd(e, per_e[0], MulAdd(f, per_f[0], small)));
}

// log(x) + tail, where the tail is small.
Val LogPlus(Val x, Val tail) {
  const Expansion ln2 = Pieces(kLn2, x.dtype(), Precision(x.dtype()) - 11);
  const auto [e, f] = Normalize(x);
  return WithEdges(x, MulAdd(e, ln2[0], f + (Log1pBeyondFirstTerm(f) + MulAdd(e, ln2[1], tail))));
}

// An unevaluated sum with twice a double's precision.
struct DoubleDouble {
  Val high, low;
};

// For |a| >= |b|, or a == 0.
DoubleDouble operator+(DoubleDouble a, DoubleDouble b) {
  const Val sum = a.high + b.high;
  return {sum, ((a.high - sum) + b.high) + (a.low + b.low)};
}

DoubleDouble operator*(DoubleDouble a, DoubleDouble b) {
  const Val product = a.high * b.high;
  return {product, Fma(a.high, b.high, -product) + MulAdd(a.high, b.low, a.low * b.high)};
}

// In exp(y * log(x)) the argument can reach 2^10, so an f64 pow needs log(x) to 64 bits.
DoubleDouble PreciseLog(Val x) {
  const auto [e, f] = Normalize(x);
  const Val divisor = 2 + f;
  const Val quotient = f / divisor;
  const Val residue = Fma(-quotient, f - (divisor - 2), Fma(-quotient, divisor, f));
  const DoubleDouble s = {quotient, residue / divisor};
  const DoubleDouble z = s * s;
  const DoubleDouble cube = z * s;
  Val series = 2.0 / 27;  // 2 atanh(s) == 2s + 2/3 s^3 + s^5 (2/5 + 2/7 z + ...)
  for (int odd = 25; odd >= 5; odd -= 2) series = MulAdd(series, z.high, 2.0 / odd);
  const Expansion two_thirds = Pieces({2.0L / 3}, DType::kF64, 53);
  const Expansion ln2 = Pieces(kLn2, DType::kF64, 42);
  const DoubleDouble rest = cube * (DoubleDouble{Like(x, two_thirds[0]), two_thirds[1]} +
                                    DoubleDouble{z.high * series, z.low * series});
  const DoubleDouble sum =
      DoubleDouble{e * ln2[0], e * ln2[1]} + (DoubleDouble{2 * s.high, 2 * s.low} + rest);
  const Val high = sum.high + sum.low;
  return {WithEdges(x, high), (sum.high - high) + sum.low};
}

Val PowOfMagnitude(Val a, Val y) {
  if (!IsDouble(a)) {
    return Convert(Exp(Convert(y, DType::kF64) * Log(Convert(a, DType::kF64))), a.dtype());
  }
  const DoubleDouble exponent = PreciseLog(a) * DoubleDouble{y, 0};
  return ExpOfSum(exponent.high, Select(Abs(exponent.high) < 1000, exponent.low, 0));
}

// Whether x * x + 1 rounds to x * x.
Val IsHuge(Val x) { return x > std::ldexp(1.0, Precision(x.dtype()) / 2 + 2); }

}  // namespace

Val Log(Val x) { return LogPlus(x, 0); }
Val Log2(Val x) { return LogToBase(x, kLn2[0] + kLn2[1]); }
Val Log10(Val x) { return LogToBase(x, std::numbers::ln10_v<Real>); }

// The tail puts back what rounding 1 + x lost.
Val Log1p(Val x) {
  const Val u = 1 + x;
  return CopySign(LogPlus(u, (x - (u - 1)) / u), x);
}

Val Asinh(Val x) {
  const Val a = Abs(x);
  const Val huge = IsHuge(a);
  const Val logarithm = Log1p(Select(huge, a - 1, a + a * a / (1 + Sqrt(MulAdd(a, a, 1)))));
  return CopySign(Select(huge, logarithm + kLn2[0], logarithm), x);
}

Val Acosh(Val x) {
  const Val t = Select(x < 1, kNan, x - 1);
  const Val huge = IsHuge(x);
  const Val logarithm = Log1p(Select(huge, t, t + Sqrt(MulAdd(t, t, 2 * t))));
  return Select(huge, logarithm + kLn2[0], logarithm);
}

Val Atanh(Val x) {
  const Val a = Abs(x);
  return CopySign(0.5 * Log1p(2 * a / (1 - a)), x);
}

Val Pow(Val x, Val y) {
  const Val a = Abs(x);
  const Val whole = Trunc(y) == y;
  const Val odd = whole & (Trunc(0.5 * y) != 0.5 * y);
  const Val is_one = (y == 0) | (x == 1) | ((a == 1) & whole);
  const Val magnitude = Select(is_one, 1, PowOfMagnitude(a, y));
  const Val undefined = (x < 0) & (a < kInfinity) & ~whole;
  return Select(undefined, kNan, Select(odd, CopySign(magnitude, x), magnitude));
}

}  // namespace stitchjit::jit::math
