#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "devices/collective/mpi.h"
#include "devices/gpu_driver.h"

namespace stitchjit::capture {

// The host's options for a context. An absent option is read from its environment variable.
struct Options {
  std::optional<std::string> device, cache_dir, log, profile, hot_kernels, cublas, mpi_plugin;
  std::optional<int64_t> threads, cpu_devices, mpi_timeout;
  std::optional<bool> check;
};

enum class HotKernels : uint8_t { kTune, kSpecialize, kOff };

// Which ways of running are used; see capture/tiers/. All but the first force one, for tests.
enum class Tiers : uint8_t { kAuto, kFused, kAtOnce, kOpByOp, kRolled };

struct Settings {
  std::string device;
  std::string device_setting;  // The option or variable that set `device`, for errors.
  std::string cache_folder;    // Empty if off.
  std::string profile;         // Empty if off.
  unsigned log_topics = 0;     // A bit for each devices::Topic.
  int threads = 1;
  int cpu_devices = 1;  // The threads are divided among these devices.
  devices::gpu::LibraryUse cublas = devices::gpu::LibraryUse::kOn;
  bool check = false;
  HotKernels hot_kernels = HotKernels::kTune;
  Tiers tiers = Tiers::kAuto;
  devices::collective::MpiSettings mpi = {};
};

// Throws an error that names any option or variable whose value is invalid.
Settings Resolve(const Options& options);

// All ranks of a job get the same path, so ranks above 0 add their number to the file's name.
std::string TimelineOfThisRank(const std::string& path);

}  // namespace stitchjit::capture
