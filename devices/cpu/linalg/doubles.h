// Vectors of doubles, for the loops that WithWidestVectors compiles at each width.
#pragma once

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu::linalg {

template <int kCount>
using Width = std::integral_constant<int, kCount>;

template <int kBytes>
struct Doubles {
  using Vector = cpu::Vector<double, kBytes>;
  using InMemory = Unaligned<double, kBytes>;
  static constexpr int kLanes = kBytes / sizeof(double);

  static InMemory& At(void* first) { return *static_cast<InMemory*>(first); }
  static const InMemory& At(const void* first) { return *static_cast<const InMemory*>(first); }
};

}  // namespace stitchjit::devices::cpu::linalg
