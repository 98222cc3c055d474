// A trace in the order in which the host recorded it. That order keeps each read of an array ahead
// of the next write to it, and repeats as the host's loops do.
#pragma once

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "capture/sync/trace.h"

namespace stitchjit::capture {

struct Moment {
  Node* node;
  ir::Op op;
  bool is_stored;  // The sync has to leave it in a buffer.
  // A view that has to be copied out of its base. Often the base is about to be overwritten, and
  // would otherwise be copied whole.
  bool is_copied;
  bool outlives;     // Something outside the trace refers to it.
  int32_t last_use;  // The last moment that reads it, itself or through a view.
};

// Leaves out the nodes that take no work: inputs, index maps, and constants that are not stored.
std::vector<Moment> TimelineOf(const Trace& trace);

}  // namespace stitchjit::capture
