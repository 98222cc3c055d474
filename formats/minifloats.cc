#include "formats/minifloats.h"

#include <array>
#include <bit>
#include <cmath>

namespace stitchjit::formats {
namespace {

float ValueOf(const Minifloat& format, int code) {
  using enum Minifloat::Specials;
  const int sign_bit = 1 << (format.exponent_bits + format.mantissa_bits);
  const int unit = 1 << format.mantissa_bits;
  const int exponent = code % sign_bit / unit;
  const int mantissa = code % unit;
  const float sign = code >= sign_bit ? -1 : 1;
  if (format.specials == kMinusZeroIsNan && code == sign_bit) return NAN;
  if (format.specials == kAllOnesIsNan && code % sign_bit == sign_bit - 1) return NAN;
  if (format.specials == kIeee && exponent == (1 << format.exponent_bits) - 1)
    return mantissa == 0 ? sign * INFINITY : NAN;
  // A format with no mantissa has only powers of two.
  const bool is_subnormal = exponent == 0 && format.mantissa_bits != 0;
  return sign * std::ldexp(static_cast<float>(is_subnormal ? 2 * mantissa : unit + mantissa),
                           exponent - format.bias - format.mantissa_bits);
}

}  // namespace

void WidenToBfloat16(const Minifloat& format, std::span<const uint8_t> codes, uint16_t* widened) {
  std::array<uint16_t, 256> table = {};
  for (int code = 0; code < 1 << format.bits; ++code)
    table[code] = std::bit_cast<uint32_t>(ValueOf(format, code)) >> 16;
  if (format.bits == 8) {
    for (const uint8_t code : codes) *widened++ = table[code];
    return;
  }
  for (const uint8_t pair : codes) {
    *widened++ = table[pair % 16];
    *widened++ = table[pair / 16];
  }
}

}  // namespace stitchjit::formats
