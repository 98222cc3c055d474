// What the operating system says of this machine's processors.
#pragma once

#include <cstdint>
#include <string>

namespace stitchjit::devices::cpu {

// Every buffer starts on a cache line, which non-temporal stores rely on.
inline constexpr int kCacheLine = 64;

// How many CPUs the affinity and control groups allow. Files are read under `root`.
int AllowedThreads(const std::string& root = "", int processes = 1);

// The size of one core's level 2 cache.
int64_t PrivateCacheBytes();

}  // namespace stitchjit::devices::cpu
