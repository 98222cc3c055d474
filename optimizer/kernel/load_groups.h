#pragma once

#include <vector>

#include "optimizer/kernel/kernel.h"

namespace stitchjit::optimizer {

// Covers with quads the runs of adjacent elements that a kernel gathers, such as the channels of
// neighbouring pixels. The last quad of a run overlaps the one before, so none reads beyond it.
std::vector<Quad> FindQuads(const Kernel& kernel);

}  // namespace stitchjit::optimizer
