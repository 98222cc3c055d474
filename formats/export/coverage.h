// Chooses the sizes at which to try a program, so that the plans found there serve every size in
// its ranges.
//
// Small ranges are tried whole. Large ones are tried along lines, through every value of each size
// and through those at which two sizes are equal, and where values with plans of their own cross.
// They are then divided into boxes. A box is done
// when one set of plans serves its corners and all else that has been tried in it, and when bounds
// on the values that their guards test show that those hold throughout.
#pragma once

#include <vector>

#include "absl/functional/function_ref.h"
#include "devices/plan/plan.h"
#include "formats/export/ranges.h"

namespace stitchjit::formats {

// Hears of a plan that serves a run, with the registers as it admitted them. The plan lives on.
using PlanObserver = absl::FunctionRef<void(const devices::Plan&, const devices::Registers&)>;
// Finds the plans for one value of each size, and builds those that are new.
using Prober = absl::FunctionRef<void(ir::Integers sizes, PlanObserver)>;

// Throws if new plans are still turning up after very many tries.
void Cover(const std::vector<SizeRange>& ranges, Prober prober);

}  // namespace stitchjit::formats
