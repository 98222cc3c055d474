#include "jit/math/support.h"

#include <cmath>
#include <numbers>

namespace stitchjit::jit::math {
namespace {

using ir::DType;

// Newton's divided differences, then their expansion into powers, both in place.
void Fit(absl::FunctionRef<Real(Real)> function, Approximation::FitRange range,
         absl::Span<Real> c) {
  const int count = range.degree + 1;
  std::vector<Real> nodes(count);
  for (int i = 0; i < count; ++i) {
    const Real angle = std::numbers::pi_v<Real> * (i + 0.5L) / count;
    nodes[i] = (range.low + range.high - (range.high - range.low) * std::cos(angle)) / 2;
    c.at(i) = function(nodes[i]);
  }
  for (int order = 1; order < count; ++order) {
    for (int i = count - 1; i >= order; --i)
      c[i] = (c[i] - c[i - 1]) / (nodes[i] - nodes[i - order]);
  }
  for (int node = count - 2; node >= 0; --node) {
    for (int i = node; i < count - 1; ++i) c[i] -= nodes[node] * c[i + 1];
  }
}

DType FloatOf(Val bits) { return ByteWidth(bits.dtype()) == 8 ? DType::kF64 : DType::kF32; }

}  // namespace

Expansion Pieces(Expansion constant, DType dtype, int lead_bits) {
  Expansion pieces;
  int bits = lead_bits;
  for (Real& piece : pieces) {
    const Real rest = constant[0] + constant[1] + constant[2];
    const int shift = rest == 0 ? 0 : bits - 1 - std::ilogb(rest);
    piece = std::ldexp(std::round(std::ldexp(rest, shift)), -shift);
    constant[0] -= piece;
    bits = Precision(dtype);
  }
  return pieces;
}

Approximation::Approximation(absl::FunctionRef<Real(Real)> function, FitRange for_f32,
                             FitRange for_f64)
    : f32_degree_(for_f32.degree), f64_degree_(for_f64.degree) {
  Fit(function, for_f32, absl::MakeSpan(f32_));
  Fit(function, for_f64, absl::MakeSpan(f64_));
}

Val Approximation::operator()(Val x) const {
  const auto& coefficients = IsDouble(x) ? f64_ : f32_;
  int power = IsDouble(x) ? f64_degree_ : f32_degree_;
  Val sum = coefficients[power];
  while (power-- > 0) sum = MulAdd(sum, x, coefficients[power]);
  return sum;
}

Val Bits(Val x) { return Bitcast(x, ir::SignedOfWidth(ByteWidth(x.dtype()))); }

Val FromBits(Val bits) { return Bitcast(bits, FloatOf(bits)); }

Val SignBit(Val x) { return Bits(x) < 0; }

Val FlipSign(Val x, Val sign) { return FromBits(Bits(x) ^ (Bits(sign) & Bits(Like(sign, -0.0)))); }

Val Pow2(Val n) { return FromBits((n + MaxExponent(FloatOf(n))) << (Precision(FloatOf(n)) - 1)); }

Val Scale(Val x, Val n) {
  const Val half = n >> 1;
  return x * Pow2(half) * Pow2(n - half);
}

// Adding a number whose ULP is 1 rounds to an integer, and leaves that integer in the low bits. The
// number includes the exponent's bias, so one shift then gives the power of two.
Nearest RoundProduct(Val x, Val factor) {
  const Val shifter = Like(x, std::ldexp(1.5, Precision(x.dtype()) - 1) + MaxExponent(x.dtype()));
  const Val shifted = MulAdd(x, factor, shifter);
  return {shifted - shifter, Bits(shifted) - Bits(shifter),
          FromBits(Bits(shifted) << (Precision(x.dtype()) - 1))};
}

}  // namespace stitchjit::jit::math
