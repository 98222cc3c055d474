// Steps that run routines: those that were recorded, and large matmuls on a device whose vendor has
// a library for them.
#pragma once

#include "optimizer/loops/loop_body.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// The library reads strided matrices from memory. This makes a root of any other operand.
Roots IsolateLibraryOperands(LoopBodies& bodies, Roots roots, SizeClass& size_class);

// For a statement whose operands have been isolated.
RoutineStep CallLibrary(LoopBodies& bodies, StatementId id, SizeClass& size_class);

// For a `routine` node.
RoutineStep CallRecorded(const ir::Graph& graph, ir::NodeId id);

}  // namespace stitchjit::optimizer
