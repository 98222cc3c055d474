// Chooses which nodes are computed once, and which are inlined into each of their users.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "optimizer/facts/device_facts.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// For each node, whether it is a root: a node that is computed once, by a statement of its own, as
// with Halide's compute_root. Every other node is inlined into each statement that uses it. A root
// is written to memory only if it is an output, or another kernel reads it.
using Roots = std::vector<bool>;

// No statement's expression is deeper, so code that walks one may recurse.
inline constexpr int kMaxExpressionDepth = 48;

Roots ChooseRoots(const ir::Graph& graph, const DeviceFacts& device, SizeClass& size_class);

}  // namespace stitchjit::optimizer
