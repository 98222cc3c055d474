#include "ir/scalar.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

#include "absl/strings/str_cat.h"

namespace stitchjit::ir {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr uint64_t kHalfSign = 0x8000;

uint64_t WidthMask(DType dtype) { return ~uint64_t{0} >> (64 - BitWidth(dtype)); }

uint64_t HalfInfinity(DType dtype) {
  return static_cast<uint64_t>(2 * MaxExponent(dtype) + 1) << (Precision(dtype) - 1);
}

// Rounds once, straight from double: going through float would round twice.
uint64_t EncodeHalf(DType dtype, double value) {
  const int fraction_bits = Precision(dtype) - 1;
  const uint64_t sign = std::signbit(value) ? kHalfSign : 0;
  if (std::isnan(value)) return sign | HalfInfinity(dtype) | (uint64_t{1} << (fraction_bits - 1));
  if (std::isinf(value)) return sign | HalfInfinity(dtype);
  const int min_exponent = 1 - MaxExponent(dtype);
  const int exponent = value == 0 ? min_exponent : std::max(std::ilogb(value), min_exponent);
  const auto significand =
      static_cast<uint64_t>(std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent)));
  // The significand's leading bit, and any carry out of it, count towards the exponent field.
  const uint64_t magnitude =
      (static_cast<uint64_t>(exponent - min_exponent) << fraction_bits) + significand;
  return sign | std::min(magnitude, HalfInfinity(dtype));
}

double DecodeHalf(DType dtype, uint64_t bits) {
  const int fraction_bits = Precision(dtype) - 1;
  const uint64_t magnitude = bits & ~kHalfSign;
  double value = magnitude == HalfInfinity(dtype) ? kInfinity : std::nan("");
  if (magnitude < HalfInfinity(dtype)) {
    const uint64_t field = std::max<uint64_t>(magnitude >> fraction_bits, 1);
    value = std::ldexp(static_cast<double>(magnitude - ((field - 1) << fraction_bits)),
                       static_cast<int>(field) - MaxExponent(dtype) - fraction_bits);
  }
  return (bits & kHalfSign) != 0 ? -value : value;
}

}  // namespace

Scalar Scalar::FromDouble(DType dtype, double value) {
  if (dtype == DType::kF32) return {dtype, std::bit_cast<uint32_t>(static_cast<float>(value))};
  if (dtype == DType::kF64) return {dtype, std::bit_cast<uint64_t>(value)};
  if (IsHalf(dtype)) return {dtype, EncodeHalf(dtype, value)};
  if (dtype == DType::kBool) return {dtype, value != 0};
  if (std::isnan(value)) return {dtype, 0};
  if (value <= Lowest(dtype).AsDouble()) return Lowest(dtype);
  if (value >= Highest(dtype).AsDouble()) return Highest(dtype);
  if (IsUnsigned(dtype)) return {dtype, static_cast<uint64_t>(value)};
  return FromInteger(dtype, static_cast<int64_t>(value));
}

Scalar Scalar::FromInteger(DType dtype, int64_t value) {
  if (dtype == DType::kF32) return {dtype, std::bit_cast<uint32_t>(static_cast<float>(value))};
  if (!IsInteger(dtype)) return FromDouble(dtype, static_cast<double>(value));
  return {dtype, static_cast<uint64_t>(value) & WidthMask(dtype)};
}

Scalar Scalar::Load(DType dtype, const void* address) {
  uint64_t bits = 0;
  std::memcpy(&bits, address, ByteWidth(dtype));
  return {dtype, dtype == DType::kBool ? bits != 0 : bits};
}

Scalar Scalar::Lowest(DType dtype) {
  if (IsFloat(dtype)) return FromDouble(dtype, -kInfinity);
  return {dtype, IsSigned(dtype) ? uint64_t{1} << (BitWidth(dtype) - 1) : 0};
}

Scalar Scalar::Highest(DType dtype) {
  if (IsFloat(dtype)) return FromDouble(dtype, kInfinity);
  if (dtype == DType::kBool) return {dtype, 1};
  return {dtype, WidthMask(dtype) >> (IsSigned(dtype) ? 1 : 0)};
}

double Scalar::AsDouble() const {
  if (dtype == DType::kF64) return std::bit_cast<double>(bits);
  if (dtype == DType::kF32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  if (IsHalf(dtype)) return DecodeHalf(dtype, bits);
  return IsSigned(dtype) ? static_cast<double>(AsInteger()) : static_cast<double>(bits);
}

int64_t Scalar::AsInteger() const {
  const int spare = IsSigned(dtype) ? 64 - BitWidth(dtype) : 0;
  return static_cast<int64_t>(bits << spare) >> spare;
}

Scalar Scalar::CastTo(DType target) const {
  if (target == dtype) return *this;
  if (dtype == DType::kU64 && target == DType::kF32) {
    return {target, std::bit_cast<uint32_t>(static_cast<float>(bits))};
  }
  if (IsFloat(dtype) || (dtype == DType::kU64 && IsFloat(target))) {
    return FromDouble(target, AsDouble());
  }
  return FromInteger(target, AsInteger());
}

std::string Scalar::ToString() const {
  if (!IsFloat(dtype)) return IsSigned(dtype) ? absl::StrCat(AsInteger()) : absl::StrCat(bits);
  char text[32];
  const int digits = dtype == DType::kF64 ? 17 : 9;
  return {text,
          std::to_chars(text, std::end(text), AsDouble(), std::chars_format::general, digits).ptr};
}

}  // namespace stitchjit::ir
