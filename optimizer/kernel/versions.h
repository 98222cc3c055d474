// Specialised and tuned versions of a hot kernel. Every version takes the same arguments and
// scratch as the original, and gives the same bits.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// By argument number: the argument's value, if the kernel may assume it.
using Constants = std::vector<std::optional<int64_t>>;

// Replaces those arguments with literals. On a CPU, it then unrolls rows that turn out to be narrow
// (narrow_rows.h), and finds load groups.
Kernel Specialise(Kernel kernel, const Constants& constants);

struct LaunchFacts {
  int64_t work;     // The launch's elements times Kernel::Cost, plus the work of a contraction.
  bool fills_band;  // The next kernel of a chain reads a result at once, from the cache.
};

// Variations are the transformations that the tuner tries and times, with the most promising
// first. Vary applies one, or does nothing if it does not suit the kernel.
inline constexpr int kVariations = 9;
void Vary(Kernel& kernel, int variation, const LaunchFacts& launch);

}  // namespace stitchjit::optimizer
