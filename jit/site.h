// A launch that keeps running earns better code: its kernel is specialised on the arguments that
// have never changed, in the background, and the candidates then take turns until the fastest is
// known. The winner is remembered on disk.
#pragma once

#include <memory>

#include "devices/plan.h"
#include "jit/kernel_cache.h"

namespace stitchjit::jit {

struct HotPolicy {
  // A site runs this long, and this often, for each version that it has compiled: five times what
  // a compile takes.
  int64_t nanoseconds = 50'000'000;
  int runs = 2;
  bool in_background = true;
};

std::unique_ptr<devices::Site> CreateSite(std::shared_ptr<const optimizer::Kernel> structure,
                                          std::shared_ptr<KernelCache> kernels, HotPolicy policy);

}  // namespace stitchjit::jit
