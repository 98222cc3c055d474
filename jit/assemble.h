#pragma once

#include "devices/plan/plan.h"
#include "jit/cache/kernel_cache.h"
#include "jit/tuning/site.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::jit {

// Compiles a schedule's polynomials and homes into a plan's registers, and finds its kernels.
// The plan's arena has scratch for `workers` threads. Without a policy, its kernels stay as they
// are.
devices::Plan Assemble(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels,
                       int workers, std::optional<HotPolicy> hot);

}  // namespace stitchjit::jit
