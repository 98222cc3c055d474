// Stacks of small matrices, as formulas on their elements. Each element is a vector across the
// stack, so the formulas fuse with their producers, fill the vector lanes, and run on every device.
//
// The operands are f64, and have the same batch axes. The results are off the tape.
#pragma once

#include "capture/record/record.h"

namespace stitchjit::capture::linalg {

// Whether the formulas are to be recorded, for square matrices and so many right-hand sides.
bool SuitsFormulas(const Tensor& a, int64_t right_sides = 0);

Tensor SolveByFormula(const Tensor& a, const Tensor& b);
Tensor SubstituteByFormula(const Tensor& a, const Tensor& b, bool upper, bool unit_diagonal);
Tensor CholeskyByFormula(const Tensor& a);

struct DeterminantForms {
  Tensor value, sign, logarithm;
};
DeterminantForms DeterminantByFormula(const Tensor& a);

}  // namespace stitchjit::capture::linalg
