#include "capture/ops/trigamma.h"

#include <array>
#include <numbers>

#include "capture/ops/elementwise.h"

namespace stitchjit::capture {
namespace {

// The Bernoulli numbers B2, B4 and so on.
constexpr std::array kBernoulli = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};

// The recurrence raises x until the asymptotic series is accurate.
Tensor PositiveTrigamma(const Tensor& x) {
  const bool is_double = x.dtype() == DType::kF64;
  const int shift = is_double ? 10 : 4;
  int term = is_double ? 7 : 3;
  const Tensor inverse = 1 / (x + shift);
  const Tensor square = Square(inverse);
  Tensor series = square * kBernoulli[term];
  while (term-- > 0) series = square * (series + kBernoulli[term]);
  Tensor sum = inverse + inverse * (0.5 * inverse + series);
  for (int n = shift; n-- > 0;) sum = sum + Square(1 / (x + n));
  return sum;
}

}  // namespace

// trigamma(x) + trigamma(1 - x) == (pi / sin(pi x))^2
Tensor Trigamma(const Tensor& x) {
  const Tensor wide = Widened(x);
  const Tensor reflects = wide < 0;
  const Tensor positive = PositiveTrigamma(Where(reflects, 1 - wide, wide));
  const Tensor fraction = Where(reflects, wide - Unary(Op::kRound, wide), 0.5);
  const Tensor poles = Square(std::numbers::pi / Unary(Op::kSin, std::numbers::pi * fraction));
  return Cast(Where(reflects, poles - positive, positive), x.dtype());
}

}  // namespace stitchjit::capture
