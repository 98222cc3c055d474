// The choice between recomputing a value and giving it a home.
#pragma once

#include <vector>

#include "ir/graph.h"
#include "optimizer/device_facts.h"

namespace stitchjit::optimizer {

// For each node, whether it is a root: computed once, by a statement of its own. Every other node
// is computed afresh inside each statement that uses it. A root reaches memory only if a different
// kernel reads it.
using Roots = std::vector<bool>;

// No statement's expression is deeper, so code that walks one may recurse.
inline constexpr int kMaxExpressionDepth = 48;

Roots ChooseRoots(const ir::Graph& graph, const DeviceFacts& device);

}  // namespace stitchjit::optimizer
