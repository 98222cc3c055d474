#include "jit/emit/elements.h"

#include <cmath>

namespace stitchjit::jit {
namespace {

using ir::DType;
using ir::Scalar;

Val DecodeF16(Val stored) {
  if (stored.builder().native_half()) return Convert(Bitcast(stored, DType::kF16), DType::kF32);
  const Val bits = Convert(stored, DType::kU32);
  const Val shifted = (bits & 0x7FFF) << 13;
  const Val finite = Bitcast(Bitcast(shifted, DType::kF32) * 0x1p112, DType::kU32);
  const Val magnitude = Select((bits & 0x7C00) == 0x7C00, shifted | 0x7F800000, finite);
  return Bitcast(magnitude | ((bits & 0x8000) << 16), DType::kF32);
}

// Drops the low `count` bits, rounding to nearest even.
Val RoundOff(Val bits, int count) {
  return (bits + ((1 << (count - 1)) - 1) + ((bits >> count) & 1)) >> count;
}

Val EncodeF16(Val value) {
  if (value.builder().native_half()) return Bitcast(Convert(value, DType::kF16), DType::kU16);
  const Val a = Abs(value);
  const Val normal = Min(RoundOff(Bitcast(a, DType::kU32) - (112 << 23), 13), 0x7C00);
  // One ULP of 0.5 in f32 is the smallest subnormal f16, so this addition does the rounding.
  const Val subnormal = Bitcast(a + 0.5, DType::kU32) - 0x3F000000;
  const Val magnitude = Select(IsNan(a), 0x7E00, Select(a < 0x1p-14, subnormal, normal));
  return Convert(magnitude | ((Bitcast(value, DType::kU32) >> 16) & 0x8000), DType::kU16);
}

// Rounds an inexact f64 to the neighbouring f32 whose last bit is 1. Rounding that f32 to a half
// type then gives the same result as rounding the f64 directly.
Val RoundToOdd(Val wide) {
  const Val near = Convert(wide, DType::kF32);
  const Val back = Convert(near, DType::kF64);
  const Val truncated = Bitcast(near, DType::kU32) - Convert(Abs(back) > Abs(wide), DType::kU32);
  return Bitcast(truncated | Convert(back != wide, DType::kU32), DType::kF32);
}

Val Saturate(Val x, DType to) {
  loop::Builder& builder = x.builder();
  if (ByteWidth(to) <= 2) {  // Both bounds are exact in any float.
    const Val number = IsSigned(to) ? Select(IsNan(x), 0, x) : x;
    const Val lowest = Like(x, Scalar::Lowest(to).AsDouble());
    const Val highest = Like(x, Scalar::Highest(to).AsDouble());
    const Val raised = Select(lowest < number, number, lowest);
    return Convert(Convert(Select(raised < highest, raised, highest), DType::kI32), to);
  }
  const Val too_low = x <= Scalar::Lowest(to).AsDouble();
  const Val too_high = x >= std::ldexp(1.0, BitWidth(to) - (IsSigned(to) ? 1 : 0));
  const Val inside = Convert(Select(too_low | too_high | IsNan(x), 0, x), to);
  return Select(too_low, builder.Constant(Scalar::Lowest(to)),
                Select(too_high, builder.Constant(Scalar::Highest(to)), inside));
}

}  // namespace

DType StorageType(DType dtype) {
  return dtype == DType::kBool ? DType::kU8 : IsHalf(dtype) ? DType::kU16 : dtype;
}

Val Decode(DType dtype, Val stored) {
  if (dtype == DType::kF16) return DecodeF16(stored);
  if (dtype == DType::kBF16) return Bitcast(Convert(stored, DType::kU32) << 16, DType::kF32);
  return Convert(stored, dtype);
}

Val Encode(DType dtype, Val value) {
  if (dtype == DType::kF16) return EncodeF16(value);
  if (dtype == DType::kBF16) return Convert(Bitcast(value, DType::kU32) >> 16, DType::kU16);
  return Convert(value, StorageType(dtype));
}

Val RoundTo(DType dtype, Val value) {
  if (dtype == DType::kF16) return DecodeF16(EncodeF16(value));
  if (dtype != DType::kBF16) return value;
  const Val bits = Bitcast(value, DType::kU32);
  return Bitcast(Select(IsNan(value), (bits >> 16) | 0x40, RoundOff(bits, 16)) << 16, DType::kF32);
}

Val Cast(Val value, DType to) {
  const DType from = value.dtype();
  if (IsFloat(from) && IsInteger(to)) return Saturate(value, to);
  if (!IsHalf(to)) return Convert(value, to);
  const bool fits_f32 = from == DType::kF32 || ByteWidth(from) <= 2;
  return RoundTo(to,
                 fits_f32 ? Convert(value, DType::kF32) : RoundToOdd(Convert(value, DType::kF64)));
}

Val SortKey(Val value) {
  const DType from = value.dtype();
  const DType word = ByteWidth(from) == 8 ? DType::kU64 : DType::kU32;
  const uint64_t top = uint64_t{1} << (BitWidth(word) - 1);
  if (!IsFloat(from)) return Convert(value, word) + (IsSigned(from) ? top : 0);
  const Val magnitude = Bitcast(Abs(value), word);
  return Select(IsNan(value), -1, Select(value < 0, top - magnitude, top + magnitude));
}

}  // namespace stitchjit::jit
