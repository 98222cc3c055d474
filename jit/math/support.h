// What the math functions share: polynomial fits, split constants, and the bits of floats.
#pragma once

#include <array>
#include <limits>
#include <vector>

#include "absl/functional/function_ref.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit::math {

using loop::Val;
using Real = long double;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// A constant to about 160 bits, as an unevaluated sum.
using Expansion = std::array<Real, 3>;
inline constexpr Expansion kLn2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56,
                                   0x1.7b57a079a1934p-111};
inline constexpr Expansion kHalfPi = {0x1.921fb54442d18p0, 0x1.1a62633145c07p-54,
                                      -0x1.f1976b7ed8fbcp-110};

// Splits `constant` into three terms, after Cody and Waite. The first has `lead_bits` significant
// bits, so its products with small integers are exact. The others have the precision of `dtype`.
Expansion Pieces(Expansion constant, ir::DType dtype, int lead_bits);

inline bool IsDouble(Val x) { return x.dtype() == ir::DType::kF64; }

// A polynomial that interpolates a function at the Chebyshev nodes of an interval, which is within
// a bit or two of the best of its degree. It is fitted in extended precision on first use, so the
// source states what is approximated instead of listing coefficients.
class Approximation {
 public:
  struct FitRange {
    Real low, high;
    int degree;
  };

  Approximation(absl::FunctionRef<Real(Real)> function, FitRange for_f32, FitRange for_f64);
  Approximation(absl::FunctionRef<Real(Real)> function, FitRange range)
      : Approximation(function, range, range) {}
  Val operator()(Val x) const;

 private:
  std::array<Real, 28> f32_ = {}, f64_ = {};  // Lowest power first.
  int f32_degree_, f64_degree_;
};

// A float's bits as a signed integer, and back.
Val Bits(Val x);
Val FromBits(Val bits);
Val SignBit(Val x);
// x, negated where `sign` is negative.
Val FlipSign(Val x, Val sign);
// These return x if it is NaN.
inline Val AtMost(Val x, Val bound) { return Select(bound < x, bound, x); }
inline Val AtLeast(Val x, Val bound) { return Select(x < bound, bound, x); }

// 2^n, for an integer n in the normal range of the float of its width.
Val Pow2(Val n);
// x * 2^n, for an n of up to twice that range.
Val Scale(Val x, Val n);

// The integer nearest to x * factor, which must be well inside the float's precision.
struct Nearest {
  Val real, integer;
  Val pow2;  // As Pow2(integer).
};
Nearest RoundProduct(Val x, Val factor);

// exp(x + tail), where the tail is less than one ULP of x.
Val ExpOfSum(Val x, Val tail);

}  // namespace stitchjit::jit::math
