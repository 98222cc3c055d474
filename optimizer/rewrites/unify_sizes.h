#pragma once

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// A recorded graph gives every size a slot of its own. This gives one slot to all sizes that the
// ops force to be equal, and writes a merged axis as the product of its parts.
//
// Sizes that only happen to be equal keep separate slots, with one guarded exception: when an axis
// that was merged from [a, b] is split into [c, d], and a equals c, the plan assumes that it always
// will.
ir::Graph UnifySizes(ir::Graph graph, SizeClass& size_class);

}  // namespace stitchjit::optimizer
