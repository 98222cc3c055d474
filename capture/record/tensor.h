// An immutable value, and its place on the gradient tape if it has one.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/container/inlined_vector.h"
#include "capture/context.h"
#include "capture/nodes/node.h"
#include "capture/support/ref.h"

namespace stitchjit::capture {

class GradientRule;
struct TapeEntry;
using TapeRef = Ref<TapeEntry>;

// One op on the tape, with only those values that its derivative needs. A leaf has op kInput.
struct TapeEntry final : Counted, Pooled<TapeEntry> {
  struct Operand {
    TapeRef tape;   // Null if no gradient flows to it.
    NodeRef value;  // Null if not needed.
    ir::DType dtype;
    ir::Shape shape;
  };

  [[gnu::noinline]] static void Destroy(TapeEntry* entry) {
    DeleteChain(entry, [](TapeEntry& dying, auto drop) {
      for (Operand& operand : dying.operands) drop(operand.tape.release());
      return true;
    });
  }

  ir::Op op = ir::Op::kInput;
  int64_t lineage = 0;  // Of a leaf. Those that replace it on assignment have the same.
  std::atomic<bool> follows_write = false;  // A handle got it in place of another entry.
  Numbers attributes;
  Numbers slots;

  // Guarded by the context's tape lock. Taking a gradient clears them.
  absl::InlinedVector<Operand, 2> operands;
  NodeRef result;
  std::shared_ptr<const GradientRule> rule;  // See custom_gradient.h.
  bool spent = false;
  TapeEntry* link = nullptr;  // For DeleteChain.
};

struct Tensor {
  NodeRef node;
  TapeRef tape = {};

  explicit operator bool() const { return !!node; }
  ir::DType dtype() const { return node->dtype; }
  const ir::Shape& shape() const { return node->shape; }
  int64_t rank() const { return std::ssize(node->shape); }
  int64_t element_count() const { return ir::ElementCount(node->shape); }
  Place& place() const { return *node->place; }

  Tensor Detached() const { return {node}; }
  // Of a complex tensor: 0 for the real part, 1 for the imaginary.
  Tensor Part(size_t which) const {
    return {NodeRef::Share(node->operands[which]), tape ? tape->operands[which].tape : TapeRef()};
  }
  // "f32[4,3]". An index map reads as the view that it stands for.
  std::string Describe() const {
    return ir::Describe(node->is_index_map ? node->base_dtype : dtype(), shape());
  }
};

}  // namespace stitchjit::capture
