// Ops that repeat, shift or extend a tensor's elements.
#pragma once

#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// The numbers are public: they equal the SJ_PAD_ constants.
enum class PadMode : uint8_t { kConstant, kEdge, kReflect, kSymmetric, kWrap };

// `before` and `after` have an entry for each axis. `value` is for kConstant; null means 0.
Tensor Pad(const Tensor& x, ir::Integers before, ir::Integers after, PadMode mode,
           const Tensor& value);

// Without an axis, these two work on the flattened tensor. Roll then restores the shape.
Tensor Roll(const Tensor& x, int64_t shift, std::optional<int64_t> axis);
// Unless `counts` is a host scalar, this waits for it.
Tensor Repeat(const Tensor& x, const Tensor& counts, std::optional<int64_t> axis);

Tensor Tile(const Tensor& x, ir::Integers counts);
// Differences of neighbours, taken `order` times.
Tensor Diff(const Tensor& x, int64_t order, int64_t axis);

}  // namespace stitchjit::capture
