// Keeps each kernel's arguments within what one launch of a SIMT device can pass.
#pragma once

#include "optimizer/facts/device_facts.h"
#include "optimizer/loops/loop_body.h"

namespace stitchjit::optimizer {

// Whether a kernel of these statements is sure to fit. Always true on other devices.
bool FitsOneLaunch(LoopBodies& bodies, const Space& space, absl::Span<const StatementId> members,
                   const DeviceFacts& device);

// Splits each statement that does not fit a launch alone, by making roots of its operands. The new
// statements may need splitting in turn.
Roots SplitWideStatements(LoopBodies& bodies, Roots roots, const DeviceFacts& device);

}  // namespace stitchjit::optimizer
