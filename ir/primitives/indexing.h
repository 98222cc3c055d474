// Primitives that read or write elements at computed positions.
#pragma once

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// How a gather or scatter treats its indices.
enum class IndexMode : int64_t {
  kChecked,    // An index must be in [0, size).
  kWrapped,    // A negative index counts from the end, so it must be in [-size, size).
  kUnchecked,  // The library computed the indices, and knows that they are in range.
};

// What gather and scatter share. Their second operand holds positions along `axis`.
struct Indexing {
  // For the error about a bad index: the addresses of the public op's name and of the user's
  // label. Either may be 0.
  enum Slot { kOpName, kLabel };

  int64_t axis;
  IndexMode mode;

  size_t slot_count(size_t) const { return 2; }
  // The bound on the indices. A scatter uses its own shape, because its base may have been replaced
  // by a reshape of the same bytes.
  const Polynomial& Bound(const Operation& op) const {
    return (op.node.op == Op::kGather ? op.operand(0) : op.node).shape[axis];
  }

 protected:
  void VerifyIndices(const Verifier& op) const {
    op.ExpectAxis(axis);
    op.ExpectDType(1, DType::kI64);
    op.ExpectRank(1, op.rank());
  }
};

// take(x, indices), as NumPy's take_along_axis. The operands broadcast on the other axes.
struct Gather : Indexing {
  void Verify(const Verifier& op) const {
    op.ExpectLikeResult(0);
    VerifyIndices(op);
  }
  void RelateSizes(const SizeRelations& op) const {
    op.EquateWithResult(0, AxisBit(axis));
    op.EquateWithResult(1);
  }
};

// scatter(base, indices, updates) is the base with the updates stored, or added, in index order.
struct Scatter : Indexing {
  void Verify(const Verifier& op) const {
    op.ExpectValues(0, op.node.dtype);
    VerifyIndices(op);
    op.ExpectLikeResult(2);
  }
  void RelateSizes(const SizeRelations& op) const {
    op.EquateWithResult(0);
    op.EquateWithResult(1, AxisBit(axis));
    op.EquateWithResult(2, AxisBit(axis));
    op.EquateShapes(op.operand(1).shape, op.operand(2).shape);
  }
};

// searchsorted(sorted, values). The sorted vector has at least two elements.
struct Search {
  enum class Side : int64_t { kLeft, kRight };  // Of any elements equal to the value.

  Side side;

  void Verify(const Verifier& op) const {
    for (const size_t i : {0, 1}) op.ExpectValues(i, op.operand(0).dtype);
    op.ExpectRank(0, 1);
    op.ExpectRank(1, op.rank());
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateWithResult(1); }
};

struct Concat {
  int64_t axis;

  void Verify(const Verifier& op) const {
    op.ExpectAxis(axis);
    for (size_t i = 0; i < op.operand_count(); ++i) op.ExpectLikeResult(i);
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateAllWithResult(AxisBit(axis)); }
};

// write(base, map, values) is the base with the values stored at the positions in the map. The map
// has the shape of the values, and holds a distinct row-major position in the base for each value.
// The map is a chain of views of an iota; see capture/ops/index_map.h.
//
// `write` updates the base's buffer in place. `overlay` means the same, and fills a new buffer.
struct Write {
  void Verify(const Verifier& op) const {
    op.ExpectValues(0, op.node.dtype);
    op.ExpectDType(1, DType::kI64);
    op.ExpectValues(2, op.node.dtype);
  }
  void RelateSizes(const SizeRelations& op) const {
    const Node* map = &op.operand(1);
    op.EquateShapes(map->shape, op.operand(2).shape);
    op.EquateWithResult(0);
    while (ClassOf(map->op) == OpClass::kView) map = &op.graph.operand(*map, 0);
    if (map->op == Op::kIota) op.EquateShapes(map->shape, op.node.shape);
  }
};

}  // namespace stitchjit::ir
