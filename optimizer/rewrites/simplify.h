// Graph rewrites that hold for every input. None touches arithmetic, since few identities survive
// NaN, signed zeros and rounding; and none composes views, which index algebra does for free.
#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Merges nodes that apply one op to the same operands and slots.
ir::Graph MergeDuplicates(ir::Graph graph);

// A gather that picks one element of each line, such as a label's, computes it afresh:
//   take(f(a, b), i) -> f(take(a, i), take(b, i))
// The lines then need not be stored for it. Each op rounds alike wherever it runs.
ir::Graph SinkPicks(ir::Graph graph);

// A routine knows its operands' shapes, and a write in place that of its base, so they need
// only the bytes:
//   reshape(x), or a copy of x    -> x
ir::Graph BypassReshapes(ir::Graph graph);

// Gives each output a computed node of its own to fill its buffer.
//   reshape(x), or a copy of x    -> x, as both are the same bytes
//   an input, or a second return  -> a copy
ir::Graph SeparateOutputs(ir::Graph graph);

ir::Graph RemoveDeadNodes(ir::Graph graph);

}  // namespace stitchjit::optimizer
