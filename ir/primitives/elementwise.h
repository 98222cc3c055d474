// Sources, and primitives that compute each element from the same element of each operand.
#pragma once

#include "ir/primitives/rules.h"

namespace stitchjit::ir {

// An array that is already computed.
struct Input {
  int64_t position;  // Among the graph's inputs.

  void Verify(const Verifier&) const {}
  void RelateSizes(const SizeRelations&) const {}
};

// A scalar. Its one slot holds its bits.
struct Constant {
  size_t slot_count(size_t) const { return 1; }
  void Verify(const Verifier&) const {}
  void RelateSizes(const SizeRelations&) const {}
};

// The row-major position of each element, as i64.
struct Iota {
  void Verify(const Verifier&) const {}
  void RelateSizes(const SizeRelations&) const {}
};

// The operands have the result's dtype, and broadcast to its shape as in NumPy.
struct Elementwise {
  void Verify(const Verifier& op) const {
    for (size_t i = 0; i < op.operand_count(); ++i) op.ExpectValues(i, op.node.dtype);
    op.ExpectOperandsBroadcast();
  }
  void RelateSizes(const SizeRelations& op) const { op.EquateAllWithResult(); }
};

// A cast or a predicate: the operands share a dtype, which need not be the result's.
struct Converting : Elementwise {
  void Verify(const Verifier& op) const {
    for (size_t i = 0; i < op.operand_count(); ++i) op.ExpectValues(i, op.operand(0).dtype);
    op.ExpectOperandsBroadcast();
  }
};

// where(condition, a, b)
struct Where : Elementwise {
  void Verify(const Verifier& op) const {
    op.ExpectDType(0, DType::kBool);
    op.ExpectValues(1, op.node.dtype);
    op.ExpectValues(2, op.node.dtype);
    op.ExpectOperandsBroadcast();
  }
};

// rescue(value, fallback) is the fallback if the value depends on an input that has failed, and
// otherwise the value. Replay sets the one slot to 1 in the first case.
struct Rescue : Elementwise {
  size_t slot_count(size_t) const { return 1; }
};

// A copy from another device. A sync starts the copy itself, so no graph contains one.
struct Transfer {
  int64_t source;  // The number of the operand's device in its context.

  void Verify(const Verifier& op) const { op.Reject("a graph cannot span devices"); }
  void RelateSizes(const SizeRelations&) const {}
};

}  // namespace stitchjit::ir
