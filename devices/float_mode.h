#pragma once

#include <cstdint>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace stitchjit::devices {

// While it lives, this thread rounds to nearest, keeps subnormals and traps nothing, whatever the
// host had set. Results must not depend on which thread happens to run a kernel.
class StandardFloatMode {
 public:
  StandardFloatMode() {
    if (host_ != kStandard) Write(kStandard);
  }
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;
  ~StandardFloatMode() {
    if (host_ != kStandard) Write(host_);
  }

 private:
#if defined(__x86_64__)
  static constexpr uint64_t kStandard = 0x1F80;
  static uint64_t Read() { return _mm_getcsr() & ~0x3FU; }  // Without the sticky flags.
  static void Write(uint64_t mode) { _mm_setcsr(static_cast<unsigned>(mode)); }
#elif defined(__aarch64__)
  static constexpr uint64_t kStandard = 0;
  static uint64_t Read() {
    uint64_t mode;
    asm volatile("mrs %0, fpcr" : "=r"(mode));
    return mode;
  }
  static void Write(uint64_t mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

  uint64_t host_ = Read();
};

}  // namespace stitchjit::devices
