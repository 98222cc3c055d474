#include <cmath>
#include <numbers>
#include <optional>

#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit::math {
namespace {

// exp(x) == 2^n * (1 + p), with |p| < 0.42.
struct Exponential {
  Val n, p;
  Val scale;  // 2^n, if that is a normal number.
};

Exponential Reduce(Val x, std::optional<Val> tail = std::nullopt) {
  static const Approximation rest([](Real r) { return (std::expm1(r) - r) / (r * r); },
                                  {-0.347, 0.35, 4}, {-0.36, 0.36, 11});
  const Expansion ln2 = Pieces(kLn2, x.dtype(), Precision(x.dtype()) - 11);
  const Nearest n = RoundProduct(x, std::numbers::log2e_v<Real>);
  const Val head = MulAdd(n.real, -ln2[0], x);
  const Val r = tail ? head + MulAdd(n.real, -ln2[1], *tail) : MulAdd(n.real, -ln2[1], head);
  return {n.integer, MulAdd(r * r, rest(r), r), n.pow2};
}

// Clamps x to just above the point at which exp(x) / 2 overflows.
Val BelowOverflow(Val x) { return AtMost(x, (MaxExponent(x.dtype()) + 3) * kLn2[0]); }

// Lanes that underflow are zeroed, not multiplied down to zero: masked softmax is full of them,
// and some processors take a hundred cycles over a product that underflows.
Val Exp(Val x, std::optional<Val> tail) {
  const Val vanishes = x < -(MaxExponent(x.dtype()) + Precision(x.dtype())) * kLn2[0];
  const auto [n, p, scale] = Reduce(BelowOverflow(Select(vanishes, 0, x)), tail);
  return Select(vanishes, 0, Scale(1 + p, n));
}

Val HalfExp(Val x) {
  const auto [n, p, scale] = Reduce(BelowOverflow(x));
  return Scale(1 + p, n - 1);
}

// erf(a) == 1 - 2^(a * slope(a)). As erf nears 1, an error in the slope matters less, so the fit
// is good enough well beyond its range.
Val SingleErf(Val magnitude) {
  static const Approximation slope([](Real a) { return std::log2(std::erfc(a)) / a; },
                                   {0, 2.25, 8});
  static const Approximation rest([](Real r) { return (std::exp2(r) - 1) / r; }, {-0.5, 0.501, 5});
  const Val a = AtMost(magnitude, 4);  // From here on, erf rounds to 1.
  const Val factor = slope(a);
  const Nearest n = RoundProduct(a, factor);
  const Val r = MulAdd(a, factor, -n.real);
  return MulAdd(-n.pow2, r * rest(r), 1 - n.pow2);
}

Val DoubleErf(Val magnitude) {
  static const Approximation near_zero(
      [](Real z) { return std::erf(std::sqrt(z)) / std::sqrt(z) - 1; }, {0, 1, 12});
  static const Approximation log_erfc([](Real u) { return std::log(std::erfc(1 + u)); },
                                      {0, 5, 25});
  const Val a = AtMost(magnitude, 6);
  const auto [n, p, scale] = Reduce(log_erfc(a - 1));
  return Select(a >= 1, 1 - MulAdd(scale, p, scale), MulAdd(a, near_zero(a * a), a));
}

}  // namespace

Val Exp(Val x) { return Exp(x, std::nullopt); }

Val ExpOfSum(Val x, Val tail) { return Exp(x, tail); }

Val Expm1(Val x) {
  const Real overflow = (MaxExponent(x.dtype()) + 1.25L) * kLn2[0];
  const auto [n, p, scale] = Reduce(AtLeast(AtMost(x, overflow), -50));
  const Val half = Pow2(n - 1);  // 2^n itself may overflow.
  return CopySign(Select(n == 0, p, 2 * MulAdd(half, p, half - 0.5)), x);
}

Val Sinh(Val x) {
  static const Approximation rest(
      [](Real z) { return (std::sinh(std::sqrt(z)) / std::sqrt(z) - 1) / z; }, {0, 1, 3},
      {0, 1, 6});
  const Val a = Abs(x);
  const Val z = a * a;
  const Val half = HalfExp(a);
  return CopySign(Select(a < 1, MulAdd(a * z, rest(z), a), half - 0.25 / half), x);
}

Val Cosh(Val x) {
  const Val half = HalfExp(Abs(x));
  return half + 0.25 / half;
}

// tanh(a) == t / (t + 2), with t == expm1(2a).
Val Tanh(Val x) {
  const auto [n, p, scale] = Reduce(AtMost(2 * Abs(x), 40));
  const Val t = MulAdd(scale, p, scale - 1);
  return FlipSign(t / (t + 2), x);
}

Val Erf(Val x) { return FlipSign(IsDouble(x) ? DoubleErf(Abs(x)) : SingleErf(Abs(x)), x); }

}  // namespace stitchjit::jit::math
