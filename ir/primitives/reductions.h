// Primitives in which each element of the result depends on a whole line of an operand.
#pragma once

#include <algorithm>

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// Reduces adjacent axes, which stay in the result with size 1.
struct Reduce {
  AxisRange axes;

  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    op.Expect(axes.first <= axes.end && axes.end <= op.rank(), "an axis is out of range");
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0); }
};

// An inclusive prefix sum or product.
struct Scan {
  int64_t axis;

  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    op.ExpectAxis(axis);
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0); }
};

// segment_sum(offsets, values): element i of the axis reduces values[offsets[i] : offsets[i + 1]].
// The node fails unless the offsets start at 0, never decrease, and end at the size of the values'
// axis. So every value is read, and a bad index among the values' operands is always found.
struct Segments {
  int64_t axis;

  size_t slot_count(size_t) const { return 2; }  // Those of Indexing::Slot.
  void Verify(const Verifier& op) const {
    op.ExpectAxis(axis);
    op.ExpectDType(0, DType::kI64);
    op.ExpectRank(0, 1);
    op.ExpectLikeResult(1);
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(1, AxisBit(axis)); }
};

// Whether a Segments node accepts these offsets for an axis of this size.
inline bool AreOffsets(Integers offsets, int64_t size) {
  return offsets.front() == 0 && offsets.back() == size && std::ranges::is_sorted(offsets);
}

// The positions that sort the last axis. The sort is stable, and NaN is the greatest value.
struct ArgSort {
  enum class Order : int64_t { kAscending, kDescending };

  Order order;

  void Verify(const Verifier& op) const { op.ExpectRank(0, op.rank()); }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(0); }
};

// [..., m, k] times [..., k, n]. The right side has the same rank as the left, or is one matrix.
struct Matmul {
  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    op.ExpectValues(1, op.node.dtype);
    if (op.operand(1).shape.size() != 2) op.ExpectRank(1, op.rank());
  }
  void RelateSizes(const SizeRelations& op) const {
    op.EquateWithResult(0, AxisBit(op.rank() - 1));
    op.EquateWithResult(1, AxisBit(op.rank() - 2));
    op.Equate(op.operand(0).shape.back(), op.operand(1).shape.end()[-2]);
  }
};

}  // namespace stitchjit::ir
