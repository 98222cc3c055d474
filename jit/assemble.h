#pragma once

#include "devices/plan/plan.h"
#include "jit/cache/kernel_cache.h"
#include "jit/tuning/tuners.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::jit {

// Turns a schedule into a plan: polynomials become register arithmetic, arrays get addresses, and
// kernels are looked up in the cache. The plan's arena has scratch for `workers` threads. Without a
// `hot` policy, nothing is tuned.
devices::Plan Assemble(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels,
                       int workers, std::optional<HotPolicy> hot);

}  // namespace stitchjit::jit
