#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// A large expansion (facts/expansions.h) is stored whole if its readers cannot take it in the same
// bands, as when a variance reads it once before its mean is known, and once after. This gives each
// reader a copy of its own, unless the readers are many. `stored` says which nodes the graph's plan
// has as whole temporaries. Returns nothing if there is no such expansion.
std::optional<ir::Graph> Rematerialize(const ir::Graph& graph, const std::vector<bool>& stored,
                                       SizeClass& size_class);

}  // namespace stitchjit::optimizer
