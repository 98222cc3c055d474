#include <cmath>

#include "devices/cpu/algorithms/samplers.h"
#include "ir/special_functions.h"

namespace stitchjit::devices::cpu {

// Differentiates the series or the continued fraction of the incomplete gamma function. Both take
// about sqrt(alpha) steps, so a huge alpha uses the leading terms of Temme's expansion instead.
double GammaSlope(double alpha, double x) {
  constexpr double kTolerance = 1e-15;
  if (!(x > 0) || std::isinf(x)) return x == 0 ? 0 : x / alpha;
  if (alpha > 1e5) {
    const double excess = (x + 1.0 / 3 - alpha) / alpha;
    return excess == 0 ? 1 : (1 + excess) * std::log1p(excess) / excess;
  }
  double log_slope = std::log(x) - static_cast<double>(ir::Digamma(alpha));
  if (x < alpha + 1) {
    double sum = 0, term = x / alpha;
    for (int n = 0; term > kTolerance * std::abs(sum); term *= x / (alpha + ++n)) {
      log_slope -= 1 / (alpha + n);
      sum -= term * log_slope;
    }
    return sum;
  }
  // Lentz's method, with the logarithmic derivatives of its two running quotients.
  double b = x + 1 - alpha;
  double c = INFINITY, d = 1 / b;
  double c_slope = 0, d_slope = d;
  double fraction = d;
  log_slope += d_slope;
  for (int n = 1; std::abs(c * d - 1) + std::abs(c_slope + d_slope) > 10 * kTolerance; ++n) {
    const double a = n * (alpha - n);
    b += 2;
    const double next_c = b + a / c, next_d = 1 / (b + a * d);
    c_slope = ((n - a * c_slope) / c - 1) / next_c;
    d_slope = (1 - d * (n + a * d_slope)) * next_d;
    c = next_c, d = next_d;
    fraction *= c * d;
    log_slope += c_slope + d_slope;
  }
  return x * fraction * log_slope;
}

}  // namespace stitchjit::devices::cpu
