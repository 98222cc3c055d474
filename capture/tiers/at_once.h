// The first tier: a small op whose operands are at hand runs when it is called, on the caller's
// thread. It then joins no trace. Recording and planning it would cost more than running it.
//
// Nothing here waits or reports an error. An op that cannot run now is recorded as usual.
#pragma once

#include "absl/types/span.h"
#include "capture/record/tensor.h"
#include "capture/sync/isolation.h"

namespace stitchjit::capture {

inline bool RunsAtOnce(const Place& place) {
  return place.at_once_elements != 0 && Isolation::current() == nullptr;
}

inline bool IsSmall(const Node& node) {
  return ir::ElementCount(node.shape) <= node.place->at_once_elements;
}

// Whether the op touches few elements. A gather or a write may touch few of a large array.
inline bool IsSmallOp(const Node& node, absl::Span<const Tensor> operands) {
  if (WritesInPlace(node.op)) return IsSmall(*operands[2].node);
  if (!IsSmall(node)) return false;
  const bool reduces =
      ClassOf(node.op) == ir::OpClass::kReduce || ClassOf(node.op) == ir::OpClass::kSegments;
  if (reduces && operands.back().element_count() <= kAtOnceReduced) return true;
  return IsPointwise(node.op) ||
         std::ranges::all_of(operands, [](const Tensor& x) { return IsSmall(*x.node); });
}

// Gives a value to the new node of a small op, which has no operands yet. A result with no axes
// becomes a constant. Most views are left to be recorded, since they compute nothing.
bool TryAtOnce(Node& node, absl::Span<const Tensor> operands);
// The same for a recorded routine; see RecordWithResults.
bool TryRoutineAtOnce(absl::Span<const Tensor> operands, absl::Span<Node* const> results);

// A computed array of copies of a constant. Null unless it is small.
Tensor FillAtOnce(const Node& constant, ir::Integers shape);
// A computed copy of x, off the tape. Null unless its elements are at hand.
Tensor CopyAtOnce(const Tensor& x);

}  // namespace stitchjit::capture
