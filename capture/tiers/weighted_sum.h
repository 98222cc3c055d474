// A matrix-vector product is recorded as a sum of a product. One one-op kernel does both, so the
// product need not be stored.
#pragma once

#include <optional>

#include "capture/nodes/node.h"

namespace stitchjit::capture {

struct WeightedSum {
  const Node* terms;
  const Node* weights;  // One for each position along the summed axes.
};

// Empty unless `sum` adds up `product`, which nothing else refers to, and a kernel has that form.
std::optional<WeightedSum> AsWeightedSum(const Node& product, const Node& sum);

}  // namespace stitchjit::capture
