#pragma once

#include <memory>
#include <vector>

#include "jit/tuning/launch_tuner.h"

namespace stitchjit::jit {

// Times a hot chain of these kernels with bands of each height, and also with its stages run apart
// if its intermediates are small enough for that. The disk cache remembers the winner.
std::unique_ptr<devices::ChainTuner> CreateChainTuner(
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages,
    std::shared_ptr<KernelCache> kernels, HotPolicy policy);

}  // namespace stitchjit::jit
