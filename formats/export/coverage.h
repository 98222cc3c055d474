// Chooses the sizes at which to try a program, so that the plans found there serve every size in
// its ranges.
//
// Small ranges are tried exhaustively. Large ones are first tried along lines: every value of each
// size, the points at which two sizes are equal, and the crossings of values that need plans of
// their own. The space is then split into boxes. A box is done when one set of plans serves its
// corners and every other point tried in it, and interval arithmetic shows that their guards hold
// throughout.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/plan/plan.h"
#include "formats/export/ranges.h"

namespace stitchjit::formats {

// Receives each plan that serves a run, with the registers that it admitted. Plans outlive runs.
using PlanObserver = absl::FunctionRef<void(const devices::Plan&, const devices::Registers&)>;
// Finds the plans for one value of each size, and builds those that are new.
using Prober = absl::FunctionRef<void(ir::Integers sizes, PlanObserver)>;

// Throws if new plans are still turning up after very many tries.
void Cover(const std::vector<SizeRange>& ranges, Prober prober);

}  // namespace stitchjit::formats
