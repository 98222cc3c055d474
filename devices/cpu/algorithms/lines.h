// Algorithms that make one pass along lines of 4-byte or 8-byte numbers.
#pragma once

#include <cstdint>

#include "devices/cpu/algorithms/resources.h"
#include "ir/op.h"

namespace stitchjit::devices::cpu {

// For each line, the first position of a NaN, or else of the extreme. `op` is kMax or kMin.
void ArgExtreme(const Resources& resources, const Lines& lines, ir::Op op, int64_t* positions);

// Adds or multiplies in order, and floats in float64, exactly as the kernel of a scan does. `op` is
// kCumulativeSum or kCumulativeProd.
void Scan(const Resources& resources, const Lines& lines, ir::Op op, std::byte* totals);

// Whether each value equals some candidate. Both are one line, of one dtype.
void IsIn(const Resources& resources, const Lines& values, const Lines& candidates, bool* found);

}  // namespace stitchjit::devices::cpu
