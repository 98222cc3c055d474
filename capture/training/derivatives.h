// The derivative of each primitive, and what it needs the tape to keep.
#pragma once

#include <cstdint>

#include "capture/record/tensor.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {

// A set of the first two operands and the result.
using Needs = uint8_t;
inline constexpr Needs kNeedsResult = 4;
constexpr bool NeedsOperand(Needs needs, size_t position) {
  return position < 2 && (needs >> position & 1) != 0;
}

// For the gradient of one operand.
Needs NeedsOf(ir::Op op, size_t position);

// The request for the gradient of one operand of a taped op.
struct Backward {
  const TapeRef& entry;
  size_t position;
  const Tensor& g;    // The gradient of the op's result.
  bool create_graph;  // Whether the values below come with their tape.

  Tensor x() const { return operand(0); }
  Tensor y() const { return operand(1); }
  Tensor result() const { return {entry->result, create_graph ? entry : TapeRef()}; }
  const ir::Shape& shape() const { return entry->operands[position].shape; }
  ir::AxisRange axes() const { return AxesOf(entry->op, entry->attributes); }
  int64_t axis() const { return static_cast<int64_t>(axes().first); }

 private:
  Tensor operand(size_t i) const {
    return {entry->operands[i].value, create_graph ? entry->operands[i].tape : TapeRef()};
  }
};

// Adds the operand's gradient to `total`, which is null while it is zero.
void AddGradient(const Backward& request, Tensor& total);
// The same for a slice, whose gradient `g` goes to its own elements, and so costs no more than the
// slice did. `views` are the slice and the views before it, and `total` is for the operand of the
// last.
void AddInPlace(absl::Span<const TapeEntry* const> views, const Tensor& g, Tensor& total);
void Accumulate(Tensor& total, Tensor part);

}  // namespace stitchjit::capture
