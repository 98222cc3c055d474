// Stable sorts and selections. NaN is the greatest value, and the two zeros are equal.
#pragma once

#include <algorithm>
#include <cstdint>

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// The functions below take lines of 4-byte or 8-byte numbers, of at most this length.
inline constexpr int64_t kMaxSortLength = INT32_MAX;

void Sort(const Resources& resources, const Lines& lines, bool descending, std::byte* sorted);

// Writes the positions of the first `kept` elements of each sorted line.
void ArgSort(const Resources& resources, const Lines& lines, bool descending, int64_t kept,
             int64_t* positions);

// Writes the elements that an ascending sort of each line would put at `ranks`, which may count
// from the end. Throws if one is out of range.
void Select(const Resources& resources, const Lines& lines, absl::Span<const int64_t> ranks,
            std::byte* selected);

}  // namespace stitchjit::devices::cpu
