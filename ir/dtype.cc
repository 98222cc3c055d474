#include "ir/dtype.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace stitchjit::ir {
namespace {

int KindRank(DType t) { return IsComplex(t) ? 3 : IsFloat(t) ? 2 : IsInteger(t) ? 1 : 0; }

DType Wider(DType a, DType b) { return ByteWidth(a) >= ByteWidth(b) ? a : b; }

DType OfWidth(DType narrowest, int bytes) {
  return static_cast<DType>(static_cast<int>(narrowest) +
                            std::countr_zero(static_cast<unsigned>(bytes)));
}

}  // namespace

const char* Name(DType t) {
  constexpr const char* kNames[] = {"",    "bool", "i8",  "i16",  "i32", "i64", "u8",  "u16",
                                    "u32", "u64",  "f16", "bf16", "f32", "f64", "c64", "c128"};
  return kNames[static_cast<int>(t)];
}

DType SignedOfWidth(int bytes) { return OfWidth(DType::kI8, bytes); }
DType UnsignedOfWidth(int bytes) { return OfWidth(DType::kU8, bytes); }

DType Promote(DType a, DType b) {
  if (a == b) return a;
  if (a > b) std::swap(a, b);  // Now ordered bool, signed, unsigned, float, complex.
  if (a == DType::kBool) return b;
  if (IsComplex(b)) {
    return Promote(PartType(a), PartType(b)) == DType::kF64 ? DType::kC128 : DType::kC64;
  }
  if (IsHalf(a) && IsHalf(b)) return DType::kF32;
  if (IsFloat(b)) return Wider(b, FloatFor(a));
  if (IsSigned(a) == IsSigned(b)) return b;
  if (b == DType::kU64) return DType::kF64;
  return SignedOfWidth(std::max(ByteWidth(a), 2 * ByteWidth(b)));
}

DType PromoteWithScalar(DType tensor, DType scalar) {
  if (IsComplex(scalar) && IsFloat(tensor)) return Promote(tensor, DType::kC64);
  return KindRank(scalar) > KindRank(tensor) ? scalar : tensor;
}

DType FloatFor(DType t) {
  if (IsFloat(t) || IsComplex(t)) return t;
  return ByteWidth(t) == 1 ? DType::kF16 : ByteWidth(t) == 2 ? DType::kF32 : DType::kF64;
}

}  // namespace stitchjit::ir
