// A determinant, from the pivots whose product it is.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "devices/cpu/linalg/matrix.h"

namespace stitchjit::devices::cpu::linalg {

// The product of factor(0) to factor(n - 1), with an exponent of its own. So no partial product
// overflows or underflows.
template <typename T>
class WideProduct {
 public:
  WideProduct(int n, auto factor) {
    for (int i = 0; i < n; ++i) fraction_ = Tamed(fraction_ * Tamed(factor(i)));
  }

  T Times(T factor) const { return WideProduct(*this).Finish(factor); }

 private:
  T Tamed(T x) {
    const double size = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
    if ((0x1p-400 < size && size < 0x1p400) || !std::isnormal(size)) return x;
    exponent_ += std::ilogb(size);
    return x * std::scalbn(1.0, -std::ilogb(size));
  }

  T Finish(T factor) {
    const T product = factor == T(1) ? fraction_ : fraction_ * Tamed(factor);
    // Adding 0 takes the sign from a zero.
    const auto scaled = [&](double x) {
      return (exponent_ == 0 ? x : std::scalbln(x, exponent_)) + 0.0;
    };
    if constexpr (kIsComplex<T>) {
      return {scaled(product.real()), scaled(product.imag())};
    } else {
      return scaled(product);
    }
  }

  T fraction_ = 1;
  int64_t exponent_ = 0;
};

template <typename T>
T ProductOf(int n, auto factor) {
  return WideProduct<T>(n, factor).Times(1);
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
