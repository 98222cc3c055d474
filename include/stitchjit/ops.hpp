// The ops for C++. Include <stitchjit/stitchjit.hpp>.
//
// Generated from schema/. Do not edit.
#pragma once

#include <optional>
#include <stitchjit/arguments.hpp>
#include <string>
#include <utility>
#include <vector>

namespace sj {

// Some elements of an axis, and their positions on that axis.
struct TopElements {
  Tensor values;
  Tensor indices;
};

// The distinct values of a tensor, and where they occur.
struct UniqueElements {
  Tensor values;
  Tensor indices;
  Tensor inverse_indices;
  Tensor counts;
};

// A determinant, as `sign * exp(logabsdet)`.
struct SignedLogarithm {
  Tensor sign;
  Tensor logabsdet;
};

// A lower triangle, and the size of the first corner that is not positive definite, or 0.
struct PartialCholesky {
  Tensor triangle;
  Tensor failed_order;
};

// Both triangles in one matrix, where the lower has ones on its diagonal; and the row swaps.
struct LuFactors {
  Tensor lu;
  Tensor pivots;
};

// Orthonormal columns, and an upper triangle.
struct QrFactors {
  Tensor q;
  Tensor r;
};

// Eigenvalues, and a matrix whose columns are their eigenvectors, of length 1.
struct Eigenpairs {
  Tensor eigenvalues;
  Tensor eigenvectors;
};

// A matrix as `u * singular_values` times `vh`.
struct SvdFactors {
  Tensor u;
  Tensor singular_values;
  Tensor vh;
};

// A solution, its sum of squared errors in each column, and facts about the matrix.
struct LeastSquares {
  Tensor solution;
  Tensor residuals;
  Tensor rank;
  Tensor singular_values;
};

// The output of attention, and the log-sum-exp of each query's scores.
struct AttentionResults {
  Tensor output;
  Tensor log_sum_exp;
};

// The gradients of attention's operands.
struct AttentionGradients {
  Tensor query_gradient;
  Tensor key_gradient;
  Tensor value_gradient;
};

// Scaled gradients, and the joint norm that they had before.
struct Clipped {
  std::vector<Tensor> clipped;
  Tensor norm;
};

// ---- Creation ----
//
// A tensor that is made from numbers alone takes no memory until a sync stores it.

// A tensor of zeros.
inline Tensor zeros(const Context& context, Integers shape, sj_dtype dtype = SJ_FLOAT32,
                    sj_device* device = nullptr) {
  return context.call(sj_zeros, device, dtype, shape.data(), std::ssize(shape));
}

// A tensor of ones.
inline Tensor ones(const Context& context, Integers shape, sj_dtype dtype = SJ_FLOAT32,
                   sj_device* device = nullptr) {
  return context.call(sj_ones, device, dtype, shape.data(), std::ssize(shape));
}

// A tensor with one value throughout: a number, or a tensor with no axes.
inline Tensor full(const Context& context, Integers shape, Operand value,
                   sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_full, device, dtype, shape.data(), std::ssize(shape), value.take(context));
}

// Zeros, with the shape, dtype and device of `x`.
inline Tensor zeros_like(Tensor x) {
  return detail::apply(sj_zeros_like, std::move(x));
}

// Ones, with the shape, dtype and device of `x`.
inline Tensor ones_like(Tensor x) {
  return detail::apply(sj_ones_like, std::move(x));
}

// The integers from `start` up to, but without, `stop`.
inline Tensor arange(const Context& context, int64_t start, int64_t stop, int64_t step = 1,
                     sj_dtype dtype = SJ_INT64, sj_device* device = nullptr) {
  return context.call(sj_arange, device, dtype, start, stop, step);
}

// The real numbers from `start` up to, but without, `stop`.
inline Tensor arange_real(const Context& context, double start, double stop, double step = 1.0,
                          sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_arange_real, device, dtype, start, stop, step);
}

// Evenly spaced numbers. With `endpoint`, the last is `stop`.
inline Tensor linspace(const Context& context, double start, double stop, int64_t count,
                       bool endpoint = true, sj_dtype dtype = SJ_FLOAT32,
                       sj_device* device = nullptr) {
  return context.call(sj_linspace, device, dtype, start, stop, count, endpoint);
}

// Ones on diagonal `k`, and zeros elsewhere. Diagonal 0 is the main one, and 1 is above it.
inline Tensor eye(const Context& context, int64_t rows, int64_t columns, int64_t k = 0,
                  sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_eye, device, dtype, rows, columns, k);
}

// Each matrix, with zeros above diagonal `k`.
inline Tensor tril(Tensor x, int64_t k = 0) {
  return detail::apply(sj_tril, std::move(x), k);
}

// Each matrix, with zeros below diagonal `k`.
inline Tensor triu(Tensor x, int64_t k = 0) {
  return detail::apply(sj_triu, std::move(x), k);
}

// ---- Copies and scalars ----
//
// A scalar adopts the device and the dtype of the tensor that it meets in an op, unless the scalar
// is of a higher kind (bool, integer, float, complex).

// Another tensor with the same value and tape, which does not follow assignments to `x`.
//
// Only borrowed memory is copied.
inline Tensor copy(Tensor x) {
  return detail::apply(sj_copy, std::move(x));
}

// The same value, in row-major memory that no other tensor shares.
inline Tensor dense_copy(Tensor x) {
  return detail::apply(sj_dense_copy, std::move(x));
}

// The same value on a device. The transfer runs at a sync, and passes gradients back.
inline Tensor to_device(Tensor x, sj_device* device) {
  return detail::apply(sj_to_device, std::move(x), device);
}

// A bool as an operand.
inline Tensor scalar_bool(const Context& context, bool value) {
  return context.call(sj_scalar_bool, value);
}

// A signed integer as an operand.
inline Tensor scalar_i64(const Context& context, int64_t value) {
  return context.call(sj_scalar_i64, value);
}

// An unsigned integer as an operand.
inline Tensor scalar_u64(const Context& context, uint64_t value) {
  return context.call(sj_scalar_u64, value);
}

// A real number as an operand.
inline Tensor scalar_f64(const Context& context, double value) {
  return context.call(sj_scalar_f64, value);
}

// A complex number as an operand.
inline Tensor scalar_c128(const Context& context, double real, double imag) {
  return context.call(sj_scalar_c128, real, imag);
}

// ---- Elementwise functions of one or two operands ----
//
// Operands broadcast, and promote to one dtype. Each op rounds or wraps at that dtype, whatever it
// is fused with, and none traps.

// The absolute value, or magnitude, of each element.
inline Tensor abs(Tensor x) {
  return detail::apply(sj_abs, std::move(x));
}

// The inverse cosine of each element.
inline Tensor acos(Tensor x) {
  return detail::apply(sj_acos, std::move(x));
}

// The inverse hyperbolic cosine of each element.
inline Tensor acosh(Tensor x) {
  return detail::apply(sj_acosh, std::move(x));
}

// The inverse sine of each element.
inline Tensor asin(Tensor x) {
  return detail::apply(sj_asin, std::move(x));
}

// The inverse hyperbolic sine of each element.
inline Tensor asinh(Tensor x) {
  return detail::apply(sj_asinh, std::move(x));
}

// The inverse tangent of each element.
inline Tensor atan(Tensor x) {
  return detail::apply(sj_atan, std::move(x));
}

// The inverse hyperbolic tangent of each element.
inline Tensor atanh(Tensor x) {
  return detail::apply(sj_atanh, std::move(x));
}

// The inverted bits of each element.
inline Tensor bitwise_invert(Tensor x) {
  return detail::apply(sj_bitwise_invert, std::move(x));
}

// The ceiling of each element.
inline Tensor ceil(Tensor x) {
  return detail::apply(sj_ceil, std::move(x));
}

// The complex conjugate of each element.
inline Tensor conj(Tensor x) {
  return detail::apply(sj_conj, std::move(x));
}

// The cosine of each element.
inline Tensor cos(Tensor x) {
  return detail::apply(sj_cos, std::move(x));
}

// The hyperbolic cosine of each element.
inline Tensor cosh(Tensor x) {
  return detail::apply(sj_cosh, std::move(x));
}

// The derivative of `lgamma` at each element.
inline Tensor digamma(Tensor x) {
  return detail::apply(sj_digamma, std::move(x));
}

// The error function of each element.
inline Tensor erf(Tensor x) {
  return detail::apply(sj_erf, std::move(x));
}

// 1 - erf(x) of each element, accurate for large x.
inline Tensor erfc(Tensor x) {
  return detail::apply(sj_erfc, std::move(x));
}

// The inverse error function of each element.
inline Tensor erfinv(Tensor x) {
  return detail::apply(sj_erfinv, std::move(x));
}

// The exponential of each element.
inline Tensor exp(Tensor x) {
  return detail::apply(sj_exp, std::move(x));
}

// exp(x) - 1 of each element, accurate near zero.
inline Tensor expm1(Tensor x) {
  return detail::apply(sj_expm1, std::move(x));
}

// The floor of each element.
inline Tensor floor(Tensor x) {
  return detail::apply(sj_floor, std::move(x));
}

// The imaginary part of each element.
inline Tensor imag(Tensor x) {
  return detail::apply(sj_imag, std::move(x));
}

// Whether each element is neither infinite nor NaN.
inline Tensor isfinite(Tensor x) {
  return detail::apply(sj_isfinite, std::move(x));
}

// Whether each element is infinite.
inline Tensor isinf(Tensor x) {
  return detail::apply(sj_isinf, std::move(x));
}

// Whether each element is NaN.
inline Tensor isnan(Tensor x) {
  return detail::apply(sj_isnan, std::move(x));
}

// log(abs(gamma(x))) of each element.
inline Tensor lgamma(Tensor x) {
  return detail::apply(sj_lgamma, std::move(x));
}

// The natural logarithm of each element.
inline Tensor log(Tensor x) {
  return detail::apply(sj_log, std::move(x));
}

// The base-10 logarithm of each element.
inline Tensor log10(Tensor x) {
  return detail::apply(sj_log10, std::move(x));
}

// log(1 + x) of each element, accurate near zero.
inline Tensor log1p(Tensor x) {
  return detail::apply(sj_log1p, std::move(x));
}

// The base-2 logarithm of each element.
inline Tensor log2(Tensor x) {
  return detail::apply(sj_log2, std::move(x));
}

// Whether each element is zero.
inline Tensor logical_not(Tensor x) {
  return detail::apply(sj_logical_not, std::move(x));
}

// The negative of each element.
inline Tensor negative(Tensor x) {
  return detail::apply(sj_negative, std::move(x));
}

// The same values.
inline Tensor positive(Tensor x) {
  return detail::apply(sj_positive, std::move(x));
}

// The real part of each element.
inline Tensor real(Tensor x) {
  return detail::apply(sj_real, std::move(x));
}

// The reciprocal of each element.
inline Tensor reciprocal(Tensor x) {
  return detail::apply(sj_reciprocal, std::move(x));
}

// 1 / sqrt(x) of each element.
inline Tensor rsqrt(Tensor x) {
  return detail::apply(sj_rsqrt, std::move(x));
}

// x / abs(x) for each element, and 0 at 0.
inline Tensor sign(Tensor x) {
  return detail::apply(sj_sign, std::move(x));
}

// Whether each element's sign bit is set.
inline Tensor signbit(Tensor x) {
  return detail::apply(sj_signbit, std::move(x));
}

// The sine of each element.
inline Tensor sin(Tensor x) {
  return detail::apply(sj_sin, std::move(x));
}

// The hyperbolic sine of each element.
inline Tensor sinh(Tensor x) {
  return detail::apply(sj_sinh, std::move(x));
}

// The principal square root of each element.
inline Tensor sqrt(Tensor x) {
  return detail::apply(sj_sqrt, std::move(x));
}

// The square of each element.
inline Tensor square(Tensor x) {
  return detail::apply(sj_square, std::move(x));
}

// The tangent of each element.
inline Tensor tan(Tensor x) {
  return detail::apply(sj_tan, std::move(x));
}

// The hyperbolic tangent of each element.
inline Tensor tanh(Tensor x) {
  return detail::apply(sj_tanh, std::move(x));
}

// The whole part of each element.
inline Tensor trunc(Tensor x) {
  return detail::apply(sj_trunc, std::move(x));
}

// The sum of each pair.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor add(A a, B b) {
  return detail::apply_binary(sj_add, std::move(a), std::move(b));
}

// The angle of the point (x, y), given y and then x.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor atan2(A a, B b) {
  return detail::apply_binary(sj_atan2, std::move(a), std::move(b));
}

// The bits that are set in both.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor bitwise_and(A a, B b) {
  return detail::apply_binary(sj_bitwise_and, std::move(a), std::move(b));
}

// The first, shifted left by the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor bitwise_left_shift(A a, B b) {
  return detail::apply_binary(sj_bitwise_left_shift, std::move(a), std::move(b));
}

// The bits that are set in either.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor bitwise_or(A a, B b) {
  return detail::apply_binary(sj_bitwise_or, std::move(a), std::move(b));
}

// The first, shifted right by the second. It keeps its sign.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor bitwise_right_shift(A a, B b) {
  return detail::apply_binary(sj_bitwise_right_shift, std::move(a), std::move(b));
}

// The bits that are set in just one.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor bitwise_xor(A a, B b) {
  return detail::apply_binary(sj_bitwise_xor, std::move(a), std::move(b));
}

// The magnitude of the first, with the sign of the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor copysign(A a, B b) {
  return detail::apply_binary(sj_copysign, std::move(a), std::move(b));
}

// The quotient of each pair, which is a float for integers too.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor divide(A a, B b) {
  return detail::apply_binary(sj_divide, std::move(a), std::move(b));
}

// Whether each pair is equal.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor equal(A a, B b) {
  return detail::apply_binary(sj_equal, std::move(a), std::move(b));
}

// The quotient of each pair, rounded down.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor floor_divide(A a, B b) {
  return detail::apply_binary(sj_floor_divide, std::move(a), std::move(b));
}

// Whether the first is greater than the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor greater(A a, B b) {
  return detail::apply_binary(sj_greater, std::move(a), std::move(b));
}

// Whether the first is at least the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor greater_equal(A a, B b) {
  return detail::apply_binary(sj_greater_equal, std::move(a), std::move(b));
}

// sqrt(a * a + b * b), without intermediate overflow.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor hypot(A a, B b) {
  return detail::apply_binary(sj_hypot, std::move(a), std::move(b));
}

// Whether the first is less than the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor less(A a, B b) {
  return detail::apply_binary(sj_less, std::move(a), std::move(b));
}

// Whether the first is at most the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor less_equal(A a, B b) {
  return detail::apply_binary(sj_less_equal, std::move(a), std::move(b));
}

// log(exp(a) + exp(b)), without intermediate overflow.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor logaddexp(A a, B b) {
  return detail::apply_binary(sj_logaddexp, std::move(a), std::move(b));
}

// Whether both are nonzero.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor logical_and(A a, B b) {
  return detail::apply_binary(sj_logical_and, std::move(a), std::move(b));
}

// Whether either is nonzero.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor logical_or(A a, B b) {
  return detail::apply_binary(sj_logical_or, std::move(a), std::move(b));
}

// Whether just one is nonzero.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor logical_xor(A a, B b) {
  return detail::apply_binary(sj_logical_xor, std::move(a), std::move(b));
}

// The greater of each pair, or NaN if either is.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor maximum(A a, B b) {
  return detail::apply_binary(sj_maximum, std::move(a), std::move(b));
}

// The lesser of each pair, or NaN if either is.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor minimum(A a, B b) {
  return detail::apply_binary(sj_minimum, std::move(a), std::move(b));
}

// The product of each pair.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor multiply(A a, B b) {
  return detail::apply_binary(sj_multiply, std::move(a), std::move(b));
}

// The float next to the first, towards the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor nextafter(A a, B b) {
  return detail::apply_binary(sj_nextafter, std::move(a), std::move(b));
}

// Whether each pair differs.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor not_equal(A a, B b) {
  return detail::apply_binary(sj_not_equal, std::move(a), std::move(b));
}

// The first to the power of the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor pow(A a, B b) {
  return detail::apply_binary(sj_pow, std::move(a), std::move(b));
}

// The remainder of floor division, with the sign of the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor remainder(A a, B b) {
  return detail::apply_binary(sj_remainder, std::move(a), std::move(b));
}

// The first less the second.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor subtract(A a, B b) {
  return detail::apply_binary(sj_subtract, std::move(a), std::move(b));
}

// ---- More elementwise functions ----
//
// These are composed from the others, and broadcast and promote as they do.

// The real cube root of each element.
inline Tensor cbrt(Tensor x) {
  return detail::apply(sj_cbrt, std::move(x));
}

// Each angle in degrees, as radians.
inline Tensor deg2rad(Tensor x) {
  return detail::apply(sj_deg2rad, std::move(x));
}

// 2 to the power of each element.
inline Tensor exp2(Tensor x) {
  return detail::apply(sj_exp2, std::move(x));
}

// The absolute value of each real element, as a float.
inline Tensor fabs(Tensor x) {
  return detail::apply(sj_fabs, std::move(x));
}

// Each angle in radians, as degrees.
inline Tensor rad2deg(Tensor x) {
  return detail::apply(sj_rad2deg, std::move(x));
}

// The nearest whole number, as a float. Halves go to the even one.
inline Tensor rint(Tensor x) {
  return detail::apply(sj_rint, std::move(x));
}

// The step from each element to the next float away from zero.
inline Tensor spacing(Tensor x) {
  return detail::apply(sj_spacing, std::move(x));
}

// The first to the power of the second, in double precision.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor float_power(A a, B b) {
  return detail::apply_binary(sj_float_power, std::move(a), std::move(b));
}

// The greater of each pair, ignoring a NaN.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor fmax(A a, B b) {
  return detail::apply_binary(sj_fmax, std::move(a), std::move(b));
}

// The lesser of each pair, ignoring a NaN.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor fmin(A a, B b) {
  return detail::apply_binary(sj_fmin, std::move(a), std::move(b));
}

// The remainder of truncating division, with the sign of the first.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor fmod(A a, B b) {
  return detail::apply_binary(sj_fmod, std::move(a), std::move(b));
}

// 0 where the first is negative, 1 where it is positive, and the second at 0.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor heaviside(A a, B b) {
  return detail::apply_binary(sj_heaviside, std::move(a), std::move(b));
}

// The first, times 2 to the power of the second, which is an integer.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor ldexp(A a, B b) {
  return detail::apply_binary(sj_ldexp, std::move(a), std::move(b));
}

// log2(2^a + 2^b), without intermediate overflow.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor logaddexp2(A a, B b) {
  return detail::apply_binary(sj_logaddexp2, std::move(a), std::move(b));
}

// ---- Other elementwise ops ----

// Converts to a dtype.
//
// From a float to an integer it truncates and saturates, and NaN gives 0. The only real dtype that
// a complex number converts to is bool.
inline Tensor astype(Tensor x, sj_dtype dtype) {
  return detail::apply(sj_astype, std::move(x), dtype);
}

// The elements of `a` where the condition holds, and of `b` elsewhere.
inline Tensor where(Tensor condition, Operand a, Operand b) {
  const Context context = condition.context();
  return detail::apply(sj_where, std::move(condition), a.take(context), b.take(context));
}

// Limits each element to a range, either end of which may be left out.
//
// The result has the dtype of `x`, unless only a bound is a float.
inline Tensor clip(Tensor x, Operand min, Operand max = {}) {
  const Context context = x.context();
  return detail::apply(sj_clip, std::move(x), min.take(context), max.take(context));
}

// Rounds to the nearest integer, and halves to the even one.
inline Tensor round(Tensor x) {
  return detail::apply(sj_round, std::move(x));
}

// Complex numbers from their parts, which broadcast, and promote to float32 or float64.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor complex(A real, B imag) {
  return detail::apply_binary(sj_complex, std::move(real), std::move(imag));
}

// ---- Views ----
//
// These rearrange elements, and copy nothing.

// Repeats the elements to fill a shape.
inline Tensor broadcast_to(Tensor x, Integers shape) {
  return detail::apply(sj_broadcast_to, std::move(x), shape.data(), std::ssize(shape));
}

// The same elements in another shape. One size may be -1, and is then inferred.
//
// The result is a view, unless the shape merges unevenly spaced axes.
inline Tensor reshape(Tensor x, Integers shape) {
  return detail::apply(sj_reshape, std::move(x), shape.data(), std::ssize(shape));
}

// Puts the axes in another order: axis i of the result is axis `axes[i]` of `x`.
inline Tensor permute_dims(Tensor x, Integers axes) {
  return detail::apply(sj_permute_dims, std::move(x), axes.data(), std::ssize(axes));
}

// Moves each axis of `source` to its place in `destination`. The others keep their order.
inline Tensor moveaxis(Tensor x, Integers source, Integers destination) {
  return detail::apply(
      sj_moveaxis, std::move(x), source.data(), destination.data(),
      detail::common_count("moveaxis", {{"source", source}, {"destination", destination}}));
}

// Swaps the last two axes.
inline Tensor matrix_transpose(Tensor x) {
  return detail::apply(sj_matrix_transpose, std::move(x));
}

// Inserts an axis of size 1.
inline Tensor expand_dims(Tensor x, int64_t axis) {
  return detail::apply(sj_expand_dims, std::move(x), axis);
}

// Removes some axes, each of which has size 1.
inline Tensor squeeze(Tensor x, Axes axes) {
  return detail::apply(sj_squeeze, std::move(x), axes.data(), axes.count());
}

// Reverses the elements along some axes, or along all.
inline Tensor flip(Tensor x, Axes axes = Axes::all()) {
  return detail::apply(sj_flip, std::move(x), axes.data(), axes.count());
}

// Each run of `size` neighbours along an axis, on a new last axis. The view is read-only.
inline Tensor sliding_windows(Tensor x, int64_t size, int64_t axis = -1) {
  return detail::apply(sj_sliding_windows, std::move(x), size, axis);
}

// ---- Joining, padding and repeating ----

// Joins tensors along an axis that they have.
inline Tensor concat(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  const Context context = detail::context_of(tensors);
  return context.call(sj_concat, detail::handles(tensors).data(), std::ssize(tensors), axis);
}

// Joins tensors along a new axis.
inline Tensor stack(const std::vector<Tensor>& tensors, int64_t axis = 0) {
  const Context context = detail::context_of(tensors);
  return context.call(sj_stack, detail::handles(tensors).data(), std::ssize(tensors), axis);
}

// Adds `before[i]` and `after[i]` elements around each axis i.
//
// The constant mode fills with the scalar `value`, or with 0 if that is left out.
inline Tensor pad(Tensor x, Integers before, Integers after, int32_t mode = SJ_PAD_CONSTANT,
                  Operand value = {}) {
  const Context context = x.context();
  return detail::apply(sj_pad, std::move(x), before.data(), after.data(),
                       detail::common_count("pad", {{"before", before}, {"after", after}}), mode,
                       value.take(context));
}

// Repeats the whole tensor along each axis.
inline Tensor tile(Tensor x, Integers repetitions) {
  return detail::apply(sj_tile, std::move(x), repetitions.data(), std::ssize(repetitions));
}

// Rotates the elements along an axis. Without `axis`, it rotates them in row-major order.
inline Tensor roll(Tensor x, int64_t shift, int64_t axis = SJ_FLATTENED) {
  return detail::apply(sj_roll, std::move(x), shift, axis);
}

// Repeats each element along an axis, or of the flattened tensor.
//
// Unless `repeats` is a scalar, the op waits for its values.
inline Tensor repeat(Tensor x, Operand repeats, int64_t axis = SJ_FLATTENED) {
  const Context context = x.context();
  return detail::apply(sj_repeat, std::move(x), repeats.take(context), axis);
}

// The differences between neighbours, taken `order` times.
inline Tensor diff(Tensor x, int64_t order = 1, int64_t axis = -1) {
  return detail::apply(sj_diff, std::move(x), order, axis);
}

// ---- Picking and replacing ----
//
// An op that replaces elements returns a new tensor: to change `x`, assign the result to it. The
// new values broadcast, and are cast to the dtype of `x`. A negative index counts from the end. An
// index that is out of range makes the result fail when it is computed.

// A view of start:stop:step, as in Python, on each of some axes.
//
// Bounds are clamped, so the greatest and least integers stand for the two ends. By default the
// axes are the first ones, and the steps are 1.
inline Tensor slice(Tensor x, Integers starts, Integers stops, Integers steps = {},
                    Integers axes = {}) {
  return detail::apply(
      sj_slice, std::move(x), detail::data_or_null(axes), starts.data(), stops.data(),
      detail::data_or_null(steps),
      detail::common_count("slice", {{"axes", axes, true}, {"starts", starts}, {"stops", stops}, {"steps", steps, true}}));
}

// Replaces the part that `slice` would take.
inline Tensor slice_update(Tensor x, Integers starts, Integers stops, Operand values,
                           Integers steps = {}, Integers axes = {}) {
  const Context context = x.context();
  return detail::apply(
      sj_slice_update, std::move(x), detail::data_or_null(axes), starts.data(), stops.data(),
      detail::data_or_null(steps),
      detail::common_count("slice_update", {{"axes", axes, true}, {"starts", starts}, {"stops", stops}, {"steps", steps, true}}),
      values.take(context));
}

// Picks along an axis. The indices may have any shape, which takes the place of that axis.
inline Tensor take(Tensor x, Tensor indices, int64_t axis) {
  return detail::apply(sj_take, std::move(x), std::move(indices), axis);
}

// Picks along an axis. The indices have the rank of `x`, and broadcast on its other axes.
inline Tensor take_along_axis(Tensor x, Tensor indices, int64_t axis = -1) {
  return detail::apply(sj_take_along_axis, std::move(x), std::move(indices), axis);
}

// Replaces the elements that `take` would pick. The last of equal indices wins.
inline Tensor put(Tensor x, Tensor indices, Operand values, int64_t axis) {
  const Context context = x.context();
  return detail::apply(sj_put, std::move(x), std::move(indices), values.take(context), axis);
}

// Replaces the elements that `take_along_axis` would pick. The last of equal indices wins.
inline Tensor put_along_axis(Tensor x, Tensor indices, Operand values, int64_t axis = -1) {
  const Context context = x.context();
  return detail::apply(sj_put_along_axis, std::move(x), std::move(indices), values.take(context),
                       axis);
}

// Adds the values, in order, to the elements that `take` would pick.
inline Tensor add_at(Tensor x, Tensor indices, Operand values, int64_t axis) {
  const Context context = x.context();
  return detail::apply(sj_add_at, std::move(x), std::move(indices), values.take(context), axis);
}

// Adds the values, in order, to the elements that `take_along_axis` would pick.
inline Tensor add_along_axis(Tensor x, Tensor indices, Operand values, int64_t axis = -1) {
  const Context context = x.context();
  return detail::apply(sj_add_along_axis, std::move(x), std::move(indices), values.take(context),
                       axis);
}

// NumPy's `x[a, b, ...]`. It waits for any tensor of bools among the subscripts.
inline Tensor index(Tensor x, const std::vector<sj_subscript>& subscripts) {
  return detail::apply(sj_index, std::move(x), subscripts.data(), std::ssize(subscripts));
}

// Replaces the elements that `index` would pick.
//
// It waits for all tensors among the subscripts, so that a bad index is refused at once, unless one
// value is assigned through one mask.
inline Tensor index_update(Tensor x, const std::vector<sj_subscript>& subscripts, Operand values) {
  const Context context = x.context();
  return detail::apply(sj_index_update, std::move(x), subscripts.data(), std::ssize(subscripts),
                       values.take(context));
}

// ---- Sorting, searching and sets ----
//
// Sorts are stable. NaN is the greatest value, the two zeros are equal, and complex numbers are
// ordered by their real parts first.

// Sorts along an axis. The sort is stable, and NaN counts as the greatest value.
inline Tensor sort(Tensor x, int64_t axis = -1, bool descending = false) {
  return detail::apply(sj_sort, std::move(x), axis, descending);
}

// The positions that would sort an axis.
inline Tensor argsort(Tensor x, int64_t axis = -1, bool descending = false) {
  return detail::apply(sj_argsort, std::move(x), axis, descending);
}

// Puts the element that sorts to position `kth` there, with none greater before it.
//
// None after it is less. The real numbers that are less keep their order, as do the greater.
inline Tensor partition(Tensor x, int64_t kth, int64_t axis = -1) {
  return detail::apply(sj_partition, std::move(x), kth, axis);
}

// The positions that would `partition` an axis.
inline Tensor argpartition(Tensor x, int64_t kth, int64_t axis = -1) {
  return detail::apply(sj_argpartition, std::move(x), kth, axis);
}

// The `k` largest or smallest elements along an axis, in order.
inline TopElements topk(Tensor x, int64_t k, int64_t axis = -1, bool largest = true) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_topk, std::move(x), k, axis,
                                                  largest, places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// As `take` of the sorted axis at `ranks`, but quicker than a full sort.
inline Tensor order_statistics(Tensor x, Tensor ranks, int64_t axis = -1) {
  return detail::apply(sj_order_statistics, std::move(x), std::move(ranks), axis);
}

// Where each value would go in a sorted vector: before its equals, or after them if `right`.
inline Tensor searchsorted(Tensor sorted, Operand values, bool right = false) {
  const Context context = sorted.context();
  return detail::apply(sj_searchsorted, std::move(sorted), values.take(context), right);
}

// Whether each element is among the candidates.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor isin(A x, B candidates) {
  return detail::apply_binary(sj_isin, std::move(x), std::move(candidates));
}

// For each axis, the positions of the elements that are not zero. It waits for `x`.
inline std::vector<Tensor> nonzero(Tensor x) {
  const Context context = x.context();
  const int64_t rank = std::ssize(x.shape());
  std::vector<sj_tensor*> places(rank);
  return detail::collect(context, places, sj_nonzero, std::move(x), places.data(), rank);
}

// The distinct values in order, where no NaN equals another. It waits for `x`.
inline Tensor unique_values(Tensor x) {
  return detail::apply(sj_unique_values, std::move(x));
}

// The distinct values in order, where no NaN equals another. It waits for `x`.
//
// `indices` has the first position of each value in the flattened tensor, `inverse_indices` says
// which value each element is, and `counts` says how often each value occurs.
inline UniqueElements unique(Tensor x) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(4);
  const std::vector<Tensor> all = detail::collect(context, places, sj_unique, std::move(x),
                                                  places.data(), places.data() + 1,
                                                  places.data() + 2, places.data() + 3);
  return {all[all.size() - 4], all[all.size() - 3], all[all.size() - 2], all[all.size() - 1]};
}

// How often each integer from 0 occurs in a vector, or the sum of its weights, in float64.
//
// It waits for `x`.
inline Tensor bincount(Tensor x, std::optional<Tensor> weights = {}, int64_t min_length = 0) {
  return detail::apply(sj_bincount, std::move(x), std::move(weights), min_length);
}

// ---- Reductions and scans ----
//
// A reduction without `axes` reduces every axis. With `keepdims`, the reduced axes stay, with size
// 1. The order of a sum depends on its sizes and the device, and on nothing else.

// The sum over some axes, or over all. Without `dtype`, integers are widened to 64 bits.
inline Tensor sum(Tensor x, Axes axes = Axes::all(), bool keepdims = false,
                  sj_dtype dtype = SJ_NO_DTYPE) {
  return detail::apply(sj_sum, std::move(x), axes.data(), axes.count(), dtype, keepdims);
}

// The product over some axes, or over all. Without `dtype`, integers are widened to 64 bits.
inline Tensor prod(Tensor x, Axes axes = Axes::all(), bool keepdims = false,
                   sj_dtype dtype = SJ_NO_DTYPE) {
  return detail::apply(sj_prod, std::move(x), axes.data(), axes.count(), dtype, keepdims);
}

// The greatest element over some axes, or over all. NaN wins.
inline Tensor max(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_max, std::move(x), axes.data(), axes.count(), keepdims);
}

// The least element over some axes, or over all. NaN wins.
inline Tensor min(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_min, std::move(x), axes.data(), axes.count(), keepdims);
}

// Whether every element is true, over some axes or over all.
inline Tensor all(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_all, std::move(x), axes.data(), axes.count(), keepdims);
}

// Whether an element is true, over some axes or over all.
inline Tensor any(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_any, std::move(x), axes.data(), axes.count(), keepdims);
}

// log(sum(exp(x))) over some axes, or over all, without overflow.
inline Tensor logsumexp(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_logsumexp, std::move(x), axes.data(), axes.count(), keepdims);
}

// How many elements are not zero, over some axes or over all.
inline Tensor count_nonzero(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_count_nonzero, std::move(x), axes.data(), axes.count(), keepdims);
}

// The mean over some axes, or over all. That of integers is float64.
inline Tensor mean(Tensor x, Axes axes = Axes::all(), bool keepdims = false) {
  return detail::apply(sj_mean, std::move(x), axes.data(), axes.count(), keepdims);
}

// The variance over some axes, or over all. It divides by the count less `correction`.
inline Tensor var(Tensor x, Axes axes = Axes::all(), bool keepdims = false,
                  double correction = 0.0) {
  return detail::apply(sj_var, std::move(x), axes.data(), axes.count(), correction, keepdims);
}

// The square root of `var`.
inline Tensor std(Tensor x, Axes axes = Axes::all(), bool keepdims = false,
                  double correction = 0.0) {
  return detail::apply(sj_std, std::move(x), axes.data(), axes.count(), correction, keepdims);
}

// The first position of the maximum, or of a NaN, along an axis or in the flattened tensor.
inline Tensor argmax(Tensor x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return detail::apply(sj_argmax, std::move(x), axis, keepdims);
}

// The first position of the minimum, or of a NaN, along an axis or in the flattened tensor.
inline Tensor argmin(Tensor x, int64_t axis = SJ_FLATTENED, bool keepdims = false) {
  return detail::apply(sj_argmin, std::move(x), axis, keepdims);
}

// The running sum along an axis, in the dtype of `sum`. `include_initial` prepends 0.
inline Tensor cumulative_sum(Tensor x, int64_t axis, bool include_initial = false,
                             sj_dtype dtype = SJ_NO_DTYPE) {
  return detail::apply(sj_cumulative_sum, std::move(x), axis, dtype, include_initial);
}

// The running product along an axis, in the dtype of `prod`. `include_initial` prepends 1.
inline Tensor cumulative_prod(Tensor x, int64_t axis, bool include_initial = false,
                              sj_dtype dtype = SJ_NO_DTYPE) {
  return detail::apply(sj_cumulative_prod, std::move(x), axis, dtype, include_initial);
}

// The running maximum along an axis. From the first NaN on, it is NaN.
inline Tensor cumulative_max(Tensor x, int64_t axis) {
  return detail::apply(sj_cumulative_max, std::move(x), axis);
}

// The running minimum along an axis. From the first NaN on, it is NaN.
inline Tensor cumulative_min(Tensor x, int64_t axis) {
  return detail::apply(sj_cumulative_min, std::move(x), axis);
}

// ---- Segments and bins ----
//
// Segment `i` of an axis has the elements from `offsets[i]` up to `offsets[i + 1]`. The offsets
// must start at 0, never decrease, and end at the size of the axis. Otherwise the result fails when
// it is computed.

// Reduces each segment of an axis to one element.
//
// The dtype is the one that the same reduction of a whole axis would have.
inline Tensor segment_reduce(Tensor values, Tensor offsets, int32_t op = SJ_SEGMENT_SUM,
                             int64_t axis = 0) {
  return detail::apply(sj_segment_reduce, std::move(values), std::move(offsets), op, axis);
}

// For each segment of a vector of indices, reduces the rows of `table` that they name.
//
// Each row is first multiplied by the weight of its index, so a sum is the product of a sparse
// matrix in CSR form and the table. An empty segment gives 0, unless `op` is a product. A negative
// index makes the result fail.
inline Tensor embedding_bag(Tensor table, Tensor indices, Tensor offsets,
                            std::optional<Tensor> weights = {}, int32_t op = SJ_SEGMENT_SUM) {
  return detail::apply(sj_embedding_bag, std::move(table), std::move(indices), std::move(offsets),
                       std::move(weights), op);
}

// As `bincount`, but the result has a given length, so it does not wait for `bins`.
//
// The sums have the dtype of the weights. A bin outside the result makes the result fail.
inline Tensor sum_bins(Tensor bins, int64_t length, std::optional<Tensor> weights = {}) {
  return detail::apply(sj_sum_bins, std::move(bins), length, std::move(weights));
}

// ---- Contractions ----

// The matrix product. Axes before the last two broadcast.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor matmul(A a, B b) {
  return detail::apply_binary(sj_matmul, std::move(a), std::move(b));
}

// The sum of conj(a) * b along an axis. The other axes broadcast.
inline Tensor vecdot(Tensor a, Tensor b, int64_t axis = -1) {
  return detail::apply(sj_vecdot, std::move(a), std::move(b), axis);
}

// The sum of products over pairs of axes, one of `a` and one of `b`.
inline Tensor tensordot(Tensor a, Tensor b, Integers a_axes, Integers b_axes) {
  return detail::apply(sj_tensordot, std::move(a), std::move(b), a_axes.data(), b_axes.data(),
                       detail::common_count("tensordot", {{"a_axes", a_axes}, {"b_axes", b_axes}}));
}

// A sum of products in NumPy's Einstein notation, such as "bij,bjk->bik" or "...ii".
//
// Of several operands, the pair with the smallest product is contracted first.
inline Tensor einsum(const std::string& subscripts, const std::vector<Tensor>& operands) {
  const Context context = detail::context_of(operands);
  return context.call(sj_einsum, subscripts.c_str(), detail::handles(operands).data(),
                      std::ssize(operands));
}

// ---- Linear algebra ----
//
// The last two axes hold matrices, real or complex, and the axes before them broadcast. Matrices
// are factorised in double precision, and each result is rounded to the operands' precision.
// Integers count as float64. A matrix that has no answer, such as a singular one, fails the results
// with the error `linalg`.

// The x for which `a` times x is `b`. Only a `b` of one axis is a vector.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor solve(A a, B b) {
  return detail::apply_binary(sj_solve, std::move(a), std::move(b));
}

// As `solve`, for the lower or the upper triangle of `a`. A zero diagonal gives infinities.
inline Tensor solve_triangular(Tensor a, Tensor b, bool upper = false, bool unit_diagonal = false) {
  return detail::apply(sj_solve_triangular, std::move(a), std::move(b), upper, unit_diagonal);
}

// The inverse of a square matrix.
inline Tensor inv(Tensor x) {
  return detail::apply(sj_inv, std::move(x));
}

// The determinant of a square matrix.
inline Tensor det(Tensor x) {
  return detail::apply(sj_det, std::move(x));
}

// The determinant in a form that cannot overflow. A singular matrix has the sign 0.
inline SignedLogarithm slogdet(Tensor x) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_slogdet, std::move(x),
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The lower triangle L for which a positive definite `x` is L times its adjoint.
//
// With `upper`, it is the adjoint of L. Only that triangle of `x` is read.
inline Tensor cholesky(Tensor x, bool upper = false) {
  return detail::apply(sj_cholesky, std::move(x), upper);
}

// As `cholesky`, but it reports where each matrix fails, and is no error.
inline PartialCholesky try_cholesky(Tensor x) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_try_cholesky, std::move(x),
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The LU factorisation of a square matrix. Step i swaps row i with the row `pivots[i]`.
inline LuFactors lu_factor(Tensor x) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_lu_factor, std::move(x),
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// Which row ends up in each place, after the swaps of `lu_factor`.
inline Tensor pivot_order(Tensor pivots) {
  return detail::apply(sj_pivot_order, std::move(pivots));
}

// The QR factorisation. With `complete`, q is square.
inline QrFactors qr(Tensor x, bool complete = false) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_qr, std::move(x), complete,
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The r of `qr`, in half the time.
inline Tensor qr_triangle(Tensor x) {
  return detail::apply(sj_qr_triangle, std::move(x));
}

// The eigenvalues of a Hermitian matrix, in rising order, and its eigenvectors.
//
// Only the lower or the upper triangle is read.
inline Eigenpairs eigh(Tensor x, bool upper = false) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_eigh, std::move(x), upper,
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The eigenvalues of `eigh` alone.
inline Tensor eigvalsh(Tensor x, bool upper = false) {
  return detail::apply(sj_eigvalsh, std::move(x), upper);
}

// The eigenvalues of a square matrix, in no order, and its eigenvectors. Both are complex.
inline Eigenpairs eig(Tensor x) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_eig, std::move(x),
                                                  places.data(), places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The eigenvalues of `eig` alone.
inline Tensor eigvals(Tensor x) {
  return detail::apply(sj_eigvals, std::move(x));
}

// The SVD, with the largest value first. With `full_matrices`, u and vh are square.
inline SvdFactors svd(Tensor x, bool full_matrices = true) {
  const Context context = x.context();
  std::vector<sj_tensor*> places(3);
  const std::vector<Tensor> all = detail::collect(context, places, sj_svd, std::move(x),
                                                  full_matrices, places.data(), places.data() + 1,
                                                  places.data() + 2);
  return {all[all.size() - 3], all[all.size() - 2], all[all.size() - 1]};
}

// The singular values of `svd` alone.
inline Tensor svdvals(Tensor x) {
  return detail::apply(sj_svdvals, std::move(x));
}

// The pseudo-inverse. A singular value of up to `rtol` times the largest counts as 0.
//
// Without `rtol`, that is the dtype's epsilon times the length of the longer side.
inline Tensor pinv(Tensor x, Operand rtol = {}) {
  const Context context = x.context();
  return detail::apply(sj_pinv, std::move(x), rtol.take(context));
}

// How many singular values do not count as 0, by the rule of `pinv`.
inline Tensor matrix_rank(Tensor x, Operand rtol = {}) {
  const Context context = x.context();
  return detail::apply(sj_matrix_rank, std::move(x), rtol.take(context));
}

// The shortest x for which `a` times x is nearest to `b`.
//
// `b` is as in `solve`, and `rtol` is as in `pinv`, with a negative value for the default.
inline LeastSquares lstsq(Tensor a, Tensor b, double rtol = -1.0) {
  const Context context = a.context();
  std::vector<sj_tensor*> places(4);
  const std::vector<Tensor> all = detail::collect(context, places, sj_lstsq, std::move(a),
                                                  std::move(b), rtol, places.data(),
                                                  places.data() + 1, places.data() + 2,
                                                  places.data() + 3);
  return {all[all.size() - 4], all[all.size() - 3], all[all.size() - 2], all[all.size() - 1]};
}

// A square matrix to a whole power, by repeated squaring. A negative power inverts it.
inline Tensor matrix_power(Tensor x, int64_t n) {
  return detail::apply(sj_matrix_power, std::move(x), n);
}

// The cross products of the vectors of three elements that lie along an axis.
inline Tensor cross(Tensor a, Tensor b, int64_t axis = -1) {
  return detail::apply(sj_cross, std::move(a), std::move(b), axis);
}

// The p-norm over some axes. Order 0 counts the elements that are not 0.
inline Tensor vector_norm(Tensor x, Axes axes = Axes::all(), double order = 2.0,
                          bool keepdims = false) {
  return detail::apply(sj_vector_norm, std::move(x), axes.data(), axes.count(), order, keepdims);
}

// A norm of each matrix.
inline Tensor matrix_norm(Tensor x, int32_t kind = SJ_NORM_FROBENIUS, bool keepdims = false) {
  return detail::apply(sj_matrix_norm, std::move(x), kind, keepdims);
}

// ---- Sampled signals ----

// The dot product of `taps` with each window of the vector `x`. Nothing is conjugated.
//
// The windows start `before` elements ahead of `x`, and end `after` elements past it. Taps that
// fall outside `x` are left out of the sum. There is at least one tap, and `x` is no shorter.
inline Tensor correlate(Tensor x, Tensor taps, int64_t before = 0, int64_t after = 0) {
  return detail::apply(sj_correlate, std::move(x), std::move(taps), before, after);
}

// Interpolates linearly, in double precision, between `values` at the ascending `knots`.
//
// Outside the knots the result is `left` or `right`, or without those the nearest value.
inline Tensor interp(Tensor x, Tensor knots, Tensor values, Operand left = {}, Operand right = {}) {
  const Context context = x.context();
  return detail::apply(sj_interp, std::move(x), std::move(knots), std::move(values),
                       left.take(context), right.take(context));
}

// ---- Images ----

// Resizes [height, width] or [..., height, width, channel]. The result has the same dtype.
inline Tensor resize(Tensor image, int64_t height, int64_t width,
                     int32_t method = SJ_RESIZE_BILINEAR) {
  return detail::apply(sj_resize, std::move(image), height, width, method);
}

// ---- Convolution and pooling ----
//
// Tensors are [batch, channel, spatial...], with any number of spatial axes. Each list has an entry
// for each spatial axis. By default, strides and dilations are 1, and there is no padding `before`
// or `after`. All of these ops have gradients.

// Convolves with a weight of [output channel, input channel / groups, spatial...].
//
// The weight is not flipped. The bias is a vector, and the padding is zeros.
inline Tensor conv(Tensor x, Tensor weight, std::optional<Tensor> bias = {},
                   const Sliding& sliding = {}, int64_t groups = 1) {
  return detail::apply(
      sj_conv, std::move(x), std::move(weight), std::move(bias),
      detail::data_or_null(sliding.strides), detail::data_or_null(sliding.dilations),
      detail::data_or_null(sliding.before), detail::data_or_null(sliding.after),
      detail::common_count("conv", {{"strides", sliding.strides, true}, {"dilations", sliding.dilations, true}, {"before", sliding.before, true}, {"after", sliding.after, true}}),
      groups);
}

// The adjoint of `conv`, with a weight of [input channel, output channel / groups, spatial...].
//
// The padding is cut off the result, and extends the result where it is negative.
inline Tensor conv_transpose(Tensor x, Tensor weight, std::optional<Tensor> bias = {},
                             const Sliding& sliding = {}, int64_t groups = 1) {
  return detail::apply(
      sj_conv_transpose, std::move(x), std::move(weight), std::move(bias),
      detail::data_or_null(sliding.strides), detail::data_or_null(sliding.dilations),
      detail::data_or_null(sliding.before), detail::data_or_null(sliding.after),
      detail::common_count("conv_transpose", {{"strides", sliding.strides, true}, {"dilations", sliding.dilations, true}, {"before", sliding.before, true}, {"after", sliding.after, true}}),
      groups);
}

// The maximum of each window of `sizes`, which are also the default strides.
//
// With `round_up`, a last window may reach past the padding, if it starts before the input ends.
// The padding never wins, and the gradient goes to the first of equal maxima.
inline Tensor max_pool(Tensor x, Integers sizes, const Sliding& sliding = {},
                       bool round_up = false) {
  return detail::apply(
      sj_max_pool, std::move(x), sizes.data(), detail::data_or_null(sliding.strides),
      detail::data_or_null(sliding.dilations), detail::data_or_null(sliding.before),
      detail::data_or_null(sliding.after),
      detail::common_count("max_pool", {{"sizes", sizes}, {"strides", sliding.strides, true}, {"dilations", sliding.dilations, true}, {"before", sliding.before, true}, {"after", sliding.after, true}}),
      round_up);
}

// The mean of each window, where the windows are those of `max_pool`.
//
// The padding counts, as zeros, only if `count_padding`. What `round_up` adds never counts.
inline Tensor average_pool(Tensor x, Integers sizes, const Sliding& sliding = {},
                           bool round_up = false, bool count_padding = true) {
  return detail::apply(
      sj_average_pool, std::move(x), sizes.data(), detail::data_or_null(sliding.strides),
      detail::data_or_null(sliding.dilations), detail::data_or_null(sliding.before),
      detail::data_or_null(sliding.after),
      detail::common_count("average_pool", {{"sizes", sizes}, {"strides", sliding.strides, true}, {"dilations", sliding.dilations, true}, {"before", sliding.before, true}, {"after", sliding.after, true}}),
      round_up, count_padding);
}

// ---- Fourier transforms ----
//
// Each transforms `axes`, which are distinct. By default they are all the axes, or the last ones if
// there are fewer `lengths`. The signal is cropped, or padded with zeros, to a length on each. A
// length of -1 leaves the axis as it is. Floats of up to 32 bits are transformed in float32, and
// integers in float64.

// The discrete Fourier transform of a real or complex signal.
inline Tensor fftn(Tensor x, Integers lengths = {}, Integers axes = {},
                   int32_t norm = SJ_FFT_NORM_BACKWARD) {
  return detail::apply(sj_fftn, std::move(x), detail::data_or_null(lengths), std::ssize(lengths),
                       detail::data_or_null(axes), std::ssize(axes), norm);
}

// The inverse of `fftn`.
inline Tensor ifftn(Tensor x, Integers lengths = {}, Integers axes = {},
                    int32_t norm = SJ_FFT_NORM_BACKWARD) {
  return detail::apply(sj_ifftn, std::move(x), detail::data_or_null(lengths), std::ssize(lengths),
                       detail::data_or_null(axes), std::ssize(axes), norm);
}

// As `fftn` of a real signal, with only the first n / 2 + 1 of n bins on the last of `axes`.
inline Tensor rfftn(Tensor x, Integers lengths = {}, Integers axes = {},
                    int32_t norm = SJ_FFT_NORM_BACKWARD) {
  return detail::apply(sj_rfftn, std::move(x), detail::data_or_null(lengths), std::ssize(lengths),
                       detail::data_or_null(axes), std::ssize(axes), norm);
}

// The inverse of `rfftn`. The `lengths` are those of the real result.
//
// Without them, m bins on the last of `axes` give 2 * (m - 1) samples.
inline Tensor irfftn(Tensor x, Integers lengths = {}, Integers axes = {},
                     int32_t norm = SJ_FFT_NORM_BACKWARD) {
  return detail::apply(sj_irfftn, std::move(x), detail::data_or_null(lengths), std::ssize(lengths),
                       detail::data_or_null(axes), std::ssize(axes), norm);
}

// ---- Random numbers ----
//
// A draw depends only on the seed and the counter of its generator. Recording the draw advances the
// counter.

// Uniform random numbers from 0 up to, but without, 1.
inline Tensor random_uniform(const Context& context, const Generator& generator, Integers shape,
                             sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_random_uniform, device, dtype, shape.data(), std::ssize(shape), generator);
}

// Normal random numbers, with mean 0 and variance 1.
inline Tensor random_normal(const Context& context, const Generator& generator, Integers shape,
                            sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_random_normal, device, dtype, shape.data(), std::ssize(shape), generator);
}

// Exponential random numbers, with mean 1.
inline Tensor random_exponential(const Context& context, const Generator& generator, Integers shape,
                                 sj_dtype dtype = SJ_FLOAT32, sj_device* device = nullptr) {
  return context.call(sj_random_exponential, device, dtype, shape.data(), std::ssize(shape),
                      generator);
}

// Uniform random integers from `low` up to, but without, `high`.
inline Tensor random_integers(const Context& context, const Generator& generator, int64_t low,
                              int64_t high, Integers shape, sj_dtype dtype = SJ_INT64,
                              sj_device* device = nullptr) {
  return context.call(sj_random_integers, device, dtype, shape.data(), std::ssize(shape), generator,
                      low, high);
}

// Random numbers of the gamma distribution with scale 1, and with a gradient by `alpha`.
//
// `alpha` is at least 0, and broadcasts to `shape`.
inline Tensor random_gamma(const Generator& generator, const Tensor& alpha, Integers shape) {
  const Context context = alpha.context();
  return context.call(sj_random_gamma, generator, alpha, shape.data(), std::ssize(shape));
}

// Random int64 counts of the Poisson distribution. `rate` is their mean, and broadcasts to `shape`.
inline Tensor random_poisson(const Generator& generator, const Tensor& rate, Integers shape) {
  const Context context = rate.context();
  return context.call(sj_random_poisson, generator, rate, shape.data(), std::ssize(shape));
}

// Random int64 counts of successes in independent trials.
//
// The parameters broadcast to `shape`.
inline Tensor random_binomial(const Generator& generator, const Tensor& trials,
                              const Tensor& probability, Integers shape) {
  const Context context = trials.context();
  return context.call(sj_random_binomial, generator, trials, probability, shape.data(),
                      std::ssize(shape));
}

// Random int64 counts of each outcome of independent trials, along an axis after `shape`.
//
// The outcomes lie along the last axis of `probabilities`, and the last takes what the others
// leave. The other axes, and `trials`, broadcast to `shape`.
inline Tensor random_multinomial(const Generator& generator, const Tensor& trials,
                                 const Tensor& probabilities, Integers shape) {
  const Context context = trials.context();
  return context.call(sj_random_multinomial, generator, trials, probabilities, shape.data(),
                      std::ssize(shape));
}

// The first `kept` of the int64 positions below `count`, in a random order.
inline Tensor random_permutation(const Context& context, const Generator& generator, int64_t count,
                                 int64_t kept, sj_device* device = nullptr) {
  return context.call(sj_random_permutation, device, generator, count, kept);
}

// ---- Layers and losses ----
//
// These are compositions of the other ops, and fuse as yours would. Half types are computed in
// float32, and rounded once.

// `max(x, 0)`.
inline Tensor relu(Tensor x) {
  return detail::apply(sj_relu, std::move(x));
}

// `x` where it is positive, and `slope * x` elsewhere.
inline Tensor leaky_relu(Tensor x, double slope = 0.01) {
  return detail::apply(sj_leaky_relu, std::move(x), slope);
}

// `log(1 + exp(x))`.
inline Tensor softplus(Tensor x) {
  return detail::apply(sj_softplus, std::move(x));
}

// The logistic function, `1 / (1 + exp(-x))`.
inline Tensor sigmoid(Tensor x) {
  return detail::apply(sj_sigmoid, std::move(x));
}

// `x * sigmoid(x)`.
inline Tensor silu(Tensor x) {
  return detail::apply(sj_silu, std::move(x));
}

// The Gaussian error linear unit, in its exact form with erf.
inline Tensor gelu(Tensor x) {
  return detail::apply(sj_gelu, std::move(x));
}

// The Gaussian error linear unit, approximated with tanh.
inline Tensor gelu_tanh(Tensor x) {
  return detail::apply(sj_gelu_tanh, std::move(x));
}

// `exp(x)`, scaled to sum to 1 along an axis.
inline Tensor softmax(Tensor x, int64_t axis = -1) {
  return detail::apply(sj_softmax, std::move(x), axis);
}

// The logarithm of `softmax`, without its underflow.
inline Tensor log_softmax(Tensor x, int64_t axis = -1) {
  return detail::apply(sj_log_softmax, std::move(x), axis);
}

// Gives the last axis a mean of 0 and a variance of 1, and then scales and shifts it.
inline Tensor layer_norm(Tensor x, std::optional<Tensor> weight = {},
                         std::optional<Tensor> bias = {}, double epsilon = 1e-05) {
  return detail::apply(sj_layer_norm, std::move(x), std::move(weight), std::move(bias), epsilon);
}

// Gives the last axis a mean square of 1, and then scales it.
inline Tensor rms_norm(Tensor x, std::optional<Tensor> weight = {}, double epsilon = 1e-06) {
  return detail::apply(sj_rms_norm, std::move(x), std::move(weight), epsilon);
}

// The rows of `weight` that the indices name. A negative index makes the result fail.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor embedding(A indices, B weight) {
  return detail::apply_binary(sj_embedding, std::move(indices), std::move(weight));
}

// Zeroes each element with probability `rate`, and scales the others to keep the mean.
inline Tensor dropout(Tensor x, double rate, const Generator& generator) {
  return detail::apply(sj_dropout, std::move(x), rate, generator);
}

// Scaled dot-product attention on [..., position, depth].
//
// `mask` broadcasts to [..., query, key]: bools say which keys are seen, and floats are added to
// the scores. If `causal`, the queries are the last positions of the keys, and see none after their
// own. A query that sees no key gives zeros.
inline Tensor attention(Tensor query, Tensor key, Tensor value, std::optional<Tensor> mask = {},
                        bool causal = false) {
  return detail::apply(sj_attention, std::move(query), std::move(key), std::move(value),
                       std::move(mask), causal);
}

// The general form of `attention`, on [..., m, d], [..., n, d] and [..., n, e].
//
// The scores, [..., m, n], are multiplied by `scale`, or else by `1 / sqrt(d)`. Then `bias` is
// added, and where the bools of `mask` are false they become `mask_value`, or else -inf. Both
// broadcast to the scores, and `scale` and `mask_value` have no axes. With `grouped_heads`, axis -3
// holds heads, and adjacent query heads share a head of keys and values. A query whose scores are
// all -inf gives NaN, or zeros if `zero_empty_rows`. The log-sum-exp has at least 32 bits.
inline AttentionResults scaled_dot_product_attention(Tensor query, Tensor key, Tensor value,
                                                     std::optional<Tensor> scale = {},
                                                     std::optional<Tensor> bias = {},
                                                     std::optional<Tensor> mask = {},
                                                     std::optional<Tensor> mask_value = {},
                                                     int32_t causal = SJ_CAUSAL_NONE,
                                                     bool grouped_heads = false,
                                                     bool zero_empty_rows = false) {
  const Context context = query.context();
  std::vector<sj_tensor*> places(2);
  const std::vector<Tensor> all = detail::collect(context, places, sj_scaled_dot_product_attention,
                                                  std::move(query), std::move(key),
                                                  std::move(value), std::move(scale),
                                                  std::move(bias), std::move(mask),
                                                  std::move(mask_value), causal, grouped_heads,
                                                  zero_empty_rows, places.data(),
                                                  places.data() + 1);
  return {all[all.size() - 2], all[all.size() - 1]};
}

// The backward pass of `scaled_dot_product_attention`, from the gradient of its output.
//
// It computes the weights again from the forward pass's results, so no tape need keep them. If the
// forward pass had a `mask`, pass it as a `bias` of 0 and -inf.
inline AttentionGradients scaled_dot_product_attention_backward(Tensor gradient, Tensor query,
                                                                Tensor key, Tensor value,
                                                                Tensor output, Tensor log_sum_exp,
                                                                std::optional<Tensor> scale = {},
                                                                std::optional<Tensor> bias = {},
                                                                int32_t causal = SJ_CAUSAL_NONE,
                                                                bool grouped_heads = false) {
  const Context context = gradient.context();
  std::vector<sj_tensor*> places(3);
  const std::vector<Tensor> all = detail::collect(context, places,
                                                  sj_scaled_dot_product_attention_backward,
                                                  std::move(gradient), std::move(query),
                                                  std::move(key), std::move(value),
                                                  std::move(output), std::move(log_sum_exp),
                                                  std::move(scale), std::move(bias), causal,
                                                  grouped_heads, places.data(), places.data() + 1,
                                                  places.data() + 2);
  return {all[all.size() - 3], all[all.size() - 2], all[all.size() - 1]};
}

// The loss of each integer label, in nats.
//
// The classes are the last axis of `logits`, and count from 0. Any other label makes the result
// fail when it is computed.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor cross_entropy(A logits, B labels) {
  return detail::apply_binary(sj_cross_entropy, std::move(logits), std::move(labels));
}

// The loss of each logit, in nats, for targets of the same shape between 0 and 1.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor binary_cross_entropy_with_logits(A logits, B targets) {
  return detail::apply_binary(sj_binary_cross_entropy_with_logits, std::move(logits),
                              std::move(targets));
}

// ---- Gradients ----

// The same value, as a fresh leaf of the gradient tape. Nothing is copied.
inline Tensor require_grad(Tensor x) {
  return detail::apply(sj_require_grad, std::move(x));
}

// The same value, off the gradient tape. Nothing is copied.
inline Tensor detach(Tensor x) {
  return detail::apply(sj_detach, std::move(x));
}

// The gradient of a loss with one element, for each parameter.
//
// A parameter that the loss does not depend on gets zeros. The tape is freed, unless `flags` has an
// `SJ_GRAD_` constant that keeps it.
inline std::vector<Tensor> grad(Tensor loss, const std::vector<Tensor>& parameters,
                                int32_t flags = 0) {
  const Context context = loss.context();
  const int64_t count = std::ssize(parameters);
  std::vector<sj_tensor*> places(count);
  return detail::collect(context, places, sj_grad, std::move(loss),
                         detail::handles(parameters).data(), std::ssize(parameters), flags,
                         places.data());
}

// Scales the gradients so that their joint 2-norm is at most `max_norm`.
//
// `norm` is the norm that they had before.
inline Clipped clip_grad_norm(const std::vector<Tensor>& gradients, double max_norm) {
  const Context context = detail::context_of(gradients);
  const int64_t count = std::ssize(gradients);
  std::vector<sj_tensor*> places(count + 1);
  const std::vector<Tensor> all = detail::collect(context, places, sj_clip_grad_norm,
                                                  detail::handles(gradients).data(),
                                                  std::ssize(gradients), max_norm, places.data(),
                                                  places.data() + count);
  return {{all.begin(), all.end() - 1}, all[all.size() - 1]};
}

// Starts computing `value`, and gives it off the tape, or gives `fallback` if it fails.
//
// The result has the dtype and shape of `fallback`. Assign it to a running statistic that a bad
// batch must not spoil.
template <typename A, typename B>
  requires detail::Operands<A, B>
Tensor unless_failed(A value, B fallback) {
  return detail::apply_binary(sj_unless_failed, std::move(value), std::move(fallback));
}

}  // namespace sj
