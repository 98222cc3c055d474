#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>

namespace stitchjit::devices {

// The machine code of one kernel, which is compiled or read when it is first needed.
class Executable {
 public:
  explicit Executable(int64_t number) : number_(number) {}
  virtual ~Executable() = default;
  // The entry point. Null until Load has returned.
  void* entry() const { return entry_.load(std::memory_order_acquire); }
  // Thread-safe. Returns true if it had to compile.
  bool Load() {
    const std::lock_guard lock(mutex_);
    if (code_) return false;
    const bool compiled = Produce(code_);
    entry_.store(code_.get(), std::memory_order_release);
    return compiled;
  }
  // Whether Load may run the compiler, which needs spare memory (see headroom.h).
  virtual bool may_compile() const { return false; }
  // Identifies the kernel in logs and timelines.
  int64_t number() const { return number_; }

 private:
  // Sets `code`, which owns the entry point, unless it throws. Returns true if it had to compile.
  virtual bool Produce(std::shared_ptr<void>& code) = 0;

  const int64_t number_;
  std::mutex mutex_;
  std::shared_ptr<void> code_;
  std::atomic<void*> entry_ = nullptr;
};

}  // namespace stitchjit::devices
