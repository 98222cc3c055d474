// Loop transformations for CPU kernels whose rows are too narrow to fill a vector, or whose loads
// run down columns.
#pragma once

#include <optional>
#include <vector>

#include "optimizer/facts/size_class.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// How a kernel's addresses change from one row to the next.
struct RowPattern {
  std::vector<Polynomial> divisors;  // The numbers that they divide the row index by.
  std::vector<ValueId> transposed;   // The loads whose adjacent elements are in adjacent rows.
  std::optional<Polynomial> run;     // How many consecutive rows must be taken in order.
  std::vector<Polynomial> partials;  // How many partial results each combine reduces.
};

// A kernel and its call while their loops or threads are being arranged.
struct KernelDraft {
  Kernel& kernel;
  KernelCall& call;
  const RowPattern& pattern;
  IndexAlgebra& algebra;
  SizeClass& size_class;

  ValueId Literal(int64_t number) const {
    return FindOrAppend(kernel.values, {.immediate = number});
  }
  // A kernel's value for a number that the call passes.
  ValueId PassArgument(const Polynomial& number) const {
    const int32_t position = FindOrAppend(call.arguments, {.number = number});
    return FindOrAppend(kernel.values, {.kind = Value::Kind::kArgument, .immediate = position});
  }
};

// The divisor that divides all the others, if there is one.
std::optional<Polynomial> PeriodOf(const std::vector<Polynomial>& divisors);

// For a large call: unrolls narrow rows, or unrolls and jams them, or stages transposed loads
// through scratch, one block of rows at a time.
void ArrangeRows(const KernelDraft& draft);

}  // namespace stitchjit::optimizer
