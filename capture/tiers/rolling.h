// Rolls a long trace back into the loop that recorded it.
//
// The trace is split where its ops repeat, so that each piece holds the same few turns of the loop.
// Each piece is then a sync of its own. The pieces have one signature, and so share one small plan,
// whatever their sizes and offsets are, and wherever the trace began and ended.
#pragma once

#include <vector>

#include "absl/types/span.h"
#include "capture/tiers/timeline.h"

namespace stitchjit::capture {

// A shorter trace cannot be split.
inline constexpr size_t kMinRolledNodes = 128;

// The nodes that each piece has to store, in order. Empty if nothing repeats.
std::vector<NodeRefs> Roll(absl::Span<const Moment> timeline);

}  // namespace stitchjit::capture
