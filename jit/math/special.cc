// The tail and the inverse of the error function, and the logarithm of the gamma function with its
// derivative.
#include <cmath>
#include <numbers>

#include "ir/special_functions.h"
#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit::math {
namespace {

using ir::DType;

constexpr Real kPi = std::numbers::pi_v<Real>;

// `usual`, but `rare()` where `is_rare` holds. A vector with no such lane does not compute it.
Val Unless(Val is_rare, Val usual, absl::FunctionRef<Val()> rare) {
  const loop::Variable result(usual);
  is_rare.builder().If(Any(is_rare), [&] { result.set(Select(is_rare, rare(), usual)); });
  return result.get();
}

// The functions here are singular on the negative axis or at infinity. As functions of
// (x - center) / (x + center) they are singular only far away, and so need far fewer terms.
template <typename T>
T Mobius(T x, Real center) {
  return (x - center) / (x + center);
}
Real InverseMobius(Real t, Real center) { return center * (1 + t) / (1 - t); }

// Between these bounds, lgamma and digamma are their zeros times a fitted function. Below them
// they use the recurrence, and above them the asymptotic series.
constexpr Real kGammaLow = 0.75;
constexpr Real kGammaHigh = 5;
constexpr Real kGammaCenter = 2;

Approximation FitBetweenGammaBounds(Real (*function)(Real)) {
  const Real low = Mobius(kGammaLow, kGammaCenter);
  const Real high = Mobius(kGammaHigh, kGammaCenter);
  return {[&](Real t) { return function(InverseMobius(t, kGammaCenter)); },
          {low, high, 11},
          {low, high, 25}};
}

// Fits a function of x to polynomials in 1 / x^2, above the bounds.
Approximation FitAboveGammaBounds(Real (*function)(Real)) {
  const Real high = 1 / (kGammaHigh * kGammaHigh);
  return {[&](Real z) { return function(1 / std::sqrt(z)); }, {0, high, 2}, {0, high, 7}};
}

// The argument of the fitted function for a >= 0: a, or a + 1 below the bounds.
struct Shifted {
  explicit Shifted(Val a) : a(a), is_low(a < kGammaLow), shift(Select(is_low, Like(a, 1), 0)) {}
  // Rounds once, however near the result is to zero.
  Val Minus(Real number) const { return a + (shift - number); }
  Val Mapped() const { return Minus(kGammaCenter) / Minus(-kGammaCenter); }

  Val a, is_low, shift;
};

Val ShiftedLgamma(const Shifted& x, Val log_a) {
  static const Approximation middle =
      FitBetweenGammaBounds([](Real a) { return ir::Lgamma(a) / ((a - 1) * (a - 2)); });
  static const Approximation beyond_stirling = FitAboveGammaBounds([](Real a) {
    return a * (ir::Lgamma(a) - (a - 0.5L) * std::log(a) + a - std::log(2 * kPi) / 2);
  });
  const Val inverse = 1 / x.a;
  const Val rest = MulAdd(inverse, beyond_stirling(inverse * inverse), (std::log(2 * kPi) - 1) / 2);
  return Select(x.a > kGammaHigh, MulAdd(x.a - 0.5, log_a - 1, rest),
                x.Minus(1) * x.Minus(2) * middle(x.Mapped()));
}

Val ShiftedDigamma(const Shifted& x) {
  static const Approximation middle = FitBetweenGammaBounds(
      [](Real a) { return ir::Digamma(a) / (a - ir::kDigammaZero[0] - ir::kDigammaZero[1]); });
  static const Approximation beyond_log =
      FitAboveGammaBounds([](Real a) { return a * (a * (ir::Digamma(a) - std::log(a)) + 0.5L); });
  const Expansion zero =
      Pieces(std::to_array(ir::kDigammaZero), x.a.dtype(), Precision(x.a.dtype()));
  const Val inverse = 1 / x.a;
  const Val rest = MulAdd(inverse, beyond_log(inverse * inverse), -0.5);
  return Select(x.a > kGammaHigh, MulAdd(inverse, rest, Log(x.a)),
                (x.Minus(zero[0]) - zero[1]) * middle(x.Mapped()));
}

// x less the nearest integer. It is NaN for an infinity.
Val Fraction(Val x) { return x - Apply(loop::Opcode::kRound, {x}); }

// The reflection formulas subtract, so they are computed in f64 whatever the dtype.

// lgamma(-a) == -log|sin(pi a) / pi| - lgamma(a + 1)
Val ReflectedLgamma(Val a) {
  static const Approximation sinc(
      [](Real z) { return (std::sin(kPi * std::sqrt(z)) / (kPi * std::sqrt(z)) - 1) / z; },
      {0, 0.25, 8});
  const Shifted x(a);
  const Val r = Abs(Fraction(a));
  const Val sine = MulAdd(r * (r * r), sinc(r * r), r);
  const Val value = -Log(Select(x.is_low, sine, sine * a)) - ShiftedLgamma(x, Log(a));
  return Select(r > 0, value, kInfinity);
}

// digamma(-a) == digamma(a + 1) + pi / tan(pi a)
Val ReflectedDigamma(Val a) {
  static const Approximation rest(
      [](Real z) {
        return (kPi * std::sqrt(z) / std::tan(kPi * std::sqrt(z)) / (1 - 4 * z) - 1) / z;
      },
      {0, 0.25, 14});
  const Shifted x(a);
  const Val r = Fraction(a);
  const Val zeros = Fma(-4 * r, r, 1);
  const Val cotangent = MulAdd(zeros * (r * r), rest(r * r), zeros) / r;
  return Select(r == 0, kNan, cotangent + (ShiftedDigamma(x) + Select(x.is_low, 0, 1 / a)));
}

Val WithReflection(Val x, Val for_positive, Val (*reflected)(Val)) {
  return Unless(x < 0, for_positive,
                [&] { return Convert(reflected(Convert(-x, DType::kF64)), x.dtype()); });
}

// erfinv(a) / a, where w == -log(1 - a^2).
Real ErfinvRatio(Real w) {
  const Real a = std::sqrt(-std::expm1(-w));
  return (a < 0.5L ? ir::Erfinv(a) : ir::Erfcinv(std::exp(-w) / (1 + a))) / a;
}

}  // namespace

// (1 + 2a) exp(a^2) erfc(a) stays between 1 and 1.3, as Shepherd and Laframboise observed.
Val Erfc(Val x) {
  constexpr Real kCenter = 4;
  constexpr Real kVanishes32 = 10.5;
  constexpr Real kVanishes64 = 27.5;
  static const Approximation excess(
      [](Real t) {
        const Real a = InverseMobius(t, kCenter);
        return (1 + 2 * a) * std::exp(a * a) * (1 + std::fma(a, a, -a * a)) * std::erfc(a) - 1;
      },
      {-1, Mobius(kVanishes32, kCenter), 10}, {-1, Mobius(kVanishes64, kCenter), 22});
  const Val a = AtMost(Abs(x), IsDouble(x) ? kVanishes64 : kVanishes32);
  const Val square = a * a;
  const Val bell = ExpOfSum(-square, Fma(-a, a, square));
  // Rounding a + center would cost most near 0, where this form of the map does not feel it.
  const Val p = excess(MulAdd(2, a / (a + kCenter), -1));
  const Val divisor = MulAdd(2, a, 1);
  const Val inverse = 1 / divisor;
  const Val residue = Fma(-inverse, 2 * a - (divisor - 1), Fma(-inverse, divisor, 1));
  const Val tail = bell * MulAdd(inverse, p + residue, inverse);
  return Select(x < 0, 2 - tail, tail);
}

// As Giles proposed: x times a function of w == -log(1 - x^2), in two pieces.
Val Erfinv(Val x) {
  constexpr Real kHalfway = 3.125;
  constexpr Real kTailCenter = 0.28125;
  static const Approximation central([](Real u) { return ErfinvRatio(u + kHalfway); },
                                     {-kHalfway, kHalfway, 10}, {-kHalfway, kHalfway, 24});
  static const Approximation tail(
      [](Real u) { return (u + kTailCenter) * ErfinvRatio(std::pow(u + kTailCenter, -2)); },
      {-0.032, 0.12, 7}, {-0.116, 0.12, 27});
  const Val w = -Log(Fma(-x, x, 1));
  return x * Unless(w > 2 * kHalfway, central(w - kHalfway), [&] {
           const Val root = Sqrt(w);
           return Select(w == kInfinity, w, root * tail(1 / root - kTailCenter));
         });
}

Val Lgamma(Val x) {
  const Shifted shifted(Abs(x));
  const Val log = Log(shifted.a);
  // Adding 0 makes the zero at 1 positive.
  const Val value = ShiftedLgamma(shifted, log) + Select(shifted.is_low, -log, 0);
  return WithReflection(x, value, ReflectedLgamma);
}

Val Digamma(Val x) {
  const Shifted shifted(Abs(x));
  const Val value = ShiftedDigamma(shifted) - Select(shifted.is_low, 1 / x, 0);
  return WithReflection(x, value, ReflectedDigamma);
}

}  // namespace stitchjit::jit::math
