// Random floats for small draws. They have the bits of the compositions in capture/ops/random.cc.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "devices/one_op/kernels.h"
#include "ir/threefry.h"

namespace stitchjit::devices::cpu {

// The primitive random_bits at consecutive counters.
struct RandomBits {
  uint64_t operator[](uint64_t i) const {
    const auto halves = [](uint64_t x) {
      return std::array{static_cast<uint32_t>(x), static_cast<uint32_t>(x >> 32)};
    };
    const auto [low, high] = ir::Threefry(halves(key), halves(first_counter + i));
    return uint64_t{high} << 32 | low;
  }
  RandomBits From(uint64_t i) const { return {key, first_counter + i}; }

  uint64_t key, first_counter;
};

// Those bits as fractions in [0, 1).
struct RandomFractions {
  RandomBits bits;
  int first_bit = 0;  // A fraction takes as many bits as its significand has, from this one up.
};

// Added to a fraction in f64, it moves 0 and keeps the others below 1.
inline constexpr double kAboveZero = 0x1p-55;

void FillBits(RandomBits bits, absl::Span<uint64_t> result);
void FillExponential(const one_op::Kernels& kernels, RandomBits bits, absl::Span<double> result);
// `Float` is float or double.
template <typename Float>
void FillUniform(RandomFractions fractions, absl::Span<Float> result);
// The method of Box and Muller.
template <typename Float>
void FillNormal(const one_op::Kernels& kernels, RandomFractions radii, RandomFractions angles,
                absl::Span<Float> result);

}  // namespace stitchjit::devices::cpu
