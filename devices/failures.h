#pragma once

#include "absl/types/span.h"
#include "devices/allocator.h"
#include "devices/plan.h"

namespace stitchjit::devices {

// Before a replay: sets the slot of each rescue whose value depends on an input that has failed.
void PrepareRescues(const Plan& plan, absl::Span<const BufferRef> inputs, Registers& slots);

// After a replay: gives each output the failure of an input or a bad index that it depends on, or
// none. An output may be one of the inputs' buffers.
void MarkFailures(const Plan& plan, ir::Integers slots, absl::Span<const Fault> faults,
                  absl::Span<const BufferRef> inputs, absl::Span<const BufferRef> outputs);

}  // namespace stitchjit::devices
