// Stable three-way partitions, in the order of sort.h and for its lines.
#pragma once

#include <cstdint>

#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// The pivot of a line is the element that sorts to `rank`, which is in range. Writes the elements
// that are less than it, then those that are equal, and then the rest.
void Partition(const Resources& resources, const Lines& lines, int64_t rank, std::byte* parted);
// Writes the positions of those elements.
void ArgPartition(const Resources& resources, const Lines& lines, int64_t rank, int64_t* positions);

}  // namespace stitchjit::devices::cpu
