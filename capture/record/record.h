// Appends one primitive to the trace and the tape. Callers have checked and promoted its operands.
#pragma once

#include <array>
#include <utility>

#include "absl/types/span.h"
#include "capture/nodes/layout.h"
#include "capture/record/tensor.h"
#include "ir/primitives/primitives.h"
#include "ir/scalar.h"

namespace stitchjit::capture {

// The attributes are encoded, as in Encode(ir::Flip{axis}); see ir/primitives/.
struct Primitive {
  ir::Op op;
  ir::DType dtype;
  ir::Integers shape;
  ir::Integers attributes = {};
  ir::Integers slots = {};
  bool stays_pending = false;  // It does not run at once, so that the optimizer can see it.
};

// Throws unless a tensor may have this shape.
void CheckShape(ir::Integers shape);

// Consumes the operands, as std::move does. An empty result is computed at once, so no trace has a
// size of 0. With a complex dtype the primitive must be linear, because it is applied to each part.
Tensor RecordMany(const Primitive& primitive, absl::Span<Tensor> operands);

template <typename... Operands>
Tensor Record(const Primitive& primitive, Operands&&... operands) {
  Tensor list[] = {std::forward<Operands>(operands)...};
  return RecordMany(primitive, absl::MakeSpan(list));
}

using TensorList = absl::InlinedVector<Tensor, 4>;

struct ArrayType {
  ir::DType dtype;
  ir::Shape shape;
};

// Records a routine node, and returns a result of each type. Moves from the operands, which are on
// one device and off the tape. Empty results are computed at once, and the routine omits them.
TensorList RecordWithResults(ir::RoutineKind kind, absl::Span<Tensor> operands,
                             absl::Span<const ArrayType> types);

// Applies the view `node` to another operand, which has the shape of the node's own.
Tensor RecordLike(const Node& node, Tensor operand);
// `flat` is a vector. The offset and the strides count elements.
Tensor StridedView(const Tensor& flat, int64_t offset, ir::Integers shape, ir::Integers strides);
// See Node::is_window.
Tensor RecordWindow(NodeRef base, const Window& window);

// For an op on an empty operand, whose result is `known` in advance. Records only the tape entry.
Tensor RecordTrivial(const Primitive& primitive, absl::Span<const Tensor> operands,
                     const Tensor& known);

// A complex tensor, from f32 or f64 parts of one shape.
Tensor Pair(Tensor real, Tensor imag, bool is_host_scalar = false);

Tensor RecordInput(Place& place, ir::DType dtype, ir::Integers shape, devices::BufferRef buffer);
// See Node::is_uncommitted and Node::is_host_scalar. A host scalar is uncommitted too.
enum class ConstantKind : uint8_t { kCommitted, kUncommitted, kHostScalar };
Tensor RecordConstant(Place& place, ir::Scalar value, ConstantKind kind = ConstantKind::kCommitted);
// `x` is real, is not a view, and is on another device of the same context.
Tensor RecordTransfer(Tensor x, Place& place);
Tensor RecordIota(Place& place, int64_t count);
// The identity index map; see capture/ops/index_map.h.
NodeRef RecordPositions(Place& place, ir::Integers shape, ir::DType base_dtype);

// While an OpLabel exists, ops that this thread records cite `op`, and `label` unless it is null,
// in errors found at replay, such as a bad index. Both strings must outlive the context's work.
class OpLabel {
 public:
  OpLabel(const char* op, const char* label)
      : outer_(std::exchange(
            slots_, {reinterpret_cast<intptr_t>(op), reinterpret_cast<intptr_t>(label)})) {}
  OpLabel(const OpLabel&) = delete;
  OpLabel& operator=(const OpLabel&) = delete;
  ~OpLabel() { slots_ = outer_; }

  static ir::Integers slots() { return slots_; }

 private:
  static inline thread_local constinit std::array<int64_t, 2> slots_ = {};
  std::array<int64_t, 2> outer_;
};

}  // namespace stitchjit::capture
