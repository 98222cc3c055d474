// Spare memory for code that cannot survive a failed allocation, as LLVM cannot.
#pragma once

namespace stitchjit::devices {

// A claim to enough of the process's memory for one compile. It reserves nothing, but is granted
// only if there is room for it beside the claims of all other threads.
class Headroom {
 public:
  // Waits for other claims to end if it must. If that is not enough, it fails with kMemory.
  Headroom();
  Headroom(const Headroom&) = delete;
  Headroom& operator=(const Headroom&) = delete;
  ~Headroom();

  // Whether there is room for so many. One also covers the stack and heap of a new thread.
  static bool Exists(int count);
};

}  // namespace stitchjit::devices
