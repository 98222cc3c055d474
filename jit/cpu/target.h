#pragma once

#include <string>

#include "optimizer/device_facts.h"

namespace stitchjit::jit::cpu {

// The processor that code is generated for.
struct Target {
  std::string triple, cpu, features;  // In LLVM's terms.
  optimizer::DeviceFacts facts;
  bool native_half = false;

  // Every kernel has this many, whatever its dtypes, so fusion cannot change the order of a sum.
  int lanes() const { return facts.vector_bytes / 4; }
};

Target HostTarget();

}  // namespace stitchjit::jit::cpu
