// An immutable value, and its entry on the gradient tape if it has one.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "absl/container/inlined_vector.h"
#include "capture/nodes/node.h"
#include "capture/support/ref.h"

namespace stitchjit::capture {

using ir::DType;
using ir::Op;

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
  int64_t leaf_id = 0;  // For a leaf. An assignment makes a new leaf with the same id.
  std::atomic<bool> follows_write = false;  // It replaced an alias's entry, after a write.
  bool is_loop_parameter = false;           // A leaf that stands for a value in every turn.
  uint32_t body = 0;                        // For a leaf: the RecordingBody that made it, if any.
  Numbers attributes;
  Numbers slots;

  // Guarded by the context's tape lock. A backward pass frees them.
  absl::InlinedVector<Operand, 2> operands;
  NodeRef result;
  std::shared_ptr<const GradientRule> rule;  // See custom_gradient.h.
  bool is_freed = false;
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
  // "f32[4,3]". An index map is described with the dtype of its base.
  std::string Describe() const {
    return ir::Describe(node->is_index_map ? node->base_dtype : dtype(), shape());
  }
};

}  // namespace stitchjit::capture
