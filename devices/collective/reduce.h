// The arithmetic of a reduction over ranks. MPI's own reductions have no half types, leave NaN
// undefined, and may add in an order that depends on the network.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "ir/dtype.h"

namespace stitchjit::devices::collective {

// The numbers are public: they equal the SJ_REDUCE_ constants.
enum class Reduction : uint8_t { kSum = 1, kMean = 2, kMax = 3, kMin = 4 };

// `terms` has `count` elements from each rank in turn, which are combined in that order. Half types
// are rounded once, integers wrap, and NaN wins.
//
// Each rank has a weight, which only a mean uses. A mean needs floats. It ignores terms whose
// weight is 0, and gives 0 if all weights are.
void ReduceOverRanks(Reduction reduction, ir::DType dtype, absl::Span<const double> weights,
                     const std::byte* terms, int64_t count, std::byte* results);

}  // namespace stitchjit::devices::collective
