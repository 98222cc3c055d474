// Counter-based random numbers. A draw reserves its own range of counters when it is recorded, so
// it gives the same numbers wherever and however often it is computed.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>

#include "capture/ops/public/nn.h"
#include "capture/ops/public/random.h"
#include "capture/support/ref.h"
#include "devices/cpu/algorithms/random.h"

namespace stitchjit::capture {

// Thread-safe.
struct Generator final : Counted {
  explicit Generator(uint64_t seed) : seed(seed) {}
  static void Destroy(Generator* generator) { delete generator; }
  // The next counters. Throws in a loop's body that is recorded once.
  devices::cpu::RandomBits Reserve(int64_t count);

  const uint64_t seed;
  std::atomic<uint64_t> counter = 0;
};

// In the order of the SJ_DRAW_ constants.
enum class Distribution : int32_t {
  kUniform,
  kNormal,
  kExponential,
  kInteger,
  kGamma,
  kPoisson,
  kBinomial
};

// The value that the op would give with no axes and 64 bits; see sj_try_draw. RunsAtOnce(host)
// holds.
std::optional<double> TryDraw(const Place& host, Generator& generator, Distribution distribution,
                              const double* parameters);

}  // namespace stitchjit::capture
