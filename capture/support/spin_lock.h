#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace stitchjit::capture {

// A one-byte lock, for critical sections of a few instructions.
class SpinLock {
 public:
  void lock() {
    while (holder_.exchange(generation_, std::memory_order_acquire) == generation_)
      std::this_thread::yield();
  }
  void unlock() { holder_.store(0, std::memory_order_release); }

  // Releases every lock: the threads that held them do not exist in the child.
  static void NoteForkInChild() { generation_ = generation_ % 255 + 1; }

 private:
  static inline constinit uint8_t generation_ = 1;

  std::atomic<uint8_t> holder_ = 0;  // 0 if free, or else the generation that locked it.
};

}  // namespace stitchjit::capture
