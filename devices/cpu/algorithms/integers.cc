#include "devices/cpu/algorithms/integers.h"

#include <functional>

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {

Bounds BoundsOf(absl::Span<const int64_t> values) {
  return Vectorized([=] {
    int64_t least = values[0], most = values[0];
#pragma GCC unroll 4
    for (const int64_t value : values) least = std::min(least, value), most = std::max(most, value);
    return Bounds{least, most};
  });
}

// Each thread counts in a table of its own, unless the tables would outweigh the values.
void CountEach(const Resources& resources, absl::Span<const int64_t> values,
               absl::Span<int64_t> counts) {
  const int64_t size = std::ssize(counts), length = std::ssize(values);
  const int64_t tables = std::clamp<int64_t>(length / size / 2, 1, resources.threads());
  Scratch<int64_t> scratch(resources);
  int64_t* const others = scratch.Take((tables - 1) * size);
  resources.ForEachPart(tables, [&](int64_t table, int64_t, int64_t) {
    int64_t* const mine = table == 0 ? counts.data() : others + (table - 1) * size;
    std::fill_n(mine, size, 0);
    const int64_t begin = length * table / tables, end = length * (table + 1) / tables;
    InBatches(end - begin, [mine, size, from = &values[begin]](int64_t first, auto batch) {
      uint64_t places[batch];
      for (int i = 0; i < batch; ++i) places[i] = from[first + i];
      for (const uint64_t place : places) {
        if (place < static_cast<uint64_t>(size)) ++mine[place];
      }
    });
  });
  for (int64_t* other = others; other < others + (tables - 1) * size; other += size)
    std::transform(counts.begin(), counts.end(), other, counts.begin(), std::plus());
}

}  // namespace stitchjit::devices::cpu
