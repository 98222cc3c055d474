// The shortcuts for small complex arrays. Each is a few real shortcuts on the parts, in the order
// in which the general op records them.
#pragma once

#include "capture/tiers/shortcuts.h"

namespace stitchjit::capture {

// The real part, and then the imaginary.
using ComplexOperand = Operand[2];
using ComplexOutcome = Outcome[2];

// Gives a real operand, in x[0], a zero for its imaginary part.
inline void SetNoImaginaryPart(ComplexOperand& x) {
  x[1].Set({0, DType::kF64, ConstantKind::kHostScalar});
}

// `op` is a sum, a difference, a product or a matmul. At least one operand is complex.
bool TryComplexShortcut(Place& host, Op op, ComplexOperand& a, ComplexOperand& b,
                        ComplexOutcome& outcome);

}  // namespace stitchjit::capture
