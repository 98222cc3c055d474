// Large matmuls on a device whose vendor has a library for them. Whether one goes there depends on
// its dtype and sizes alone, since the library sums in its own order.
#pragma once

#include "optimizer/loops/formula.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

bool SuitsLibrary(const ir::Graph& graph, const ir::Node& matmul, SizeClass& size_class);

// Adds as roots the operands of such matmuls that are not yet strided matrices in memory.
Roots IsolateLibraryOperands(Formulas& formulas, Roots roots, SizeClass& size_class);

// Its operands have been isolated.
Call CallLibrary(Formulas& formulas, StatementId id, SizeClass& size_class);

}  // namespace stitchjit::optimizer
