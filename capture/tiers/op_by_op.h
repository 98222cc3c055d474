// The second tier: a trace that has no plan yet runs one op after another, with the one-op kernels.
// It needs neither the optimizer nor the compiler.
#pragma once

#include "absl/types/span.h"
#include "capture/tiers/costs.h"
#include "capture/tiers/timeline.h"

namespace stitchjit::capture {

// Starts the work, as a replay does, and gives every node but the views a buffer. Returns false if
// memory runs out; the nodes that it has not reached then stay pending. Hold the context's lock.
bool RunOpByOp(Place& place, absl::Span<const Moment> timeline, const Costs& costs);

}  // namespace stitchjit::capture
