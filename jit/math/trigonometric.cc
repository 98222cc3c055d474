#include <cmath>
#include <numbers>

#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit::math {
namespace {

using ir::DType;

// a == r + quadrant * pi/2, modulo 2 pi, with |r| < 0.8.
struct Angle {
  Val r, quadrant;
};

// Payne and Hanek's reduction of one large f64: multiplies its significand by the 192 bits of
// 2/pi that can affect the product modulo 4.
Angle ReduceExactly(Val a) {
  loop::Builder& builder = a.builder();
  const int64_t two_over_pi = builder.AddList(
      {0x0000000000000000, 0xA2F9836E4E441529, 0xFC2757D1F534DDC0, 0xDB6295993C439041,
       0xFE5163ABDEBBC561, 0xB7246E3A424DD2E0, 0x06492EEA09D1921C, 0xFE1DEB1CB129A73E,
       0xE88235F52EBB4484, 0xE99C7026B45F7E41, 0x3991D639835339F4, 0x9C845F8BBDF9283B,
       0x1FF897FFDE05980F, 0xEF2F118B5A0A6D1F, 0x6D367ECF27CB09B7, 0x4F463F669E5FEA2D,
       0x7527BAC7EBE5F17B, 0x3D0739F78A5292EA, 0x6BFB5FB11F8D5D08, 0x56033046FC7B6BAB});
  const Val table = builder.Emit(loop::Opcode::kTable, {}, {}, two_over_pi);
  const Val bits = Bitcast(a, DType::kU64);
  const Val significand = (bits & ((1ULL << 52) - 1)) | (1ULL << 52);
  const Val first_bit = (bits >> 52) - (1075 - 62);
  const Val shift = first_bit & 63;
  const auto window = [&](int word) {
    const Val at = Bitcast(first_bit >> 6, DType::kI64) + word;
    return (Load({DType::kU64}, table, at) << shift) |
           (Load({DType::kU64}, table, at + 1) >> 1 >> (63 - shift));
  };
  const Val middle = window(1);
  const Val partial = significand * middle;
  const Val low = partial + MulHigh(significand, window(2));
  const Val high =
      significand * window(0) + MulHigh(significand, middle) + Convert(low < partial, DType::kU64);

  // The top two bits are the quadrant, and the rest a signed fraction of it in units of 2^-64.
  const Val fraction = Bitcast((high << 2) | (low >> 62), DType::kI64);
  const Val half_head = Convert(fraction >> 1, DType::kF64);
  const Val tail = Convert(fraction - 2 * Convert(half_head, DType::kI64), DType::kF64) +
                   Convert(low << 2, DType::kF64) * 0x1p-64;
  const Val head = 2 * half_head;
  return {Fma(head, kHalfPi[0], MulAdd(head, kHalfPi[1], tail * kHalfPi[0])) * 0x1p-64,
          (high + (1ULL << 61)) >> 62};
}

// For a >= 0.
Angle Reduce(Val a) {
  const Nearest n = RoundProduct(a, 2 * std::numbers::inv_pi_v<Real>);
  Val near = a;
  for (const Real piece : Pieces(kHalfPi, a.dtype(), Precision(a.dtype()))) {
    near = Fma(n.real, -piece, near);
  }
  const loop::Variable r(near);
  const loop::Variable quadrant(n.integer);
  ForLanesWhere((a > (IsDouble(a) ? 0x1p40 : 0x1p17)) & (a < kInfinity), [&](Val lane) {
    const Angle far = ReduceExactly(Convert(Extract(a, lane), DType::kF64));
    r.set(Insert(r.get(), lane, Convert(far.r, a.dtype())));
    quadrant.set(Insert(quadrant.get(), lane, Convert(far.quadrant, n.integer.dtype())));
  });
  return {r.get(), quadrant.get()};
}

// Returns g(z), where the odd function is f(r) == r + r^3 * g(r^2).
template <Real (*kFunction)(Real)>
Real BeyondFirstTerm(Real z) {
  return (kFunction(std::sqrt(z)) / std::sqrt(z) - 1) / z;
}

Val OddSeries(const Approximation& rest, Val r, Val z) { return MulAdd(r * z, rest(z), r); }

Val SineOf(Angle angle) {
  static const Approximation sine(BeyondFirstTerm<sinl>, {0, 0.64, 3}, {0, 0.62, 6});
  static const Approximation cosine([](Real z) { return (std::cos(std::sqrt(z)) - 1) / z; },
                                    {0, 0.64, 3}, {0, 0.62, 6});
  const auto [r, quadrant] = angle;
  const Val z = r * r;
  const Val value = Select((quadrant & 1) == 0, OddSeries(sine, r, z), MulAdd(z, cosine(z), 1));
  return FlipSign(value, FromBits(quadrant << (BitWidth(r.dtype()) - 2)));
}

// quarters * pi/2 - x
Val FromRightAngles(int quarters, Val x) {
  const Expansion half_pi = Pieces(kHalfPi, x.dtype(), Precision(x.dtype()));
  return quarters * half_pi[0] - (x - quarters * half_pi[1]);
}

// asin(a) where `small`, and otherwise acos(a) / 2, which is asin(sqrt((1 - a) / 2)).
Val FoldedAsin(Val a, Val small) {
  static const Approximation rest(BeyondFirstTerm<asinl>, {0, 0.25, 5}, {0, 0.25, 12});
  const Val z = Select(small, a * a, MulAdd(a, -0.5, 0.5));
  return OddSeries(rest, Select(small, a, Sqrt(z)), z);
}

}  // namespace

Val Sin(Val x) { return FlipSign(SineOf(Reduce(Abs(x))), x); }

Val Cos(Val x) {
  const Angle angle = Reduce(Abs(x));
  return SineOf({angle.r, angle.quadrant + 1});
}

Val Tan(Val x) {
  static const Approximation rest(BeyondFirstTerm<tanl>, {0, 0.64, 7}, {0, 0.62, 15});
  const auto [r, quadrant] = Reduce(Abs(x));
  const Val t = OddSeries(rest, r, r * r);
  return FlipSign(Select((quadrant & 1) == 0, t, -1 / t), x);
}

Val Asin(Val x) {
  const Val small = Abs(x) <= 0.5;
  const Val angle = FoldedAsin(Abs(x), small);
  return CopySign(Select(small, angle, FromRightAngles(1, 2 * angle)), x);
}

Val Acos(Val x) {
  const Val small = Abs(x) <= 0.5;
  const Val angle = FoldedAsin(Abs(x), small);
  return Select(small, FromRightAngles(1, CopySign(angle, x)),
                Select(x < 0, FromRightAngles(2, 2 * angle), 2 * angle));
}

Val Atan2(Val y, Val x) {
  static const Approximation rest(BeyondFirstTerm<atanl>, {0, 1, 8}, {0, 1, 20});
  const Val rise = Abs(y);
  const Val run = Abs(x);
  const Val steep = rise > run;
  // Two zeros have slope 0, and two infinities slope 1.
  const Val slope = Select(rise == run, Convert(rise > 0, y.dtype()),
                           Select(steep, run, rise) / Select(steep, rise, run));
  const Val flat = OddSeries(rest, slope, slope * slope);
  const Val acute = Select(steep, FromRightAngles(1, flat), flat);
  return CopySign(Select(SignBit(x), FromRightAngles(2, acute), acute), y);
}

}  // namespace stitchjit::jit::math
