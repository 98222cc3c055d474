#pragma once

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// A reduction over k of a large expansion [k, i, j] (facts/expansions.h) has i and j together as
// its columns. An operand that is broadcast along just one of them would need a division for each
// element, so the expansion would be stored instead. This computes the expansion as [i, k, j], by
// permuting its small operands. Each sum keeps its order, and each i can be a band of its own.
ir::Graph SinkReducedAxes(ir::Graph graph, SizeClass& size_class);

}  // namespace stitchjit::optimizer
