#pragma once

#include "jit/loop/function.h"
#include "jit/loop/target.h"

namespace llvm {
class Function;
class Module;
}  // namespace llvm

namespace stitchjit::jit::native {

// Adds `function` to `module`, in SSA form that can go to the code generator without any IR pass.
llvm::Function* Render(const loop::Function& function, const Target& target, llvm::Module& module);

}  // namespace stitchjit::jit::native
