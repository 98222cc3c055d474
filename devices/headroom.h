// Spare memory for code that cannot survive a failed allocation, as LLVM cannot.
#pragma once

namespace stitchjit::devices {

// A claim to enough of the process's memory for one compile. The claim reserves nothing, but is
// granted only if there is room for it and for the claims of all other threads.
class Headroom {
 public:
  // Waits for other claims to end if necessary. Throws kMemory if there is still no room.
  Headroom();
  Headroom(const Headroom&) = delete;
  Headroom& operator=(const Headroom&) = delete;
  ~Headroom();

  // Whether there is room for `count` claims. A claim also covers a new thread's stack and heap.
  static bool Exists(int count);
};

}  // namespace stitchjit::devices
