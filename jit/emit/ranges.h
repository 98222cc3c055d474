// The loop of a kRangeReduce, whose bounds come from data. docs/numerics.md gives the order of its
// sums, which depends only on the length of the range and on whether the result has columns.
#pragma once

#include "jit/emit/emitter.h"

namespace stitchjit::jit {

// The operands that do not vary with the term must have been emitted at `at`.
Val ReduceRange(const Emitter& at, const Value& reduction);

}  // namespace stitchjit::jit
