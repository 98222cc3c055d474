// Graph rewrites that hold for every input. None changes arithmetic, because few identities hold
// for NaN, signed zeros and rounding. None composes views, because the index algebra does that.
#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Common subexpression elimination.
ir::Graph MergeDuplicates(ir::Graph graph);

// A routine needs only the bytes of its operands, and an in-place write only the bytes of its base,
// since each knows the shapes. So for those operands:
//   reshape(x), or a copy of x        -> x
ir::Graph BypassReshapes(ir::Graph graph);

// Makes each output a distinct computed node, which fills that output's buffer:
//   reshape(x), or a copy of x        -> x, as the bytes are the same
//   an input, or a repeated output    -> a copy
ir::Graph SeparateOutputs(ir::Graph graph);

ir::Graph RemoveDeadNodes(ir::Graph graph);

}  // namespace stitchjit::optimizer
