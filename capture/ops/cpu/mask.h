// Reads and writes through a boolean mask, on any device. A CPU uses its algorithms.
#pragma once

#include <memory>
#include <optional>

#include "capture/record/tensor.h"

namespace stitchjit::devices::cpu {
class BitMask;
}  // namespace stitchjit::devices::cpu

namespace stitchjit::capture {

// The nonzero elements of a tensor, in row-major order.
class Mask {
 public:
  // Waits for x, since the sizes of the results depend on it.
  explicit Mask(const Tensor& x);

  int64_t count() const { return count_; }
  // The positions of the elements in the flattened tensor.
  Tensor Positions() const;
  // x[mask], for an x with as many elements as the mask.
  Tensor Pick(const Tensor& x) const;
  // A copy of such an x, with `values` in place of x[mask]. They have its dtype, and shape [count].
  Tensor Replace(const Tensor& x, const Tensor& values) const;

 private:
  bool StreamsThrough(const Tensor& x) const;

  Place& place_;
  int64_t count_ = 0;
  std::shared_ptr<const devices::cpu::BitMask> bits_;  // On a CPU.
  Tensor positions_;                                   // Otherwise.
};

// These answer at once if x holds finished bools, and the answer is quick to find.
std::optional<bool> KnownToContain(const Tensor& x, bool value);
std::optional<int64_t> KnownTrueCount(const Tensor& x);

}  // namespace stitchjit::capture
