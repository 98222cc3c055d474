// Loads and stores with a small constant stride, done as contiguous accesses and shuffles. They
// touch no memory before the lowest lane's element or after the highest's.
#pragma once

#include <vector>

#include "jit/loop/builder.h"

namespace stitchjit::jit {

inline constexpr int64_t kMaxShuffledStride = 4;

// Lane i is the element at offset + i * stride. The stride is not 0, and may be negative.
loop::Val LoadStrided(loop::Type type, loop::Val pointer, loop::Val offset, int64_t stride);

// Lane i of vector v becomes lane v of vector i. There are as many vectors as lanes.
std::vector<loop::Val> Transpose(std::vector<loop::Val> vectors);

// Lane i of vector v goes to offset + i * vectors.size() + v.
void StoreInterleaved(loop::Val pointer, loop::Val offset, absl::Span<const loop::Val> vectors);

}  // namespace stitchjit::jit
