// A determinant, from the pivots whose product it is.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "devices/cpu/linalg/matrix.h"

namespace stitchjit::devices::cpu::linalg {

// The product of factor(0) to factor(n - 1). No partial product overflows or underflows.
template <typename T>
T ProductOf(int n, auto factor) {
  int64_t exponent = 0;
  const auto tamed = [&](T x) {
    const double size = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
    if ((0x1p-400 < size && size < 0x1p400) || !std::isnormal(size)) return x;
    exponent += std::ilogb(size);
    return x * std::scalbn(1.0, -std::ilogb(size));
  };
  T product = 1;
  for (int i = 0; i < n; ++i) product = tamed(product * tamed(factor(i)));
  // Adding 0 takes the sign from a zero.
  const auto scaled = [&](double x) {
    return (exponent == 0 ? x : std::scalbln(x, exponent)) + 0.0;
  };
  if constexpr (kIsComplex<T>) {
    return {scaled(product.real()), scaled(product.imag())};
  } else {
    return scaled(product);
  }
}

// The same product, as its sign and the logarithm of its magnitude.
template <typename T>
std::pair<T, double> SignedLogarithmOf(int n, auto factor) {
  T sign = 1;
  double logarithm = 0;
  for (int i = 0; i < n; ++i) {
    const double size = std::abs(factor(i));
    if (size == 0) return {0, -std::numeric_limits<double>::infinity()};
    sign *= kIsComplex<T> ? factor(i) / size : std::real(factor(i)) < 0 ? -1.0 : 1.0;
    logarithm += std::log(size);
  }
  return {sign, logarithm};
}

}  // namespace stitchjit::devices::cpu::linalg
