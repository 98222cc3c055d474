#include "jit/native/setup.h"

#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>

#include <mutex>
#include <new>

#include "devices/headroom.h"
#include "ir/error.h"

namespace stitchjit::jit::native {

void SetUpLlvm(bool with_gpus) {
  static std::once_flag host, gpus;
  const devices::Headroom headroom;
  std::call_once(host, [] {
    // The default handlers end the process. Replacing them does not affect a host's own LLVM.
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) {
      Fail(ErrorCode::kInternal, "internal error in LLVM: ", reason);
    });
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    const char* const options[] = {"stitchjit", kLlvmOption};
    llvm::cl::ParseCommandLineOptions(std::size(options), options, "", &llvm::nulls());
  });
  if (!with_gpus) return;
  std::call_once(gpus, [] {
    const std::lock_guard lock(OptionsLock());
    for (void (*initialize)() :
         {LLVMInitializeNVPTXTargetInfo, LLVMInitializeNVPTXTarget, LLVMInitializeNVPTXTargetMC,
          LLVMInitializeNVPTXAsmPrinter, LLVMInitializeAMDGPUTargetInfo, LLVMInitializeAMDGPUTarget,
          LLVMInitializeAMDGPUTargetMC, LLVMInitializeAMDGPUAsmPrinter}) {
      initialize();
    }
  });
}

std::shared_mutex& OptionsLock() {
  static std::shared_mutex& mutex = *new std::shared_mutex;
  return mutex;
}

}  // namespace stitchjit::jit::native
