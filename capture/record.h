// Appends one primitive to the trace and the tape. Callers have checked and promoted its operands.
#pragma once

#include <utility>

#include "absl/types/span.h"
#include "capture/tensor.h"
#include "ir/scalar.h"

namespace stitchjit::capture {

// See ir/op.h for attributes and slots.
struct Primitive {
  ir::Op op;
  ir::DType dtype;
  ir::Integers shape;
  ir::Integers attributes = {};
  ir::Integers slots = {};
};

// Throws unless a tensor may have this shape.
void CheckShape(ir::Integers shape);

// Moves from the operands. An empty result is computed at once, so no trace has a size of 0.
Tensor RecordMany(const Primitive& primitive, absl::Span<Tensor> operands);

template <typename... Operands>
Tensor Record(const Primitive& primitive, Operands&&... operands) {
  Tensor list[] = {std::forward<Operands>(operands)...};
  return RecordMany(primitive, absl::MakeSpan(list));
}

// For an op on an empty operand, whose result is `known` without computing it: only the tape
// hears of the op.
Tensor RecordKnown(const Primitive& primitive, absl::Span<const Tensor> operands,
                   const Tensor& known);

Tensor RecordInput(Place& place, ir::DType dtype, ir::Integers shape, devices::BufferRef buffer);
Tensor RecordConstant(Place& place, ir::Scalar value, bool is_host_scalar = false);
Tensor RecordIota(Place& place, int64_t count);

}  // namespace stitchjit::capture
