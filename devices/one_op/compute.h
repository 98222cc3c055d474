// Computes one primitive on arrays in host memory, with no plan and no compiler.
//
// All arithmetic is done by the one-op kernels. The code here only moves elements and loops.
#pragma once

#include "devices/one_op/primitives.h"

namespace stitchjit::devices::one_op {

// Whether the op has no kernel of its own, because it only moves elements or uses that of `add`.
bool NeedsNoKernel(const Key& key);
// Whether Compute can do this op. It can do no view, routine or transfer.
inline bool CanCompute(const Kernels& kernels, const Key& key) {
  return kernels.Find(key) != nullptr || NeedsNoKernel(key);
}

// Throws if an index is out of range. The caller must be in the standard float mode. Only a task of
// a device's stream may pass that device as `threads`.
void Compute(const Kernels& kernels, const Call& call, Device* threads = nullptr);

}  // namespace stitchjit::devices::one_op
