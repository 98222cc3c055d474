// Describes each processor that code can be generated for.
#pragma once

#include "devices/targets.h"
#include "jit/loop/target.h"

namespace stitchjit::jit {

Target HostTarget();

// For OpenCL, which does not use LLVM, the triple is empty.
Target GpuTarget(const devices::gpu::Description& device);

// Throws for a CPU of another family than this machine's.
Target ExportTarget(const devices::NamedTarget& named);

}  // namespace stitchjit::jit
