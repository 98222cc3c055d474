#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "devices/collective/mpi.h"
#include "devices/gpu_driver.h"

namespace stitchjit::capture {

// What a host asks of a context. Each absent one is taken from its environment variable.
struct Options {
  std::optional<std::string> device, cache_dir, log, profile, hot_kernels, cublas, mpi_plugin;
  std::optional<int64_t> threads, cpu_devices, mpi_timeout;
  std::optional<bool> check;
};

enum class HotKernels : uint8_t { kTune, kSpecialise, kOff };

struct Settings {
  std::string device;          // As it was given.
  std::string device_setting;  // The name by which its user knows that setting.
  std::string cache_folder;    // Empty if off.
  std::string profile;         // Empty if off.
  unsigned log_topics = 0;     // A bit for each devices::Topic.
  int threads = 1;
  int cpu_devices = 1;  // That share the threads out.
  devices::gpu::LibraryUse cublas = devices::gpu::LibraryUse::kOn;
  bool check = false;
  HotKernels hot_kernels = HotKernels::kTune;
  devices::collective::MpiSettings mpi = {};
};

// Throws an error that names the option or variable whose value makes no sense.
Settings Resolve(const Options& options);

// All ranks of a job are given one path, so all but the first add their rank to the file's name.
std::string TimelineOfThisRank(const std::string& path);

}  // namespace stitchjit::capture
