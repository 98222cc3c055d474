// Graph rewrites that hold for every input. None touches arithmetic, since few identities survive
// NaN, signed zeros and rounding; and none composes views, which index algebra does for free.
#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Merges nodes that apply one op to the same operands and slots.
ir::Graph MergeDuplicates(ir::Graph graph);

// Gives each output a computed node of its own to fill its buffer.
//   reshape(x)                    -> x, as both are the same bytes
//   an input, or a second return  -> a copy
ir::Graph SeparateOutputs(ir::Graph graph);

ir::Graph RemoveDeadNodes(ir::Graph graph);

}  // namespace stitchjit::optimizer
