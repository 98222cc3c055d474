/* Elementwise functions of one or two operands. More elementwise functions.
 *
 * Generated from schema/. Do not edit. */
#ifndef STITCHJIT_ELEMENTWISE_H_
#define STITCHJIT_ELEMENTWISE_H_

#include <stitchjit/core.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Elementwise functions of one or two operands ----
 *
 * Operands broadcast, and promote to one dtype. Each op rounds or wraps at that dtype, whatever
 * it is fused with, and none traps. */

/* The absolute value, or magnitude, of each element. */
SJ_API sj_tensor* sj_abs(sj_scope* s, const sj_tensor* x);

/* The inverse cosine of each element. */
SJ_API sj_tensor* sj_acos(sj_scope* s, const sj_tensor* x);

/* The inverse hyperbolic cosine of each element. */
SJ_API sj_tensor* sj_acosh(sj_scope* s, const sj_tensor* x);

/* The inverse sine of each element. */
SJ_API sj_tensor* sj_asin(sj_scope* s, const sj_tensor* x);

/* The inverse hyperbolic sine of each element. */
SJ_API sj_tensor* sj_asinh(sj_scope* s, const sj_tensor* x);

/* The inverse tangent of each element. */
SJ_API sj_tensor* sj_atan(sj_scope* s, const sj_tensor* x);

/* The inverse hyperbolic tangent of each element. */
SJ_API sj_tensor* sj_atanh(sj_scope* s, const sj_tensor* x);

/* The inverted bits of each element. */
SJ_API sj_tensor* sj_bitwise_invert(sj_scope* s, const sj_tensor* x);

/* The ceiling of each element. */
SJ_API sj_tensor* sj_ceil(sj_scope* s, const sj_tensor* x);

/* The complex conjugate of each element. */
SJ_API sj_tensor* sj_conj(sj_scope* s, const sj_tensor* x);

/* The cosine of each element. */
SJ_API sj_tensor* sj_cos(sj_scope* s, const sj_tensor* x);

/* The hyperbolic cosine of each element. */
SJ_API sj_tensor* sj_cosh(sj_scope* s, const sj_tensor* x);

/* The derivative of `lgamma` at each element. */
SJ_API sj_tensor* sj_digamma(sj_scope* s, const sj_tensor* x);

/* The error function of each element. */
SJ_API sj_tensor* sj_erf(sj_scope* s, const sj_tensor* x);

/* 1 - erf(x) of each element, accurate for large x. */
SJ_API sj_tensor* sj_erfc(sj_scope* s, const sj_tensor* x);

/* The inverse error function of each element. */
SJ_API sj_tensor* sj_erfinv(sj_scope* s, const sj_tensor* x);

/* The exponential of each element. */
SJ_API sj_tensor* sj_exp(sj_scope* s, const sj_tensor* x);

/* exp(x) - 1 of each element, accurate near zero. */
SJ_API sj_tensor* sj_expm1(sj_scope* s, const sj_tensor* x);

/* The floor of each element. */
SJ_API sj_tensor* sj_floor(sj_scope* s, const sj_tensor* x);

/* The imaginary part of each element. */
SJ_API sj_tensor* sj_imag(sj_scope* s, const sj_tensor* x);

/* Whether each element is neither infinite nor NaN. */
SJ_API sj_tensor* sj_isfinite(sj_scope* s, const sj_tensor* x);

/* Whether each element is infinite. */
SJ_API sj_tensor* sj_isinf(sj_scope* s, const sj_tensor* x);

/* Whether each element is NaN. */
SJ_API sj_tensor* sj_isnan(sj_scope* s, const sj_tensor* x);

/* log(abs(gamma(x))) of each element. */
SJ_API sj_tensor* sj_lgamma(sj_scope* s, const sj_tensor* x);

/* The natural logarithm of each element. */
SJ_API sj_tensor* sj_log(sj_scope* s, const sj_tensor* x);

/* The base-10 logarithm of each element. */
SJ_API sj_tensor* sj_log10(sj_scope* s, const sj_tensor* x);

/* log(1 + x) of each element, accurate near zero. */
SJ_API sj_tensor* sj_log1p(sj_scope* s, const sj_tensor* x);

/* The base-2 logarithm of each element. */
SJ_API sj_tensor* sj_log2(sj_scope* s, const sj_tensor* x);

/* Whether each element is zero. */
SJ_API sj_tensor* sj_logical_not(sj_scope* s, const sj_tensor* x);

/* The negative of each element. */
SJ_API sj_tensor* sj_negative(sj_scope* s, const sj_tensor* x);

/* The same values. */
SJ_API sj_tensor* sj_positive(sj_scope* s, const sj_tensor* x);

/* The real part of each element. */
SJ_API sj_tensor* sj_real(sj_scope* s, const sj_tensor* x);

/* The reciprocal of each element. */
SJ_API sj_tensor* sj_reciprocal(sj_scope* s, const sj_tensor* x);

/* 1 / sqrt(x) of each element. */
SJ_API sj_tensor* sj_rsqrt(sj_scope* s, const sj_tensor* x);

/* x / abs(x) for each element, and 0 at 0. */
SJ_API sj_tensor* sj_sign(sj_scope* s, const sj_tensor* x);

/* Whether each element's sign bit is set. */
SJ_API sj_tensor* sj_signbit(sj_scope* s, const sj_tensor* x);

/* The sine of each element. */
SJ_API sj_tensor* sj_sin(sj_scope* s, const sj_tensor* x);

/* The hyperbolic sine of each element. */
SJ_API sj_tensor* sj_sinh(sj_scope* s, const sj_tensor* x);

/* The principal square root of each element. */
SJ_API sj_tensor* sj_sqrt(sj_scope* s, const sj_tensor* x);

/* The square of each element. */
SJ_API sj_tensor* sj_square(sj_scope* s, const sj_tensor* x);

/* The tangent of each element. */
SJ_API sj_tensor* sj_tan(sj_scope* s, const sj_tensor* x);

/* The hyperbolic tangent of each element. */
SJ_API sj_tensor* sj_tanh(sj_scope* s, const sj_tensor* x);

/* The whole part of each element. */
SJ_API sj_tensor* sj_trunc(sj_scope* s, const sj_tensor* x);

/* The sum of each pair. */
SJ_API sj_tensor* sj_add(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The angle of the point (x, y), given y and then x. */
SJ_API sj_tensor* sj_atan2(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The bits that are set in both. */
SJ_API sj_tensor* sj_bitwise_and(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The first, shifted left by the second. */
SJ_API sj_tensor* sj_bitwise_left_shift(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The bits that are set in either. */
SJ_API sj_tensor* sj_bitwise_or(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The first, shifted right by the second. It keeps its sign. */
SJ_API sj_tensor* sj_bitwise_right_shift(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The bits that are set in just one. */
SJ_API sj_tensor* sj_bitwise_xor(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The magnitude of the first, with the sign of the second. */
SJ_API sj_tensor* sj_copysign(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The quotient of each pair, which is a float for integers too. */
SJ_API sj_tensor* sj_divide(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether each pair is equal. */
SJ_API sj_tensor* sj_equal(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The quotient of each pair, rounded down. */
SJ_API sj_tensor* sj_floor_divide(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether the first is greater than the second. */
SJ_API sj_tensor* sj_greater(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether the first is at least the second. */
SJ_API sj_tensor* sj_greater_equal(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* sqrt(a * a + b * b), without intermediate overflow. */
SJ_API sj_tensor* sj_hypot(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether the first is less than the second. */
SJ_API sj_tensor* sj_less(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether the first is at most the second. */
SJ_API sj_tensor* sj_less_equal(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* log(exp(a) + exp(b)), without intermediate overflow. */
SJ_API sj_tensor* sj_logaddexp(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether both are nonzero. */
SJ_API sj_tensor* sj_logical_and(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether either is nonzero. */
SJ_API sj_tensor* sj_logical_or(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether just one is nonzero. */
SJ_API sj_tensor* sj_logical_xor(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The greater of each pair, or NaN if either is. */
SJ_API sj_tensor* sj_maximum(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The lesser of each pair, or NaN if either is. */
SJ_API sj_tensor* sj_minimum(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The product of each pair. */
SJ_API sj_tensor* sj_multiply(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The float next to the first, towards the second. */
SJ_API sj_tensor* sj_nextafter(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* Whether each pair differs. */
SJ_API sj_tensor* sj_not_equal(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The first to the power of the second. */
SJ_API sj_tensor* sj_pow(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The remainder of floor division, with the sign of the second. */
SJ_API sj_tensor* sj_remainder(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The first less the second. */
SJ_API sj_tensor* sj_subtract(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* ---- More elementwise functions ----
 *
 * These are composed from the others, and broadcast and promote as they do. */

/* The real cube root of each element. */
SJ_API sj_tensor* sj_cbrt(sj_scope* s, const sj_tensor* x);

/* Each angle in degrees, as radians. */
SJ_API sj_tensor* sj_deg2rad(sj_scope* s, const sj_tensor* x);

/* 2 to the power of each element. */
SJ_API sj_tensor* sj_exp2(sj_scope* s, const sj_tensor* x);

/* The absolute value of each real element, as a float. */
SJ_API sj_tensor* sj_fabs(sj_scope* s, const sj_tensor* x);

/* Each angle in radians, as degrees. */
SJ_API sj_tensor* sj_rad2deg(sj_scope* s, const sj_tensor* x);

/* The nearest whole number, as a float. Halves go to the even one. */
SJ_API sj_tensor* sj_rint(sj_scope* s, const sj_tensor* x);

/* The step from each element to the next float away from zero. */
SJ_API sj_tensor* sj_spacing(sj_scope* s, const sj_tensor* x);

/* The first to the power of the second, in double precision. */
SJ_API sj_tensor* sj_float_power(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The greater of each pair, ignoring a NaN. */
SJ_API sj_tensor* sj_fmax(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The lesser of each pair, ignoring a NaN. */
SJ_API sj_tensor* sj_fmin(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The remainder of truncating division, with the sign of the first. */
SJ_API sj_tensor* sj_fmod(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* 0 where the first is negative, 1 where it is positive, and the second at 0. */
SJ_API sj_tensor* sj_heaviside(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* The first, times 2 to the power of the second, which is an integer. */
SJ_API sj_tensor* sj_ldexp(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

/* log2(2^a + 2^b), without intermediate overflow. */
SJ_API sj_tensor* sj_logaddexp2(sj_scope* s, const sj_tensor* a, const sj_tensor* b);

#ifdef __cplusplus
}
#endif

#endif /* STITCHJIT_ELEMENTWISE_H_ */
