#pragma once

#include "ir/graph.h"
#include "optimizer/facts/device_facts.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// Unrolls each short reduction whose result is a large expansion (facts/expansions.h), such as the
// sum over the coordinates of all pairs of points. It becomes elementwise ops on slices of the
// small operands, in the order in which the device's kernels would add. Its consumers then inline
// it, and their vectors run across its results.
ir::Graph UnrollReductions(ir::Graph graph, const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
