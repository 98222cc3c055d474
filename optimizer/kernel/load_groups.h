#pragma once

#include <vector>

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// Finds gathers of four or more consecutive elements, such as the channels of neighbouring pixels,
// and covers them with load groups. Groups overlap rather than read past the end: six elements
// give the groups 0-3 and 2-5.
std::vector<LoadGroup> FindLoadGroups(const Kernel& kernel);

}  // namespace stitchjit::optimizer
