#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Lets values stay in the layout that they are made in, when their users turn them back to it:
//   unpermute(f(permute(a), b)) -> f(a, unpermute(b))
// for any run of elementwise ops and concats f. What lies between two convolutions is then computed
// with the channels last, and so as an epilogue. No sum is reordered. It leaves dead nodes.
ir::Graph CarryLayouts(ir::Graph graph);

}  // namespace stitchjit::optimizer
