// Other versions of a kernel, for a launch that has become hot. Each takes the same arguments and
// scratch as the first, and gives the same bits.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/kernel.h"

namespace stitchjit::optimizer {

// For each argument, its value if that is to be relied on.
using Constants = std::vector<std::optional<int64_t>>;

// With those numbers built in. Where the rows then turn out to be a few elements long, its vectors
// go across them.
Kernel Specialise(Kernel kernel, const Constants& constants);

// The arrangements that are worth timing for a launch of this much work, the likeliest first.
std::vector<Kernel> Candidates(const Kernel& kernel, int64_t work);

}  // namespace stitchjit::optimizer
