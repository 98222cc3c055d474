#pragma once

#include <atomic>
#include <cstdint>

namespace stitchjit::devices {

// The machine code of one kernel, which is compiled or read when it is first needed.
class Executable {
 public:
  virtual ~Executable() = default;
  // The entry point. Null until Load has returned.
  void* entry() const { return entry_.load(std::memory_order_acquire); }
  // Thread-safe. Returns true if it had to compile.
  virtual bool Load() = 0;
  // Whether Load may run the compiler, which needs spare memory (see headroom.h).
  virtual bool may_compile() const { return false; }
  // Identifies the kernel in logs and timelines.
  virtual int64_t number() const = 0;

 protected:
  std::atomic<void*> entry_ = nullptr;
};

}  // namespace stitchjit::devices
