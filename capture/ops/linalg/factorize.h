// Records a factorisation (devices/cpu/linalg/) as a routine. A GPU's operands go through the host.
#pragma once

#include "capture/record/record.h"
#include "devices/cpu/linalg/factorizations.h"

namespace stitchjit::capture::linalg {

using devices::cpu::linalg::Factorization;
using devices::cpu::linalg::Variant;

// Moves a tensor from a GPU, and leaves any other as it is.
Tensor OnHost(const Tensor& x);

// The operands have one dtype, f64 or c128, and the same batch axes. The results' shapes are those
// for one matrix, and the results are off the tape. If an operand is empty, a result is an identity
// matrix, or zeros if it is no matrix.
TensorList Factorize(Factorization kind, const Variant& variant, absl::Span<const Tensor> operands,
                     absl::Span<const ArrayType> results);

// x, which fails with the error `linalg` and this message if any of `failed` is true.
Tensor Unless(const Tensor& failed, const char* message, const Tensor& x);

}  // namespace stitchjit::capture::linalg
