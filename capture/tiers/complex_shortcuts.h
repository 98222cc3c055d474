// The shortcuts for small complex arrays. Each is a few real shortcuts on the parts, in the order
// in which the general op records them.
#pragma once

#include "capture/tiers/shortcuts.h"

namespace stitchjit::capture {

// The real part, and then the imaginary.
using ComplexElement = Element[2];
using ComplexOperand = Operand[2];
using ComplexOutcome = Outcome[2];

// The second part of a real operand.
inline constexpr Element kNoImaginaryPart = {0, DType::kF64, ConstantKind::kHostScalar};

// Does sums, differences, products, squares, matmuls, negation and kAbs, whose outcome is only the
// first. At least one operand is complex.
bool TryComplexShortcut(Place& host, Op op, ComplexOperand& a, ComplexOperand& b,
                        ComplexOutcome& outcome);

// Does the arithmetic, the comparisons and kExp of complex128 scalars. The outcome of a comparison
// is only the first. At least one operand is complex.
bool TryOnComplexElements(const Place& host, Op op, const ComplexElement& a,
                          const ComplexElement& b, ComplexElement& outcome);

}  // namespace stitchjit::capture
