#pragma once

#include <vector>

#include "capture/program/program.h"
#include "capture/sync/isolation.h"

namespace stitchjit::capture {

// Runs a program, and starts computing its outputs. Inputs of the same shapes give the submitter
// the same signatures, however the inputs were made and however the outputs are used.
//
// The inputs come from Program::PrepareInputs, and are off the tape. Pending inputs are computed
// first. Nothing else, not even reading the outputs, needs a plan except from the submitter.
std::vector<Tensor> RunIsolated(const Program& program, absl::Span<const Tensor> inputs,
                                Submitter& submitter);

}  // namespace stitchjit::capture
