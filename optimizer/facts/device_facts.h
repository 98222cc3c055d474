// All that the optimizer knows of a device.
#pragma once

#include <cstdint>

namespace stitchjit::optimizer {

// A launch on a SIMT device passes this many words, and then each call's first block and arguments.
inline constexpr int kLaunchHeaderWords = 3;

struct DeviceFacts {
  int vector_bytes = 32;
  int vector_registers = 16;
  bool masks_loads = true;  // Whether one instruction does a masked load of 4- or 8-byte elements.
  int64_t private_cache_bytes = int64_t{512} << 10;  // The largest cache that one core owns.

  // Whether it runs blocks of threads, as a GPU does. The fields below apply only if it does.
  bool is_simt = false;
  bool has_library = false;  // Whether a vendor's library multiplies large matrices.
  int max_parameters = 512;  // The words that one launch can pass.
  int max_pointers = 1024;   // How many of those words may be pointers.
};

}  // namespace stitchjit::optimizer
