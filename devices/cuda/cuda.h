// NVIDIA GPUs, through CUDA's driver API.
#pragma once

#include "devices/gpu_driver.h"

namespace stitchjit::devices::cuda {

// The functions that we need besides those in gpu/stream_api.h.
// clang-format off
#define STITCHJIT_CUDA_API(X)                                                  \
  X(describe,        cuGetErrorString,             int(int, const char**))     \
  X(version,         cuDriverGetVersion,           int(int*))                  \
  X(device,          cuDeviceGet,                  int(int*, int))             \
  X(name,            cuDeviceGetName,              int(char*, int, int))       \
  X(memory,          cuDeviceTotalMem_v2,          int(size_t*, int))          \
  X(attribute,       cuDeviceGetAttribute,         int(int*, int, int))        \
  X(retain_context,  cuDevicePrimaryCtxRetain,     int(void**, int))           \
  X(release_context, cuDevicePrimaryCtxRelease_v2, int(int))                   \
  X(push_context,    cuCtxPushCurrent_v2,          int(void*))                 \
  X(pop_context,     cuCtxPopCurrent_v2,           int(void**))
// clang-format on

inline constexpr int kWarpSize = 10, kMajorCapability = 75, kMinorCapability = 76;
inline constexpr uintptr_t kEndOfExtras = 0;

// Throws kDevice with the reason if the driver cannot be used.
gpu::Drivers FindDevices(gpu::LibraryUse cublas);

}  // namespace stitchjit::devices::cuda
