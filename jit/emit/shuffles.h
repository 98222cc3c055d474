// Loads and stores with a stride. A small constant stride takes contiguous accesses and shuffles,
// which touch no memory before the lowest lane's element or after the highest's.
#pragma once

#include <vector>

#include "jit/loop/builder.h"

namespace stitchjit::jit {

inline constexpr int64_t kMaxShuffledStride = 4;

// Lane i is the element at offset + i * stride. The stride is not 0, and may be negative.
loop::Val LoadStrided(loop::Type type, loop::Val pointer, loop::Val offset, int64_t stride);

// The same for a stride that is any scalar, and its store. These access one lane at a time, which
// is quicker than a gather or a scatter.
loop::Val LoadByLane(loop::Type type, loop::Val pointer, loop::Val offset, loop::Val stride);
void StoreByLane(loop::Val pointer, loop::Val offset, loop::Val stride, loop::Val vector);

// Lane i of vector v becomes lane v of vector i. There are as many vectors as lanes.
std::vector<loop::Val> Transpose(std::vector<loop::Val> vectors);

// Lane i of vector v goes to offset + i * vectors.size() + v.
void StoreInterleaved(loop::Val pointer, loop::Val offset, absl::Span<const loop::Val> vectors);

}  // namespace stitchjit::jit
