// The derivative of each primitive, and what it needs the tape to keep.
#pragma once

#include <cstdint>

#include "capture/record/tensor.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::capture {

// The values that a derivative needs: a bit each for operand 0, operand 1 and the result.
using Needs = uint8_t;
inline constexpr Needs kNeedsResult = 4;
constexpr bool NeedsOperand(Needs needs, size_t position) {
  return position < 2 && (needs >> position & 1) != 0;
}

// The values needed for the gradient of the operand at `position`.
Needs NeedsOf(ir::Op op, size_t position);

// The request for the gradient of one operand of a taped op.
struct Backward {
  const TapeRef& entry;
  size_t position;
  const Tensor& g;    // The gradient of the op's result.
  bool create_graph;  // Whether the values below come with their tape.
  int64_t start;      // For a concat, where the operand begins along the axis.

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
// As AddGradient, for a slice. Adds `g` to the sliced elements only, so it costs no more than the
// slice did. `views` starts with the slice and goes towards the base, whose gradient is `total`.
void AddSliceGradient(absl::Span<const TapeEntry* const> views, const Tensor& g, Tensor& total);
void Accumulate(Tensor& total, Tensor part);

}  // namespace stitchjit::capture
