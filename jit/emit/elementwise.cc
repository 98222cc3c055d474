#include "jit/emit/elementwise.h"

#include <algorithm>
#include <bit>

#include "ir/error.h"
#include "ir/threefry.h"
#include "jit/emit/elements.h"
#include "jit/math/math.h"
#include "jit/math/support.h"

namespace stitchjit::jit {
namespace {

using ir::DType;
using ir::Op;
using loop::Opcode;

Division DivideFloats(Val x, Val y) {
  const Val truncated = math::Fmod(x, y);
  const Val wraps = (truncated != 0) & ((y < 0) ^ (truncated < 0));
  const Val multiple = (x - truncated) / y;
  const Val near = Select(wraps, multiple - 1, multiple);
  const Val whole = Floor(near);
  const Val quotient =
      Select(near == 0, CopySign(near, x / y), Select(near - whole > 0.5, whole + 1, whole));
  const Val infinite = (Abs(x) == math::kInfinity) | (Abs(y) == math::kInfinity);
  return {Select((y == 0) | infinite, x / y, quotient),
          Select(truncated == 0, CopySign(truncated, y), Select(wraps, truncated + y, truncated))};
}

Division DivideEachLane(Val x, Val y) {
  const bool is_signed = IsSigned(x.dtype());
  const Val divisor = Select(is_signed ? (y == 0) | (y == -1) : y == 0, 1, y);
  Val quotient = x / divisor;
  Val remainder = x - quotient * divisor;
  if (is_signed) {
    const Val wraps = (remainder != 0) & ((remainder ^ y) < 0);
    quotient = Select(y == -1, -x, Select(wraps, quotient - 1, quotient));
    remainder = Select(wraps, remainder + y, remainder);
  }
  return {Select(y == 0, 0, quotient), remainder};
}

// Adding this to a whole number below 2^51 puts that number in the low bits of the sum.
constexpr double kIntegerBias = 0x1.8p52;
constexpr int64_t kIntegerBiasBits = std::bit_cast<int64_t>(kIntegerBias);

// For magnitudes of at most 2^49. Half a unit moves each quotient off the integers, by more than
// the two roundings can move it back. The reciprocal of a scalar divisor is computed only once.
Division DivideAsFloats(Val x, Val y) {
  const DType dtype = x.dtype();
  const bool is_wide = ByteWidth(dtype) == 8;
  const auto to_float = [&](Val n) {
    return is_wide ? Bitcast(n + kIntegerBiasBits, DType::kF64) - kIntegerBias
                   : Convert(n, DType::kF64);
  };
  const auto to_integer = [&](Val whole) {
    return Convert(Bitcast(whole + kIntegerBias, DType::kI64) - kIntegerBiasBits, dtype);
  };
  const Val dividend = to_float(x), divisor = to_float(Select(y == 0, 1, y));
  const Val floored = Floor((dividend + CopySign(Like(divisor, 0.5), divisor)) * (1 / divisor));
  const Val quotient = to_integer(floored);
  return {Select(y == 0, 0, quotient),
          is_wide ? to_integer(dividend - floored * divisor) : Select(y == 0, 0, x - quotient * y)};
}

// No processor divides vectors of integers, so a wide vector is quicker to divide as floats.
Division DivideIntegers(Val x, Val y) {
  constexpr int kWideVector = 8;
  if (x.lanes() < kWideVector) return DivideEachLane(x, y);
  if (ByteWidth(x.dtype()) < 8) return DivideAsFloats(x, y);
  const auto any_exceeds = [](Val n, int bits) {
    const int64_t shift = IsSigned(n.dtype()) ? int64_t{1} << (bits - 1) : 0;
    return Any(Bitcast(n + shift, DType::kU64) >> bits != 0);
  };
  const loop::Variable quotient(x), remainder(x);
  const auto take = [&](Division result) {
    quotient.set(result.quotient);
    remainder.set(result.remainder);
  };
  const auto by_long_division = [&] {
    const Division high = DivideAsFloats(x >> 16, y);
    const Division low = DivideAsFloats((high.remainder << 16) + (x & UINT16_MAX), y);
    take({(high.quotient << 16) + low.quotient, low.remainder});
  };
  loop::Builder& builder = x.builder();
  builder.If(
      any_exceeds(y, 32), [&] { take(DivideEachLane(x, y)); },
      [&] {
        builder.If(any_exceeds(x, 49), by_long_division, [&] { take(DivideAsFloats(x, y)); });
      });
  return {quotient.get(), remainder.get()};
}

Division Divide(Val x, Val y) {
  return IsFloat(x.dtype()) ? DivideFloats(x, y) : DivideIntegers(x, y);
}

Val IntegerPow(Val x, Val y) {
  const loop::Variable power(Like(x, 1));
  const loop::Variable square(x);
  x.builder().For(0, BitWidth(x.dtype()), 1, [&](Val bit) {
    const Val wanted = ((y >> Convert(bit, y.dtype())) & 1) != 0;
    power.set(Select(wanted, power.get() * square.get(), power.get()));
    square.set(square.get() * square.get());
  });
  if (!IsSigned(x.dtype())) return power.get();
  return Select((y < 0) & (x != 1) & (x != -1), 0, power.get());
}

Val Shift(Op op, Val x, Val count) {
  const int last = BitWidth(x.dtype()) - 1;
  const Val inside = Bitcast(count, ir::UnsignedOfWidth(ByteWidth(x.dtype()))) <= last;
  if (op == Op::kShiftRight && IsSigned(x.dtype())) return x >> Select(inside, count, last);
  return Select(inside, op == Op::kShiftLeft ? x << (count & last) : x >> (count & last), 0);
}

// Increments or decrements the bits as stored in memory, since a register holds a half type as f32.
Val Nextafter(DType dtype, Val x, Val y) {
  const DType word = ir::UnsignedOfWidth(ByteWidth(dtype));
  const Val bits = Bitcast(Encode(dtype, x), word);
  const Val smallest = (Bitcast(Encode(dtype, y), word) & (1ULL << (BitWidth(dtype) - 1))) | 1;
  const Val stepped = Select(x == 0, smallest, Select((x < y) ^ (x > 0), bits - 1, bits + 1));
  const Val next = Decode(dtype, Bitcast(stepped, StorageType(dtype)));
  return Select(IsNan(x) | IsNan(y), x + y, Select(x == y, y, next));
}

// A scalar key is not splat, so Threefry's key schedule stays in scalar code.
Val RandomBits(Val key, Val counter) {
  const auto halves = [](Val word) {
    return std::array{Convert(word, DType::kU32), Convert(word >> 32, DType::kU32)};
  };
  const auto [first, second] = ir::Threefry(halves(key), halves(counter));
  return Convert(first, DType::kU64) | (Convert(second, DType::kU64) << 32);
}

Val Unrounded(Op op, DType result, Val x, Val y) {
  const bool is_bool = x.dtype() == DType::kBool;
  switch (op) {
      // clang-format off
    case Op::kNegative: return -x;
    case Op::kAbs: return IsFloat(result) || IsSigned(result) ? Abs(x) : x;
    case Op::kInvert: return ~x;
    case Op::kSignbit: return math::SignBit(x);
    case Op::kFloor: return Floor(x);
    case Op::kCeil: return Apply(Opcode::kCeil, {x});
    case Op::kTrunc: return Trunc(x);
    case Op::kRound: return Apply(Opcode::kRound, {x});
    case Op::kSqrt: return Sqrt(x);
    case Op::kExp: return math::Exp(x);
    case Op::kExpm1: return math::Expm1(x);
    case Op::kLog: return math::Log(x);
    case Op::kLog1p: return math::Log1p(x);
    case Op::kLog2: return math::Log2(x);
    case Op::kLog10: return math::Log10(x);
    case Op::kSin: return math::Sin(x);
    case Op::kCos: return math::Cos(x);
    case Op::kTan: return math::Tan(x);
    case Op::kAsin: return math::Asin(x);
    case Op::kAcos: return math::Acos(x);
    case Op::kAtan: return math::Atan2(x, Like(x, 1));
    case Op::kSinh: return math::Sinh(x);
    case Op::kCosh: return math::Cosh(x);
    case Op::kTanh: return math::Tanh(x);
    case Op::kAsinh: return math::Asinh(x);
    case Op::kAcosh: return math::Acosh(x);
    case Op::kAtanh: return math::Atanh(x);
    case Op::kErf: return math::Erf(x);
    case Op::kErfc: return math::Erfc(x);
    case Op::kErfinv: return math::Erfinv(x);
    case Op::kLgamma: return math::Lgamma(x);
    case Op::kDigamma: return math::Digamma(x);
    case Op::kAdd: return is_bool ? x | y : x + y;
    case Op::kSubtract: return x - y;
    case Op::kMultiply: return is_bool ? x & y : x * y;
    case Op::kDivide: return x / y;
    case Op::kFloorDivide: return Divide(x, y).quotient;
    case Op::kRemainder: return Divide(x, y).remainder;
    case Op::kPow: return IsFloat(result) ? math::Pow(x, y) : IntegerPow(x, y);
    case Op::kMaximum: return is_bool ? x | y : Max(x, y);
    case Op::kMinimum: return is_bool ? x & y : Min(x, y);
    case Op::kAtan2: return math::Atan2(x, y);
    case Op::kHypot: return math::Hypot(x, y);
    case Op::kCopysign: return CopySign(x, y);
    case Op::kNextafter: return Nextafter(result, x, y);
    case Op::kAnd: return x & y;
    case Op::kOr: return x | y;
    case Op::kXor: return x ^ y;
    case Op::kShiftLeft:
    case Op::kShiftRight: return Shift(op, x, y);
    case Op::kEqual: return x == y;
    case Op::kNotEqual: return x != y;
    case Op::kLess: return x < y;
    case Op::kLessEqual: return x <= y;
    default: Unreachable("not an elementwise op");
      // clang-format on
  }
}

}  // namespace

Val LowerElementwise(Op op, DType result, absl::Span<const Val> operands) {
  const Val x = operands.front();
  const Val y = operands.back();
  if (op == Op::kCast) return Cast(x, result);
  if (op == Op::kWhere) return Select(x, operands[1], y);
  if (op == Op::kRandomBits) return RandomBits(x, y);
  const int lanes = std::max(x.lanes(), y.lanes());
  return RoundTo(result, Unrounded(op, result, Splat(x, lanes), Splat(y, lanes)));
}

}  // namespace stitchjit::jit
