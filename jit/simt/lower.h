#pragma once

#include "jit/loop/function.h"
#include "jit/loop/target.h"
#include "optimizer/kernel/kernel.h"

namespace stitchjit::jit::simt {

// Lowers a kernel that has a grid to the scalar loop IR of one thread.
loop::Function Lower(const optimizer::Kernel& kernel, const Target& target);

}  // namespace stitchjit::jit::simt
