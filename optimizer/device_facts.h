// All that the optimizer knows of a device.
#pragma once

#include <cstdint>

namespace stitchjit::optimizer {

struct DeviceFacts {
  int vector_bytes = 32;
  int vector_registers = 16;
  bool masks_loads = true;  // Of elements of 4 bytes or more, in one instruction.
  int64_t private_cache_bytes = int64_t{512} << 10;  // The largest cache that one core owns.
};

}  // namespace stitchjit::optimizer
