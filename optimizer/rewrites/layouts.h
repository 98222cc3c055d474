#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Layout propagation. Cancels two opposite permutes that have only elementwise ops and concats, f,
// between them:
//   unpermute(f(permute(a), b)) -> f(a, unpermute(b))
// For example, the ops between two convolutions are then computed with the channels last, and fuse
// as the first one's epilogue. No sum is reordered. This leaves dead nodes.
ir::Graph PropagateLayouts(ir::Graph graph);

}  // namespace stitchjit::optimizer
