// The processor that code is generated for.
#pragma once

#include <string>

#include "optimizer/facts/device_facts.h"

namespace stitchjit::jit {

struct Target {
  std::string triple, cpu, features;  // In LLVM's terms.
  optimizer::DeviceFacts facts;
  bool native_half = false;  // It has instructions that convert between f16 and f32.
  int warp = 1;              // The warp size of a SIMT device, or 1 if it has no warp shuffles.

  // The lanes of a CPU's vectors. Every kernel uses this many, whatever its dtypes, so that fusion
  // cannot change the order of a sum.
  int lanes() const { return facts.vector_bytes / 4; }
};

}  // namespace stitchjit::jit
