// Counter-based random numbers. Each draw reserves its counters when it is recorded, so it is the
// same wherever and however often it is computed, and no two draws are.
#pragma once

#include <atomic>
#include <cstdint>

#include "capture/record/tensor.h"
#include "capture/support/ref.h"

namespace stitchjit::capture {

// Thread-safe.
struct Generator final : Counted {
  explicit Generator(uint64_t seed) : seed(seed) {}
  static void Destroy(Generator* generator) { delete generator; }

  const uint64_t seed;
  std::atomic<uint64_t> counter = 0;
};

// In [0, 1).
Tensor RandomUniform(Place& place, Generator& generator, ir::DType dtype, ir::Integers shape);
// With mean 0 and variance 1.
Tensor RandomNormal(Place& place, Generator& generator, ir::DType dtype, ir::Integers shape);
// In [low, high).
Tensor RandomIntegers(Place& place, Generator& generator, int64_t low, int64_t high,
                      ir::DType dtype, ir::Integers shape);

// Zeroes each element with probability `rate`, and scales the others to keep the mean.
Tensor Dropout(const Tensor& x, Generator& generator, double rate);

}  // namespace stitchjit::capture
