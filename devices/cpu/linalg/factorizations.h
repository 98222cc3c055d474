// Factorisations of stacks of matrices, by LAPACK.
#pragma once

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"
#include "devices/cpu/linalg/requests.h"

namespace stitchjit::devices::cpu::linalg {

// Throws kLinalg if any of the `count` problems has no answer.
void Factorize(const Resources& resources, Factorization kind, const Variant& variant,
               int64_t count, absl::Span<const Stack> operands, absl::Span<const Stack> results);

}  // namespace stitchjit::devices::cpu::linalg
