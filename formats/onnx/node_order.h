// The standard wants a graph's nodes in topological order. ONNX Runtime takes them in any order,
// so graph editors write files that are not sorted.
#pragma once

#include <vector>

#include "formats/onnx/proto.h"

namespace stitchjit::formats::onnx {

// Puts each node after those whose outputs it or its subgraphs read. Nodes that are sorted keep
// their order. Nodes on a cycle are all returned, and so one reads a name before it is defined.
std::vector<Bytes> SortedNodes(const std::vector<Bytes>& nodes);

}  // namespace stitchjit::formats::onnx
