#include "ir/reference/elementwise.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <type_traits>

#include "ir/error.h"
#include "ir/special_functions.h"
#include "ir/threefry.h"

namespace stitchjit::ir {
namespace {

// Evaluated wider than any dtype, so that the result is almost always correctly rounded.
std::optional<long double> MathFunction(Op op, long double x, long double y) {
  switch (op) {
      // clang-format off
    case Op::kExp: return std::exp(x);
    case Op::kExpm1: return std::expm1(x);
    case Op::kLog: return std::log(x);
    case Op::kLog1p: return std::log1p(x);
    case Op::kLog2: return std::log2(x);
    case Op::kLog10: return std::log10(x);
    case Op::kSin: return std::sin(x);
    case Op::kCos: return std::cos(x);
    case Op::kTan: return std::tan(x);
    case Op::kAsin: return std::asin(x);
    case Op::kAcos: return std::acos(x);
    case Op::kAtan: return std::atan(x);
    case Op::kSinh: return std::sinh(x);
    case Op::kCosh: return std::cosh(x);
    case Op::kTanh: return std::tanh(x);
    case Op::kAsinh: return std::asinh(x);
    case Op::kAcosh: return std::acosh(x);
    case Op::kAtanh: return std::atanh(x);
    case Op::kErf: return std::erf(x);
    case Op::kErfc: return std::erfc(x);
    case Op::kErfinv: return Erfinv(x);
    case Op::kLgamma: return Lgamma(x);
    case Op::kDigamma: return Digamma(x);
    // In double, because glibc's long double pow is wrong for an exponent of -2^63.
    case Op::kPow: return std::pow(static_cast<double>(x), static_cast<double>(y));
    case Op::kAtan2: return std::atan2(x, y);
    case Op::kHypot: return std::hypot(x, y);
    default: return std::nullopt;
      // clang-format on
  }
}

template <typename T>
std::optional<bool> Compare(Op op, T x, T y) {
  if (op == Op::kEqual) return x == y;
  if (op == Op::kNotEqual) return x != y;
  if (op == Op::kLess) return x < y;
  if (op == Op::kLessEqual) return x <= y;
  return std::nullopt;
}

// Python's divmod: the quotient rounds down, and the remainder takes the divisor's sign. With an
// infinite operand the quotient is the true one, as the array API has it.
template <typename T>
std::pair<T, T> FloatDivMod(T x, T y) {
  T remainder = std::fmod(x, y);
  if (y == 0) return {x / y, remainder};
  const bool infinite = std::isinf(x) || std::isinf(y);
  T quotient = (x - remainder) / y;
  if (remainder == 0) {
    remainder = std::copysign(T{0}, y);
  } else if ((y < 0) != (remainder < 0)) {
    remainder += y;
    quotient -= 1;
  }
  if (infinite) return {x / y, remainder};
  if (quotient == 0) return {std::copysign(T{0}, x / y), remainder};
  const T whole = std::floor(quotient);
  return {quotient - whole > T{0.5} ? whole + 1 : whole, remainder};
}

// NaN wins, and -0 lies below +0, so that the order of a reduction does not matter.
template <typename T>
T Maximum(T x, T y) {
  if (std::isnan(x) || std::isnan(y)) return x + y;
  return x > y || (x == y && std::signbit(y)) ? x : y;
}

template <typename T>
T FloatArithmetic(Op op, T x, T y) {
  switch (op) {
      // clang-format off
    case Op::kNegative: return -x;
    case Op::kAbs: return std::abs(x);
    case Op::kFloor: return std::floor(x);
    case Op::kCeil: return std::ceil(x);
    case Op::kTrunc: return std::trunc(x);
    case Op::kRound: return std::nearbyint(x);
    case Op::kSqrt: return std::sqrt(x);
    case Op::kAdd: return x + y;
    case Op::kSubtract: return x - y;
    case Op::kMultiply: return x * y;
    case Op::kDivide: return x / y;
    case Op::kFloorDivide: return FloatDivMod(x, y).first;
    case Op::kRemainder: return FloatDivMod(x, y).second;
    case Op::kMaximum: return Maximum(x, y);
    case Op::kMinimum: return -Maximum(-x, -y);
    case Op::kCopysign: return std::copysign(x, y);
    default: Unreachable("not an op on floats");
      // clang-format on
  }
}

Scalar Nextafter(Scalar from, Scalar to) {
  const double x = from.AsDouble();
  const double y = to.AsDouble();
  if (std::isnan(x) || std::isnan(y)) return Scalar::FromDouble(from.dtype, x + y);
  if (x == y) return to;
  if (x == 0) return {from.dtype, Scalar::FromDouble(from.dtype, y < 0 ? -0.0 : 0.0).bits | 1};
  return {from.dtype, (x < y) == (x > 0) ? from.bits + 1 : from.bits - 1};
}

Scalar ApplyFloat(Op op, Scalar a, Scalar b) {
  const DType dtype = a.dtype;
  const double x = a.AsDouble();
  const double y = b.AsDouble();
  if (const auto truth = Compare(op, x, y)) return {DType::kBool, *truth};
  if (op == Op::kSignbit) return {DType::kBool, std::signbit(x)};
  if (op == Op::kNextafter) return Nextafter(a, b);
  if (const auto value = MathFunction(op, x, y)) {
    return Scalar::FromDouble(dtype, static_cast<double>(*value));
  }
  if (dtype == DType::kF64) return Scalar::FromDouble(dtype, FloatArithmetic(op, x, y));
  return Scalar::FromDouble(dtype,
                            FloatArithmetic(op, static_cast<float>(x), static_cast<float>(y)));
}

// Division by zero gives zeros, and the one overflowing quotient wraps.
template <typename T>
std::pair<uint64_t, uint64_t> IntegerDivMod(T x, T y) {
  if (y == 0) return {0, 0};
  if constexpr (std::is_signed_v<T>) {
    if (y == -1) return {-static_cast<uint64_t>(x), 0};
    if (x % y != 0 && (x < 0) != (y < 0)) return {x / y - 1, x % y + y};
  }
  return {x / y, x % y};
}

// A negative exponent gives the true power truncated towards zero, and 0 for a base of 0.
template <typename T>
uint64_t IntegerPow(T x, T y) {
  if constexpr (std::is_signed_v<T>) {
    if (y < 0 && x != 1 && x != -1) return 0;
  }
  uint64_t power = 1;
  uint64_t square = x;
  for (uint64_t exponent = y; exponent != 0; exponent >>= 1, square *= square) {
    if ((exponent & 1) != 0) power *= square;
  }
  return power;
}

// Works on the sign- or zero-extended value, and leaves wrapping to the caller.
template <typename T>
uint64_t IntegerArithmetic(Op op, DType dtype, T x, T y) {
  const uint64_t a = x;
  const uint64_t b = y;
  const bool shifts_out = b >= static_cast<uint64_t>(BitWidth(dtype));
  const bool negative = std::is_signed_v<T> && static_cast<int64_t>(a) < 0;
  switch (op) {
      // clang-format off
    case Op::kNegative: return -a;
    case Op::kAbs: return negative ? -a : a;
    case Op::kInvert: return dtype == DType::kBool ? a ^ 1 : ~a;
    case Op::kAdd: return a + b;
    case Op::kSubtract: return a - b;
    case Op::kMultiply: return a * b;
    case Op::kFloorDivide: return IntegerDivMod(x, y).first;
    case Op::kRemainder: return IntegerDivMod(x, y).second;
    case Op::kPow: return IntegerPow(x, y);
    case Op::kMaximum: return std::max(x, y);
    case Op::kMinimum: return std::min(x, y);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kShiftLeft: return shifts_out ? 0 : a << b;
    case Op::kShiftRight: return shifts_out ? -uint64_t{negative} : x >> b;
    default: Unreachable("not an op on integers");
      // clang-format on
  }
}

template <typename T>
Scalar ApplyInteger(Op op, DType dtype, T x, T y) {
  if (const auto truth = Compare(op, x, y)) return {DType::kBool, *truth};
  return Scalar::FromInteger(dtype, static_cast<int64_t>(IntegerArithmetic(op, dtype, x, y)));
}

Scalar RandomBits(uint64_t key, uint64_t counter) {
  const auto low = [](uint64_t word) { return static_cast<uint32_t>(word); };
  const auto [first, second] =
      Threefry<uint32_t>({low(key), low(key >> 32)}, {low(counter), low(counter >> 32)});
  return {DType::kU64, first | (uint64_t{second} << 32)};
}

}  // namespace

Scalar ApplyScalar(Op op, DType result, absl::Span<const Scalar> operands) {
  const Scalar a = operands.front();
  const Scalar b = operands.back();
  if (op == Op::kCast) return a.CastTo(result);
  if (op == Op::kWhere) return operands[a.bits != 0 ? 1 : 2];
  if (op == Op::kRandomBits) return RandomBits(a.bits, b.bits);
  if (IsFloat(a.dtype)) return ApplyFloat(op, a, b);
  if (IsSigned(a.dtype)) return ApplyInteger(op, a.dtype, a.AsInteger(), b.AsInteger());
  return ApplyInteger(op, a.dtype, a.bits, b.bits);
}

bool IsApproximate(Op op, DType result) {
  return IsFloat(result) && MathFunction(op, 1, 1).has_value();
}

double ErrorScale(Op op, DType dtype, double x, double result) {
  const bool reflects = (op == Op::kLgamma || op == Op::kDigamma) && dtype == DType::kF64 && x < 0;
  if (!reflects) return std::abs(result);
  return std::abs(result) + 1 + static_cast<double>(std::abs(*MathFunction(op, 1 - x, 0)));
}

double Ulp(DType dtype, double value) {
  const int min_exponent = 1 - MaxExponent(dtype);
  const int exponent =
      value == 0 ? min_exponent : std::clamp(std::ilogb(value), min_exponent, MaxExponent(dtype));
  return std::ldexp(1.0, exponent + 1 - Precision(dtype));
}

}  // namespace stitchjit::ir
