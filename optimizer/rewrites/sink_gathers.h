#pragma once

#include "ir/graph.h"

namespace stitchjit::optimizer {

// Moves a gather that takes one element along its axis, such as the class of a label, through the
// elementwise ops that produce its source:
//   take(f(a, b), i) -> f(take(a, i), take(b, i))
// The source then need not be stored for the gather. Bits do not change, because an op rounds the
// same wherever it runs. This leaves dead nodes.
ir::Graph SinkGathers(ir::Graph graph);

}  // namespace stitchjit::optimizer
