// A key is a signed integer, or word, that orders as its element does. NaN is the greatest value,
// and the two zeros are equal.
#pragma once

#include <array>
#include <bit>
#include <limits>
#include <type_traits>

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// Converts between the bits of an element and its key, with no branch.
template <typename Word>
class Keys {
 public:
  Keys(ir::DType dtype, bool descending)
      : if_float_(-IsFloat(dtype)),
        largest_(IsFloat(dtype) ? kInfinity : kMagnitude),
        flipped_((IsUnsigned(dtype) ? ~kMagnitude : 0) ^ -descending) {}

  Word Encode(Word bits) const {
    const Word is_nan = (largest_ - (bits & kMagnitude)) >> kSignBit;
    return ((ToggleSign(bits) & ~is_nan) | (kNan & is_nan)) ^ flipped_;
  }
  // The inverse of Encode, except that -0 comes back as 0, and all NaNs as one.
  Word Decode(Word key) const { return ToggleSign(key ^ flipped_); }
  // The keys that several elements share.
  std::array<Word, 2> ambiguous() const { return {Encode(0), Encode(kNan)}; }

 private:
  using Float = std::conditional_t<sizeof(Word) == 4, float, double>;
  static constexpr int kSignBit = std::numeric_limits<Word>::digits;
  static constexpr Word kMagnitude = std::numeric_limits<Word>::max();
  static constexpr Word kInfinity = std::bit_cast<Word>(std::numeric_limits<Float>::infinity());
  static constexpr Word kNan = std::bit_cast<Word>(std::numeric_limits<Float>::quiet_NaN());

  // Between a float's sign and magnitude, and two's complement.
  Word ToggleSign(Word x) const {
    const Word is_negative = x >> kSignBit & if_float_;
    return (x ^ (is_negative & kMagnitude)) - is_negative;
  }

  Word if_float_, largest_, flipped_;
};

// Calls visit(keys, line_at), with the word type that is as wide as the elements.
void WithElements(const Lines& lines, bool descending, auto visit) {
  const auto as = [&]<typename Word>(const Word* first) {
    visit(Keys<Word>(lines.dtype, descending),
          [&](int64_t line) { return absl::MakeSpan(first + line * lines.length, lines.length); });
  };
  ByteWidth(lines.dtype) == 4 ? as(reinterpret_cast<const int32_t*>(lines.data))
                              : as(reinterpret_cast<const int64_t*>(lines.data));
}

}  // namespace stitchjit::devices::cpu
