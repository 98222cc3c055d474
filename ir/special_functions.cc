#include "ir/special_functions.h"

#include <cmath>
#include <limits>
#include <numbers>

namespace stitchjit::ir {
namespace {

using Real = long double;

constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
constexpr Real kNan = std::numeric_limits<Real>::quiet_NaN();
constexpr Real kPi = std::numbers::pi_v<Real>;
constexpr int kNewtonSteps = 8;

Real SlopeOfErf(Real y) { return 2 * std::numbers::inv_sqrtpi_v<Real> * std::exp(-y * y); }

// digamma(x) - digamma(zero), by the recurrence and then the asymptotic series. Each term has
// x - zero as a factor, so nothing cancels near the zero.
Real PositiveDigamma(Real x) {
  constexpr int kShift = 24;
  // The series is log(x) less these times 1/x, 1/x^2 and so on.
  constexpr Real kSeries[] = {0.5L, 1.0L / 12,   0, -1.0L / 120, 0, 1.0L / 252,
                              0,    -1.0L / 240, 0, 1.0L / 132,  0, -691.0L / 32760};
  const Real zero = kDigammaZero[0] + kDigammaZero[1];
  const Real distance = x - kDigammaZero[0] - kDigammaZero[1] - kDigammaZero[2];
  const Real u = 1 / (x + kShift);
  const Real v = 1 / (zero + kShift);
  Real slope = 0;
  Real difference = u * v;  // (v^k - u^k) / distance
  Real power = v;           // v^k
  for (const Real coefficient : kSeries) {
    slope += coefficient * difference;
    difference = u * difference + power * u * v;
    power *= v;
  }
  for (int n = kShift; n-- > 0;) slope += 1 / (x + n) / (zero + n);
  return std::log1p(distance * v) + distance * slope;
}

}  // namespace

Real Lgamma(Real x) {
  int sign = 0;
  return lgammal_r(x, &sign);
}

Real Digamma(Real x) {
  if (x == 0) return -1 / x;
  if (x == kInfinity) return x;
  if (x > 0) return PositiveDigamma(x);
  const Real fraction = x - std::round(x);
  return fraction == 0 ? kNan : PositiveDigamma(1 - x) - kPi / std::tan(kPi * fraction);
}

Real Erfinv(Real x) {
  const Real a = std::abs(x);
  if (a > 0.5L) return a > 1 ? kNan : std::copysign(Erfcinv(1 - a), x);
  Real y = a;
  for (int step = 0; step < kNewtonSteps; ++step) y -= (std::erf(y) - a) / SlopeOfErf(y);
  return std::copysign(y, x);
}

// Newton's method on log(erfc(y)), which is nearly a parabola.
Real Erfcinv(Real complement) {
  if (complement == 0) return kInfinity;
  Real y = std::sqrt(-std::log(complement));
  for (int step = 0; step < kNewtonSteps; ++step)
    y += std::log(std::erfc(y) / complement) * std::erfc(y) / SlopeOfErf(y);
  return y;
}

}  // namespace stitchjit::ir
