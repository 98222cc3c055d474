// The butterflies.
#pragma once

#include "devices/cpu/algorithms/fft/plans.h"

namespace stitchjit::devices::cpu::fft {

// Sets the block `out` to the transform of the block `in`, times `scale`. They must not overlap.
template <typename T>
void RunPasses(const Passes<T>& passes, Planes<T> in, Planes<T> out, T scale);

}  // namespace stitchjit::devices::cpu::fft
