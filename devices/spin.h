#pragma once

#include <chrono>
#include <thread>

namespace stitchjit::devices {

// Sleeping and waking cost tens of microseconds, so a wait that may be short spins first. It
// yields, so that a thread that has work gets the core. Returns false after half a millisecond.
template <typename Predicate>
bool SpinUntil(Predicate done) {
  if (done()) return true;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(500);
  do {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  } while (!done());
  return true;
}

}  // namespace stitchjit::devices
