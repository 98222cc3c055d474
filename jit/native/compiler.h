#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/telemetry.h"
#include "jit/loop/function.h"
#include "jit/loop/target.h"

namespace llvm {
class TargetMachine;
}

namespace stitchjit::jit::native {

// Compiles loop IR to an image that defines kEntryName: a position-independent object file for a
// CPU, PTX for NVIDIA, or a linked code object for AMD. Thread-safe.
class Compiler {
 public:
  explicit Compiler(Target target);
  ~Compiler();

  std::string Compile(const loop::Function& function, const devices::Telemetry& telemetry);

  const Target& target() const { return target_; }
  // Part of the disk cache's key: compilers with equal identities generate the same code.
  std::string Identity() const;

 private:
  std::unique_ptr<llvm::TargetMachine> TakeMachine();

  Target target_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_;  // Each serves one thread at a time.
};

}  // namespace stitchjit::jit::native
