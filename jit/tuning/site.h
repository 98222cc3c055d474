// A launch that keeps running earns better code. Its kernel is specialised on the arguments that
// have never changed, and then varied in one way after another. Each version is compiled in the
// background, and stays if it beats the best so far. The outcome is remembered on disk.
#pragma once

#include <memory>

#include "devices/plan/plan.h"
#include "jit/cache/kernel_cache.h"

namespace stitchjit::jit {

struct HotPolicy {
  // A site runs this long, and this often, for each version that it has compiled: five times what
  // a compile takes. Sites with less to gain wait longer.
  int64_t nanoseconds = 50'000'000;
  int runs = 2;
  bool in_background = true;
  bool tunes = true;  // If not, it takes the specialised version untimed, and stops there.
  int pairs = 9;      // Of timed runs, for each version.
};

// A GPU's launches return before they have run, so its sites see only the time to queue them, and
// cannot tune. This is some hundreds of launches.
inline constexpr HotPolicy kGpuHotPolicy = {.nanoseconds = 1'000'000, .runs = 200, .tunes = false};

// `fills_band`: a result is read again at once, in a chain.
std::unique_ptr<devices::Site> CreateSite(std::shared_ptr<const optimizer::Kernel> structure,
                                          bool fills_band, std::shared_ptr<KernelCache> kernels,
                                          HotPolicy policy);

}  // namespace stitchjit::jit
