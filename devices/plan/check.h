// The checking mode: compares a replay with the reference evaluator.
#pragma once

#include <vector>

#include "devices/device.h"
#include "ir/reference/evaluate.h"

namespace stitchjit::devices {

// Call it before the replay, while donated inputs are still whole.
std::vector<ir::ReferenceArray> Expect(Device& device, const ir::Graph& graph, ir::Integers slots,
                                       absl::Span<const BufferRef> inputs);

// Fails each output that differs.
void Compare(Device& device, const std::vector<ir::ReferenceArray>& expected,
             absl::Span<const BufferRef> outputs);

}  // namespace stitchjit::devices
