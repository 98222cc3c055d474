// Reads and writes the elements that a boolean mask selects.
#pragma once

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// Any byte but 0 is true.
using Bools = absl::Span<const std::byte>;

// Stops at the first element that has the value.
bool Contains(Bools bools, bool value);
int64_t CountTrue(Bools bools);

// A mask with one bit for each element, so that one test skips or copies a run of 64.
class BitMask {
 public:
  explicit BitMask(Bools bools);

  int64_t size() const { return size_; }
  int64_t count() const { return counts_.back(); }

  // The positions of the true elements, in order.
  void Positions(const Resources& resources, int64_t* positions) const;
  // In these two, elements have `width` bytes. `all` has size() of them, and `picked` has count().
  void Compress(const Resources& resources, int width, const std::byte* all,
                std::byte* picked) const;
  // Writes `base` to `all`, with `picked` in place of the true elements. `all` may be `base`.
  void Expand(const Resources& resources, int width, const std::byte* base, const std::byte* picked,
              std::byte* all) const;

 private:
  void ForEachRun(const Resources& resources, auto begin_block, auto visit) const;

  int64_t size_;
  absl::InlinedVector<uint64_t, 4> words_;
  absl::InlinedVector<int64_t, 2> counts_;  // Of true elements: before each block, and in all.
};

}  // namespace stitchjit::devices::cpu
