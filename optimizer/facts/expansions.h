// An expansion is a value with more elements than any array that it is computed from, because its
// operands were broadcast against each other. The distances between all pairs of n points are one:
// n * n elements, from n * 3. A program that only reduces an expansion needs little memory, if the
// expansion is never stored whole. Four passes see to that:
//
//   rewrites/sink_reduced_axes.h   reorders the axes, if a reduction could not otherwise inline it
//   rewrites/unroll_reductions.h   makes a short inner reduction part of its consumers' loops
//   schedule/chains.h              computes what kernels pass to each other a band at a time
//   rewrites/rematerialize.h       computes an expansion again for readers that cannot share bands
#pragma once

#include <optional>
#include <vector>

#include "ir/graph.h"
#include "optimizer/facts/size_class.h"

namespace stitchjit::optimizer {

// Nodes may be appended to the graph between questions.
class Expansions {
 public:
  Expansions(const ir::Graph& graph, SizeClass& size_class)
      : graph_(graph), size_class_(size_class) {}

  // Whether the node is an expansion at some sizes. This adds no guard.
  bool Contains(ir::NodeId id);
  // Whether it is several times larger than its sources, and has at least `least` elements.
  bool IsLarge(ir::NodeId id, int64_t least = kUncachedElements);

  // Too many to keep in a core's caches.
  static constexpr int64_t kUncachedElements = int64_t{1} << 20;
  // Enough that vectors across the results repay the compile of a kernel for these sizes alone.
  static constexpr int64_t kManyElements = int64_t{1} << 13;

 private:
  std::optional<ir::Polynomial> FindSource(const ir::Node& node) const;

  const ir::Graph& graph_;
  SizeClass& size_class_;
  // For each expansion, the elements of the largest other value that it is computed from.
  std::vector<std::optional<ir::Polynomial>> sources_;
};

}  // namespace stitchjit::optimizer
