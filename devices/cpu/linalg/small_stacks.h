// Stacks of small real matrices, with one matrix in each lane of a vector.
#pragma once

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"
#include "devices/cpu/linalg/requests.h"

namespace stitchjit::devices::cpu::linalg {

// As Factorize. Returns false, having done nothing, if the call is of another kind.
bool TryInLanes(const Resources& resources, Factorization kind, const Variant& variant,
                int64_t count, absl::Span<const Stack> operands, absl::Span<const Stack> results);

}  // namespace stitchjit::devices::cpu::linalg
