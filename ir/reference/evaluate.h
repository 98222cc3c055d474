// The reference evaluator: slow, plain, and independent of the optimizer and code generator.
// It is the oracle of the tests and of the checking mode, and never computes a user's result.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "ir/graph.h"
#include "ir/reference/estimate.h"

namespace stitchjit::ir {

struct ReferenceArray {
  DType dtype = DType::kF32;
  Shape shape;
  std::vector<Estimate> elements;  // Row-major.
  // The array depends on a routine with no reference, or on an index that may be out of range.
  bool may_fail = false;

  // Describes the first element of the dense array `actual` that is out of tolerance.
  std::optional<std::string> FindMismatch(const void* actual) const;
};

// Returns the graph's outputs. Each input points to a dense array, except that the input
// which holds a routine points to its RoutineReference.
std::vector<ReferenceArray> EvaluateReference(const Graph& graph, Integers slots,
                                              absl::Span<const void* const> inputs);

}  // namespace stitchjit::ir
