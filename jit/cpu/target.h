#pragma once

#include "jit/target.h"

namespace stitchjit::jit::cpu {

// What a processor has, of all that decides the order of a sum.
struct Extensions {
  bool arm, avx2, avx512;
};
optimizer::DeviceFacts FactsOf(Extensions has);

Target HostTarget();

}  // namespace stitchjit::jit::cpu
