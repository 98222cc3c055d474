#include "jit/one_op/images.h"

// An image goes in the library's code segment, and runs from there. CMakeLists.txt builds the
// files.
#define STITCHJIT_IMAGE(symbol, target)                   \
  asm(".pushsection .text." #symbol                       \
      ", \"ax\"\n"                                        \
      ".balign 4096\n"                                    \
      ".globl " #symbol "\n.hidden " #symbol "\n" #symbol \
      ":\n"                                               \
      ".incbin \"" STITCHJIT_IMAGE_FOLDER "/" target      \
      ".bin\"\n"                                          \
      ".popsection");                                     \
  extern "C" [[gnu::visibility("hidden")]] const stitchjit::devices::one_op::Kernels symbol

#if defined(__x86_64__)
STITCHJIT_IMAGE(stitchjit_kernels_v3, "x86-64-v3");
STITCHJIT_IMAGE(stitchjit_kernels_v4, "x86-64-v4");
#else
STITCHJIT_IMAGE(stitchjit_kernels_arm, "aarch64");
#endif

namespace stitchjit::jit::one_op {

const devices::one_op::Kernels* HostKernels() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("x86-64-v4")) return &stitchjit_kernels_v4;
  return __builtin_cpu_supports("x86-64-v3") ? &stitchjit_kernels_v3 : nullptr;
#else
  return &stitchjit_kernels_arm;
#endif
}

}  // namespace stitchjit::jit::one_op
