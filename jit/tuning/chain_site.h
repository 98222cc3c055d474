#pragma once

#include <memory>
#include <vector>

#include "jit/tuning/site.h"

namespace stitchjit::jit {

// Times a hot chain of these kernels with bands of each height, and with its launches apart where
// its arrays are small enough for that. The winner is remembered on disk.
std::unique_ptr<devices::ChainSite> CreateChainSite(
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy);

}  // namespace stitchjit::jit
