// A result such as a planar image, whose first axis is a pixel's channels, is best computed pixel
// by pixel: its reads are then dense, and once the narrow rows are unrolled, so are its writes.
#pragma once

#include "optimizer/loops/inliner.h"
#include "optimizer/loops/statement.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

// Turns the statements of large results that have a narrow axis along which they read best.
void TurnNarrowAxes(Program& program, Inliner& inliner, SizeClass& size_class);

// The element of `shape` at a row and column of the space that has `axis` as its columns.
Index TurnedIndex(ir::SymbolicShape shape, size_t axis, IndexAlgebra& algebra);

}  // namespace stitchjit::optimizer
