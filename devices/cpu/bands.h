#pragma once

#include "devices/cpu/launcher.h"

namespace stitchjit::devices::cpu {

// Runs a chain: each thread takes a band of rows through every stage, and then the next band.
void RunInBands(const Launcher& launcher, const Chain& chain, int64_t height,
                absl::Span<ChainStage> stages, const ReplayFrame& frame);

}  // namespace stitchjit::devices::cpu
