// Threefry-2x32 with 20 rounds (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy
// as 1, 2, 3", 2011). It needs only 32-bit adds, shifts and xors, which every vector unit has.
#pragma once

#include <array>

namespace stitchjit::ir {

// `Word` is uint32_t, or the code generator's symbolic 32-bit value.
template <typename Word>
std::array<Word, 2> Threefry(std::array<Word, 2> key, std::array<Word, 2> counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const Word keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  Word a = counter[0] + keys[0];
  Word b = counter[1] + keys[1];
#pragma GCC unroll 20
  for (int round = 0; round < 20; ++round) {
    const int rotation = kRotations[round % 8];
    a = a + b;
    b = ((b << rotation) | (b >> (32 - rotation))) ^ a;
    if (round % 4 != 3) continue;
    const int injection = round / 4 + 1;
    a = a + keys[injection % 3];
    b = b + (keys[(injection + 1) % 3] + injection);
  }
  return {a, b};
}

}  // namespace stitchjit::ir
