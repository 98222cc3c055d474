// Moves elements between strided arrays in host memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include "devices/one_op/array.h"

namespace stitchjit::devices {
class Device;
}

namespace stitchjit::devices::one_op {

// A matrix in memory. The steps are in bytes.
struct Plane {
  std::byte* data;
  int64_t row_step, column_step;
};

// Calls `body` with a value of the unsigned integer type that is `width` bytes wide.
auto WithWordOf(int64_t width, auto body) {
  return width == 8   ? body(uint64_t{})
         : width == 4 ? body(uint32_t{})
         : width == 2 ? body(uint16_t{})
                      : body(uint8_t{});
}

void CopyPlane(const Plane& to, const Plane& from, int64_t rows, int64_t columns, int64_t width);

// `from` broadcasts to the shape of `to`, and does not overlap it.
void Copy(const Array& to, const Array& from, Device* threads = nullptr);

// One element, zero-extended.
inline uint64_t LoadBits(const std::byte* address, int64_t width) {
  return WithWordOf(width, [&](auto word) -> uint64_t {
    std::memcpy(&word, address, sizeof word);
    return word;
  });
}

inline void StoreBits(std::byte* address, int64_t width, uint64_t bits) {
  WithWordOf(width, [&](auto word) { std::memcpy(address, &bits, sizeof word); });
}

}  // namespace stitchjit::devices::one_op
