// Chooses the storage of each write, so that its cost is that of the elements it touches.
//
// By default a write is in place: it takes over the array of its base. The base is copied first
// only if its old value is needed afterwards. The alternative is an overlay, which computes a whole
// new array, and selects the written value inside the index map and the base outside it.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"
#include "optimizer/loops/loop_body.h"
#include "optimizer/loops/roots.h"

namespace stitchjit::optimizer {

// Repairs the writes that cannot be in place because they read elements that they also overwrite.
// A stencil over most of its base becomes an overlay, as do the boundary writes that follow it, so
// successive steps alternate between two buffers. For any other such write, the values become a
// root, and are copied in once complete. `trial` is the graph lowered with the present `roots`.
// Returns whether there is any overlay.
bool ChooseStorage(ir::Graph& graph, Roots& roots, LoopBodies& trial, const DeviceFacts& device,
                   SizeClass& size_class);

// Orders the roots so that the readers of a base precede the write that overwrites it. If a reader
// also depends on that write, as in a swap of two rows, the small part that it reads from the old
// base becomes a new root.
std::vector<ir::NodeId> OrderReadsBeforeWrites(const ir::Graph& graph, Roots& roots,
                                               SizeClass& size_class);

}  // namespace stitchjit::optimizer
