#pragma once

#include "devices/gpu/driver.h"
#include "jit/target.h"

namespace stitchjit::jit::simt {

// For OpenCL, which does not use LLVM, the triple is empty.
Target TargetFor(const devices::gpu::Description& device);

}  // namespace stitchjit::jit::simt
