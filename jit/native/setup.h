// The process-wide state of our private copy of LLVM.
#pragma once

#include <shared_mutex>

namespace stitchjit::jit::native {

// Loop strength reduction takes a fifth of a compile, and our addresses already have the form that
// it would find.
inline constexpr char kLlvmOption[] = "-disable-lsr";

// Sets kLlvmOption, and registers the host's code generator and, if asked, those for GPUs.
void SetUpLlvm(bool with_gpus);

// A compile holds this lock shared. Changing LLVM's options or targets needs it exclusively.
std::shared_mutex& OptionsLock();

}  // namespace stitchjit::jit::native
