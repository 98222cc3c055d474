// Loop transformations for CPU kernels whose rows are too narrow to fill a vector, or whose loads
// run down columns.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/schedule/schedule.h"
#include "optimizer/size_class.h"

namespace stitchjit::optimizer {

// How a kernel's addresses change from one row to the next.
struct RowPattern {
  std::vector<Polynomial> divisors;  // The numbers that they divide the row index by.
  std::vector<ValueId> transposed;   // The loads whose adjacent elements are in adjacent rows.
  std::optional<Polynomial> run;     // How many consecutive rows must be taken in order.
  std::vector<Polynomial> partials;  // How many partial results each combine reduces.
};

// The divisor that divides all the others, if there is one.
std::optional<Polynomial> PeriodOf(const std::vector<Polynomial>& divisors);

// For a large call: unrolls narrow rows, or unrolls and jams them, or stages transposed loads
// through scratch, one block of rows at a time.
void ArrangeRows(Kernel& kernel, KernelCall& call, const RowPattern& pattern, IndexAlgebra& algebra,
                 SizeClass& size_class);

}  // namespace stitchjit::optimizer
