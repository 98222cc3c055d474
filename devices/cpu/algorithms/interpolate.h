// Linear interpolation in a table.
#pragma once

#include "absl/types/span.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::devices::cpu {

// There are at least two knots, in ascending order, and a value for each. A point outside the knots
// gets the nearest value.
void Interpolate(const Resources& resources, absl::Span<const double> points,
                 absl::Span<const double> knots, const double* values, double* result);

}  // namespace stitchjit::devices::cpu
