// The math functions of a complex number, on f64 parts.
//
// Branch cuts, signed zeros, infinities and NaN are those of the array API standard, which follows
// Annex G of C99. The formulas that avoid cancellation are from Kahan, "Branch cuts for complex
// elementary functions" (1987).
#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// x + iy
struct Parts {
  Tensor x, y;
};

Parts operator*(const Parts& a, const Parts& b);

// Null if `op` is not a math function of one complex number.
auto ComplexFunction(ir::Op op) -> Parts (*)(const Parts&);
Parts ComplexPow(const Parts& base, const Parts& exponent);
// z / |z|, and 0 at 0.
Parts Direction(const Parts& z);

}  // namespace stitchjit::capture
