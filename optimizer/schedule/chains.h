// Fusion by bands of rows. A matmul's loops do not fit those of its neighbours, so they stay
// separate kernels. But if row i of each kernel needs only row i of the previous result, the
// kernels can take turns on one band of rows. In attention, the scores and their softmax then never
// exist whole.
#pragma once

#include "optimizer/facts/size_class.h"
#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// Regroups the schedule's steps, and drops the boundaries that a chain keeps out of memory.
void FormChains(Schedule& schedule, SizeClass& size_class);

}  // namespace stitchjit::optimizer
