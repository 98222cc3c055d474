#pragma once

#include <vector>

#include "capture/program/program.h"
#include "capture/sync/isolation.h"

namespace stitchjit::capture {

// Runs a program, and starts all of its outputs. The submitter sees the same signatures whenever
// the inputs have the same shapes, however they were made and whatever becomes of the outputs.
//
// The inputs have been admitted, and are off the tape. Those that are pending are computed first.
// Nothing else needs a plan from elsewhere, and neither does reading the outputs.
std::vector<Tensor> RunIsolated(const Program& program, absl::Span<const Tensor> inputs,
                                Submitter& submitter);

}  // namespace stitchjit::capture
