// What a launch passes to a kernel on any GPU: 64-bit words. A header comes first, and then a
// record for each dispatch that the kernel has room for: the block at which the dispatch starts,
// and its arguments.
#pragma once

#include <cstdint>

namespace stitchjit::devices::gpu {

inline constexpr char kKernelName[] = "stitchjit_kernel";
inline constexpr int kThreadsPerBlock = 256;
inline constexpr int64_t kMaxSharedBytes = 32 << 10;  // Of a block: what OpenCL 1.2 promises.

struct LaunchHeader {
  static constexpr int kFirstBlock = 0;  // A grid that is too large for one launch takes several.
  static constexpr int kRound = 1;
  static constexpr int kScratch = 2;
  static constexpr int kWords = 3;
};

// The argument number by which a kernel reads the block at which a dispatch starts.
inline constexpr int kStartOfCall = -1;

}  // namespace stitchjit::devices::gpu
