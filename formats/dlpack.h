// Exchanges tensors with other libraries through DLPack.
#pragma once

#include <cstdint>

#include "capture/tensor.h"

namespace stitchjit::formats::dlpack {

// The structs of DLPack 1, which Debian 12's header predates.
struct Array {
  void* data;
  int32_t device_type, device_id;
  int32_t rank;
  uint8_t type_code, type_bits;
  uint16_t type_lanes;
  int64_t* shape;
  int64_t* strides;  // In elements. Null if dense.
  uint64_t byte_offset;
};

struct Versioned {
  uint32_t major, minor;
  void* context;
  void (*deleter)(Versioned*);
  uint64_t flags;
  Array array;
};

// Before DLPack 1. It cannot say that it is read-only.
struct Legacy {
  Array array;
  void* context;
  void (*deleter)(Legacy*);
};

// Waits for x. Unless it is a `copy`, the result is read-only. `Managed` is one of the two above.
template <typename Managed>
Managed* Export(const capture::Tensor& x, bool copy);

// Takes `managed` over, unless it throws.
template <typename Managed>
capture::Tensor Import(capture::Place& place, Managed* managed, bool copy);

template <typename Managed>
void Delete(Managed* managed) {
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

}  // namespace stitchjit::formats::dlpack
