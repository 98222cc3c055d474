// Algorithms on vectors of positions.
#pragma once

#include <cstdint>

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

struct Bounds {
  int64_t least, most;
};
// The values are not empty.
Bounds BoundsOf(absl::Span<const int64_t> values);

// How often each position in `counts` occurs among the values. Other values are ignored.
void CountEach(const Resources& resources, absl::Span<const int64_t> values,
               absl::Span<int64_t> counts);

}  // namespace stitchjit::devices::cpu
