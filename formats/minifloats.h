// Floats of 8 bits or fewer, in which files store weights. bfloat16 holds each of them exactly.
#pragma once

#include <cstdint>
#include <span>

namespace stitchjit::formats {

struct Minifloat {
  // Which codes are not finite numbers.
  enum class Specials : uint8_t {
    kNone,
    kIeee,            // The largest exponent has the infinities and NaNs.
    kAllOnesIsNan,    // With either sign.
    kMinusZeroIsNan,  // So zero has no sign.
  };

  int bits;  // 8, or 4 for two in a byte, of which the low half is the first.
  int exponent_bits;
  int mantissa_bits;  // A bit that is left over is the sign.
  int bias;
  Specials specials;
};

// Writes the bits of a bfloat16 for each code.
void WidenToBfloat16(const Minifloat& format, std::span<const uint8_t> codes, uint16_t* widened);

}  // namespace stitchjit::formats
