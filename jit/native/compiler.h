#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/telemetry.h"
#include "jit/cpu/target.h"
#include "jit/loop/function.h"

namespace llvm {
class TargetMachine;
}

namespace stitchjit::jit::native {

inline constexpr char kEntryName[] = "stitchjit_kernel";

// Compiles loop IR to position-independent object files that define kEntryName. Thread-safe.
class Compiler {
 public:
  explicit Compiler(cpu::Target target);
  ~Compiler();

  std::string Compile(const loop::Function& function, const devices::Telemetry& telemetry);

  const cpu::Target& target() const { return target_; }
  // Differs between compilers whose code may differ.
  std::string Identity() const;

 private:
  std::unique_ptr<llvm::TargetMachine> TakeMachine();

  cpu::Target target_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_;  // Each serves one thread at a time.
};

}  // namespace stitchjit::jit::native
