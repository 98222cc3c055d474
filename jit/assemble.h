#pragma once

#include "devices/plan.h"
#include "jit/kernel_cache.h"
#include "optimizer/schedule.h"

namespace stitchjit::jit {

// Compiles a schedule's polynomials and homes into a plan's registers, and finds its kernels.
// The plan's arena has scratch for `workers` threads.
devices::Plan Assemble(optimizer::Schedule schedule, KernelCache& kernels, int workers);

}  // namespace stitchjit::jit
