#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace stitchjit::capture {

// One byte, to be held for a few instructions.
class SpinLock {
 public:
  void lock() {
    while (holder_.exchange(generation_, std::memory_order_acquire) == generation_)
      std::this_thread::yield();
  }
  void unlock() { holder_.store(0, std::memory_order_release); }

  // Frees the locks of threads that the fork left behind.
  static void NoteForkInChild() { generation_ = generation_ % 255 + 1; }

 private:
  static inline constinit uint8_t generation_ = 1;

  std::atomic<uint8_t> holder_ = 0;  // Or the generation of the process that took it.
};

}  // namespace stitchjit::capture
