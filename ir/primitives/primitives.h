// All the primitives, and their rules for a node whose op is known only at run time.
#pragma once

#include "ir/primitives/elementwise.h"
#include "ir/primitives/indexing.h"
#include "ir/primitives/reductions.h"
#include "ir/primitives/routines.h"
#include "ir/primitives/views.h"

namespace stitchjit::ir {

// Throws an internal error that names the first ill-formed node, and the pass that produced it.
void Verify(const Graph& graph, const char* producer);

// Reports each pair of sizes that the node's op forces to be equal.
void RelateSizes(const SizeRelations& operation);

// The index map of any view but a reshape.
AffineMap<int64_t> MapIndex(Op view, Integers attributes, const ViewSizes<int64_t>& sizes);
AffineMap<Polynomial> MapIndex(const Operation& view);

// The axes that a reduction of any kind, a scan, gather, scatter, concat, flip or windows works
// along.
AxisRange AxesOf(Op op, Integers attributes);

}  // namespace stitchjit::ir
