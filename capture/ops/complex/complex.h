// Complex numbers, as formulas on their two real parts. The optimizer and the devices never see
// a complex tensor, so complex ops fuse and are differentiated like any other composition.
#pragma once

#include "capture/ops/public/elementwise.h"
#include "capture/ops/public/ufuncs.h"
#include "capture/record/record.h"

namespace stitchjit::capture {

Tensor ComplexScalar(Place& place, double real, double imag);

// These take real tensors too.
Tensor Real(const Tensor& z);
Tensor Imag(const Tensor& z);

// Routines, loops and the tape have only real tensors, so they take a complex one as its two parts.
// A real tensor is its own only part.
TensorList RealParts(absl::Span<const Tensor> tensors);
// Joins the one or two parts of a tensor. The result is null if any part is.
Tensor FromParts(absl::Span<const Tensor> parts);
// The same for the first parts of a list, which it removes.
Tensor TakeParts(absl::Span<const Tensor>& parts, bool is_complex);

// The complex cases of Cast, Unary, Binary and Sign.
bool TakesComplex(ir::Op op, ir::DType dtype);
Tensor ComplexCast(const Tensor& x, ir::DType dtype);
Tensor ComplexUnary(ir::Op op, const Tensor& z);
Tensor ComplexBinary(ir::Op op, const Tensor& a, const Tensor& b);
Tensor ComplexSign(const Tensor& z);

}  // namespace stitchjit::capture
