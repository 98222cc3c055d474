// How a kernel goes through its rows, where one after another would suit neither vectors nor
// caches.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/schedule/schedule.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

// What a kernel's addresses do from row to row.
struct RowPattern {
  std::vector<Polynomial> divisors;  // Of the row.
  std::vector<ValueId> transposed;   // The loads that run down the rows.
  std::optional<Polynomial> run;     // The kernel's own.
  std::vector<Polynomial> partials;  // How many each of its combines folds.
};

// The divisor that divides all the others.
std::optional<Polynomial> PeriodOf(const std::vector<Polynomial>& divisors);

// For large calls: unrolls or jams narrow rows, or has blocks of rows transpose what they read.
void ArrangeRows(Kernel& kernel, Call& call, const RowPattern& pattern, IndexAlgebra& algebra,
                 SizeClass& size_class);

}  // namespace stitchjit::optimizer
