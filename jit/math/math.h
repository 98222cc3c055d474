// Math functions as straight-line loop IR on f32 or f64, for every target.
//
// Each is within 4 ULP over its whole range, and follows C's rules for zeros, infinities and NaN.
#pragma once

#include "jit/loop/builder.h"

namespace stitchjit::jit::math {

using loop::Val;

Val Exp(Val x);
Val Expm1(Val x);
Val Sinh(Val x);
Val Cosh(Val x);
Val Tanh(Val x);
Val Erf(Val x);

Val Erfc(Val x);
Val Erfinv(Val x);
// Near their zeros on the negative axis, these two have an absolute error: see ir::ErrorScale.
Val Lgamma(Val x);
Val Digamma(Val x);

Val Log(Val x);
Val Log2(Val x);
Val Log10(Val x);
Val Log1p(Val x);
Val Asinh(Val x);
Val Acosh(Val x);
Val Atanh(Val x);
Val Pow(Val x, Val y);

Val Sin(Val x);
Val Cos(Val x);
Val Tan(Val x);
Val Asin(Val x);
Val Acos(Val x);
Val Atan2(Val y, Val x);

Val Hypot(Val x, Val y);
// Exact, with the sign of x.
Val Fmod(Val x, Val y);

}  // namespace stitchjit::jit::math
