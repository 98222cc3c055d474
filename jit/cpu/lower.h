// Lowers a kernel to loop IR with the signature of devices::cpu::KernelFunction.
#pragma once

#include <cstdint>

#include "jit/cpu/calling_needs.h"
#include "jit/loop/function.h"
#include "jit/loop/target.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit::cpu {

loop::Function Lower(const optimizer::Kernel& kernel, const Target& target);

CallingNeeds NeedsOf(const optimizer::Kernel& kernel);

}  // namespace stitchjit::jit::cpu
