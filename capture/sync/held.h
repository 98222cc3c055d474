// What a sync does about the tensors that the host holds, but has not asked for.
#pragma once

#include "absl/types/span.h"
#include "capture/nodes/node.h"

namespace stitchjit::capture {

// Appends to `roots` what to compute of those `held` that are on the device. A broadcast is not
// expanded, nor a constant stored. A small view gets a buffer of its own if it alone keeps its base
// alive, or if its base is `abandoned`. Hold the context's lock.
void AppendHeld(const Place& place, absl::Span<const NodeRef> held, NodeRefs& roots,
                const Node* abandoned = nullptr);

}  // namespace stitchjit::capture
