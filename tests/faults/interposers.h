// Faults for the library to meet. The linker sends its calls of a few functions through here.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace stitchjit::test {

// Which end of each block touches a page that cannot be read or written.
enum class Fence : uint8_t { kNone, kAfter, kBefore };

std::shared_ptr<uint8_t> AllocateFenced(int64_t bytes, Fence fence);

struct Faults {
  static constexpr int64_t kNever = INT64_MAX;

  // For the buffers of a CPU, which then have exactly their size.
  std::atomic<Fence> fence = Fence::kNone;

  // A device's tries to allocate are numbered, and those from the first of these to the second
  // fail.
  std::atomic<int64_t> allocations = 0, first_failing = kNever, last_failing = kNever;

  // After so many more calls, `new` fails: once, or until this is kNever again. Calls under a
  // Headroom are left alone.
  std::atomic<int64_t> heap_space = kNever;
  std::atomic<bool> heap_stays_full = false;

  // After so many more bytes, a write finds the disk full, or kills the process.
  std::atomic<int64_t> disk_space = kNever;
  std::atomic<bool> kills = false;
};

inline constinit Faults faults;

}  // namespace stitchjit::test
