// Facts about tensors of indices, and the algorithm that counts them.
#pragma once

#include "capture/ops/cpu/algorithm.h"
#include "devices/cpu/algorithms/integers.h"

namespace stitchjit::capture {

// Waits for x, which holds i64 and is not empty. It may be on any device.
devices::cpu::Bounds BoundsOf(const Tensor& x);

// Whether the indices are finished, and a quick look finds them all valid for an axis of `size`.
bool AreKnownInRange(const Tensor& indices, int64_t size);

namespace cpu {

// How often each integer below `length` occurs in a vector of i64.
Tensor CountEach(const Tensor& x, int64_t length);

}  // namespace cpu
}  // namespace stitchjit::capture
