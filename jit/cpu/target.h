#pragma once

#include "jit/target.h"

namespace stitchjit::jit::cpu {

// The features of a CPU that can affect the order of a sum.
struct Extensions {
  bool arm, avx2, avx512;
};
optimizer::DeviceFacts FactsOf(Extensions has);

Target HostTarget();

}  // namespace stitchjit::jit::cpu
