// The checking mode: compares a replay with the reference evaluator.
#pragma once

#include <vector>

#include "devices/device.h"
#include "ir/reference/evaluate.h"

namespace stitchjit::devices {

// Evaluates the outputs of `graph`. Call this before the replay overwrites its donated inputs.
std::vector<ir::ReferenceArray> Expect(Device& device, const ir::Graph& graph, ir::Integers slots,
                                       absl::Span<const BufferRef> inputs);

// Fails each output that differs from what is expected.
void Compare(Device& device, const std::vector<ir::ReferenceArray>& expected,
             absl::Span<const BufferRef> outputs);

}  // namespace stitchjit::devices
