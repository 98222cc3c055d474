// Autotuning of hot launches. The kernel is first specialised on the arguments that have never
// changed, and then given one variation after another. Each version is compiled in the background,
// and is kept if it beats the best so far. The disk cache remembers the winner.
#pragma once

#include <memory>

#include "devices/plan/steps.h"
#include "jit/cache/kernel_cache.h"

namespace stitchjit::jit {

struct HotPolicy {
  // A launch must run this long, and this many times, before each compile of a new version. The
  // time is five times what a compile takes. Launches with less to gain wait longer.
  int64_t nanoseconds = 50'000'000;
  int runs = 2;
  bool in_background = true;
  bool tunes = true;  // If false, the specialised version is taken untimed, and is final.
  int pairs = 9;      // How many pairs of timed runs decide between two versions.
};

// A GPU launch returns before it has run, so a tuner sees only the time to queue it, and cannot
// compare versions. These thresholds come to some hundreds of launches.
inline constexpr HotPolicy kGpuHotPolicy = {.nanoseconds = 1'000'000, .runs = 200, .tunes = false};

// `fills_band` says that the kernel is in a chain, whose next stage reads its result at once.
std::unique_ptr<devices::LaunchTuner> CreateLaunchTuner(
    std::shared_ptr<const optimizer::Kernel> structure, bool fills_band,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy);

// Times a hot chain of these kernels with bands of each height, and also with its stages run apart
// if its intermediates are small enough for that. The disk cache remembers the winner.
std::unique_ptr<devices::ChainTuner> CreateChainTuner(
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy);

}  // namespace stitchjit::jit
