// Takes the lines of an array through blocks; see numbers.h.
#pragma once

#include "devices/cpu/algorithms/fft/numbers.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu::fft {

// The lines along the middle axis of a dense array of shape [any, length, stride].
template <typename T>
struct StridedLines {
  Planes<T> planes;
  int64_t length, stride;

  int64_t Start(int64_t line) const { return line / stride * length * stride + line % stride; }
};

// Each has both planes. `in` may be overwritten.
template <typename T>
struct Block {
  int64_t first_line;
  Planes<T> in, out;
  T* work;
};

// Copies `count` lines into blocks, calls `fill` on each block, and copies its `out` to the same
// lines of `to`, which may be `from`. A block's `work` has room for `work_size` elements.
template <typename T>
void ForEachBlock(const Resources& resources, int64_t count, const StridedLines<T>& from,
                  const StridedLines<T>& to, int64_t work_size,
                  absl::FunctionRef<void(const Block<T>&)> fill);

}  // namespace stitchjit::devices::cpu::fft
