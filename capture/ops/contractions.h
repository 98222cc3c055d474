// Matmul, and the sums of products that come down to it.
#pragma once

#include <string>

#include "capture/record/tensor.h"

namespace stitchjit::capture {

Tensor Matmul(const Tensor& a, const Tensor& b);
// NumPy's notation: "ij,jk->ik", with "..." for axes that broadcast. Of several operands, the pair
// with the smallest product goes first.
Tensor Einsum(const std::string& subscripts, absl::Span<const Tensor> operands);
// Contracts the axes of `a` with those of `b`, in pairs.
Tensor TensorDot(const Tensor& a, const Tensor& b, ir::Integers a_axes, ir::Integers b_axes);
// The sum of conj(a) * b along an axis. The other axes broadcast.
Tensor VecDot(const Tensor& a, const Tensor& b, int64_t axis);

}  // namespace stitchjit::capture
