// Decides the storage of each write, so that it costs what it touches.
//
// A write goes in place: it takes over the array of its base, which is copied only if something
// still needs the old value afterwards. The alternative is an overlay, which computes a new array
// element by element, taking the written value inside the map and the base outside it.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "optimizer/loops/formula.h"
#include "optimizer/loops/roots.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

// Given a trial of the statements, changes the writes that cannot go in place as they are, because
// they read elements that they also overwrite. A stencil over most of its base becomes an overlay,
// together with the boundary writes that follow it, so its steps alternate between two buffers. For
// any other, the values become a root, and are written once they are complete. Returns whether it
// made any overlay.
bool ChooseStorage(ir::Graph& graph, Roots& roots, Formulas& trial, const DeviceFacts& device,
                   SizeClass& size_class);

// The roots in an order in which the readers of a base come before the write that overwrites it.
// Where a reader needs the write too, as in a swap of two rows, the small part that it reads
// becomes a root of its own.
std::vector<ir::NodeId> OrderReadsBeforeWrites(const ir::Graph& graph, Roots& roots,
                                               SizeClass& size_class);

}  // namespace stitchjit::optimizer
