// Algorithms on vectors of positions, and on random bits.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

struct Bounds {
  int64_t least, most;
};
// The values are not empty.
Bounds BoundsOf(absl::Span<const int64_t> values);

// How often each position in `counts` occurs among the values. Other values are ignored.
void CountEach(const Resources& resources, absl::Span<const int64_t> values,
               absl::Span<int64_t> counts);

// Part of the primitive random_bits for consecutive counters, as fractions in [0, 1).
struct RandomFractions {
  uint64_t key, first_counter;
  int first_bit;  // A fraction takes as many bits as its significand has, from this one up.

  void Fill(absl::Span<float> fractions) const;
  void Fill(absl::Span<double> fractions) const;
};

}  // namespace stitchjit::devices::cpu
