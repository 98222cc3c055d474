// Exchanges tensors with other libraries through DLPack.
#pragma once

#include <cstdint>
#include <optional>

#include "capture/record/tensor.h"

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

struct Device {
  int32_t type, number;
};
// Where a place's tensors are exported. A device that cannot share its memory gives copies on the
// host.
Device DeviceOf(const capture::Place& place);

struct ExportOptions {
  bool copy = true;  // If not, the result is read-only.
  bool to_host = false;
  std::optional<void*> stream =
      std::nullopt;  // Which waits for a tensor on a GPU, in place of the caller.
  bool never_copies = false;
};

// `Managed` is one of the two structs above.
template <typename Managed>
Managed* Export(const capture::Tensor& x, ExportOptions options);

struct ImportOptions {
  bool copy = true;
  bool is_constant = false;
  std::shared_ptr<const void> lender = nullptr;  // It is kept while the memory is needed.
};

// With no place, what is on a GPU stays there, and what is on the host goes to `fallback`. It
// never deletes `managed`.
template <typename Managed>
capture::Tensor Import(capture::Place& fallback, capture::Place* place, Managed* managed,
                       ImportOptions options);

template <typename Managed>
void Delete(Managed* managed) {
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

}  // namespace stitchjit::formats::dlpack
