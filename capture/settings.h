#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace stitchjit::capture {

// What a host asks of a context. Each absent one is taken from its environment variable.
struct Options {
  std::optional<std::string> device, cache_dir, log, profile, hot_kernels;
  std::optional<int64_t> threads;
  std::optional<bool> check;
};

enum class HotKernels : uint8_t { kTune, kSpecialise, kOff };

struct Settings {
  std::string device;
  std::string cache_folder;  // Empty if off.
  std::string profile;       // Empty if off.
  unsigned log_topics = 0;   // A bit for each devices::Topic.
  int threads = 1;
  bool check = false;
  HotKernels hot_kernels = HotKernels::kTune;
};

// Throws an error that names the option or variable whose value makes no sense.
Settings Resolve(const Options& options);

}  // namespace stitchjit::capture
