// Other versions of a kernel, for a launch that has become hot. Each takes the same arguments and
// scratch as the first, and gives the same bits.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// For each argument, its value if that is to be relied on.
using Constants = std::vector<std::optional<int64_t>>;

// With those numbers built in. Where the rows then turn out to be a few elements long, its vectors
// go across them.
Kernel Specialise(Kernel kernel, const Constants& constants);

struct Circumstances {
  int64_t work;     // Of the launch.
  bool fills_band;  // A result is read again at once.
};

// Changes that only timing can judge, the likeliest to gain first. One that does not suit the
// kernel leaves it as it is.
inline constexpr int kVariations = 9;
void Vary(Kernel& kernel, int variation, const Circumstances& circumstances);

}  // namespace stitchjit::optimizer
