// How a sync treats the tensors that the host holds but has not requested.
#pragma once

#include "absl/types/span.h"
#include "capture/nodes/node.h"

namespace stitchjit::capture {

// Appends to `goals` the nodes to compute for those `held` tensors that are on `place`.
// Broadcasts are not expanded, and constants are not stored. A small view is copied to its own
// buffer if it alone keeps its base alive, or if its base is `abandoned`. Hold the context's lock.
void AppendHeld(const Place& place, absl::Span<const NodeRef> held, NodeRefs& goals,
                const Node* abandoned = nullptr);

// Gives a view the buffer `copy`, without a plan or a kernel. The base must be ready in host
// memory.
void CopyOnHost(Node& view, devices::BufferRef copy);

}  // namespace stitchjit::capture
