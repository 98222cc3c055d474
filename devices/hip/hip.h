// AMD GPUs, through the HIP runtime of ROCm 6 or later.
#pragma once

#include <array>

#include "devices/gpu_driver.h"

namespace stitchjit::devices::hip {

// The parts of hipDeviceProp_tR0600 that we read.
struct Properties {
  std::array<char, 256> name;
  std::array<char, 32> identifiers;
  size_t memory_bytes;
  std::array<char, 12> block_limits;
  int warp;
  std::array<char, 848> others;
  std::array<char, 256> architecture;
  std::array<char, 56> last;
};

// The functions that we need besides those in gpu/stream_api.h.
// clang-format off
#define STITCHJIT_HIP_API(X)                                            \
  X(describe,   hipGetErrorString,           const char*(int))          \
  X(last_error, hipGetLastError,             int())                     \
  X(properties, hipGetDevicePropertiesR0600, int(Properties*, int))     \
  X(get_device, hipGetDevice,                int(int*))                 \
  X(set_device, hipSetDevice,                int(int))
// clang-format on

inline constexpr uintptr_t kEndOfExtras = 3;

// Throws kDevice with the reason if the runtime cannot be used.
gpu::Drivers FindDevices();

}  // namespace stitchjit::devices::hip
