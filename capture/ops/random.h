// Counter-based random numbers. A draw reserves its own range of counters when it is recorded, so
// it gives the same numbers wherever and however often it is computed.
#pragma once

#include <atomic>
#include <cstdint>

#include "capture/ops/public/nn.h"
#include "capture/ops/public/random.h"
#include "capture/support/ref.h"

namespace stitchjit::capture {

// Thread-safe.
struct Generator final : Counted {
  explicit Generator(uint64_t seed) : seed(seed) {}
  static void Destroy(Generator* generator) { delete generator; }

  const uint64_t seed;
  std::atomic<uint64_t> counter = 0;
};

}  // namespace stitchjit::capture
