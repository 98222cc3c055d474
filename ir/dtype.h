// Element types, and the rules that combine them.
#pragma once

#include <cstdint>

namespace stitchjit::ir {

// The numbers are public: they equal the C constants. No graph has a complex dtype, because
// recording turns ops on complex numbers into ops on their parts.
enum class DType : uint8_t {
  kBool = 1,
  kI8 = 2,
  kI16 = 3,
  kI32 = 4,
  kI64 = 5,
  kU8 = 6,
  kU16 = 7,
  kU32 = 8,
  kU64 = 9,
  kF16 = 10,
  kBF16 = 11,
  kF32 = 12,
  kF64 = 13,
  kC64 = 14,
  kC128 = 15,
};

constexpr bool IsSigned(DType t) { return t >= DType::kI8 && t <= DType::kI64; }
constexpr bool IsUnsigned(DType t) { return t >= DType::kU8 && t <= DType::kU64; }
constexpr bool IsInteger(DType t) { return IsSigned(t) || IsUnsigned(t); }
constexpr bool IsFloat(DType t) { return t >= DType::kF16 && t <= DType::kF64; }
constexpr bool IsComplex(DType t) { return t >= DType::kC64; }
constexpr bool IsHalf(DType t) { return t == DType::kF16 || t == DType::kBF16; }

constexpr int ByteWidth(DType t) {
  constexpr int8_t kWidths[] = {0, 1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 8, 16};
  return kWidths[static_cast<int>(t)];
}
constexpr int BitWidth(DType t) { return 8 * ByteWidth(t); }

// Bits in the significand of a float type, the implicit one included.
constexpr int Precision(DType t) {
  return t == DType::kF16 ? 11 : t == DType::kBF16 ? 8 : t == DType::kF32 ? 24 : 53;
}
// The exponent of the largest finite value of a float type, which is also its bias.
constexpr int MaxExponent(DType t) { return t == DType::kF16 ? 15 : t == DType::kF64 ? 1023 : 127; }

// The type in which arithmetic on `t` is carried out before it is rounded back.
constexpr DType ComputeType(DType t) { return IsHalf(t) ? DType::kF32 : t; }

// The type of each part of a complex type. A real type maps to itself.
constexpr DType PartType(DType t) {
  return t == DType::kC64 ? DType::kF32 : t == DType::kC128 ? DType::kF64 : t;
}

// "f32", "u8", "bool".
const char* Name(DType t);

// The integer types of a given width.
DType SignedOfWidth(int bytes);
DType UnsignedOfWidth(int bytes);

// The array API's promotion, completed by NumPy's where the standard leaves a pair undefined.
DType Promote(DType a, DType b);

// The type of an op between a tensor and a host scalar: the tensor's, unless the scalar is of a
// higher kind (bool < integer < float < complex). A float keeps its precision.
DType PromoteWithScalar(DType tensor, DType scalar);

// The type in which a function such as exp takes `t`: the narrowest float that holds its values.
DType FloatFor(DType t);

}  // namespace stitchjit::ir
