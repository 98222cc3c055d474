// Special functions that the C++ library lacks, in extended precision. The reference evaluator
// rounds them, and the compiler fits its polynomials to them.
#pragma once

namespace stitchjit::ir {

// The positive zero of the digamma function, as an unevaluated sum.
inline constexpr long double kDigammaZero[] = {0x1.762d86356be3fp0, 0x1.b86a722197829p-54,
                                               0x1.e0d62a6be90c7p-109};

// As std::lgamma, without its write to a global variable.
long double Lgamma(long double x);
// The limit at either zero, and NaN at the other poles.
long double Digamma(long double x);
long double Erfinv(long double x);
// Erfinv(1 - complement), for a complement from 0 to 1/2 that may be too small to subtract.
long double Erfcinv(long double complement);

}  // namespace stitchjit::ir
