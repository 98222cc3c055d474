#pragma once

#include <string>

#include "optimizer/schedule/schedule.h"

namespace stitchjit::optimizer {

// The schedule in Graphviz's language, with the sizes and scalars of `slots`: a box for each kernel
// call or routine, around its ops. An op that several kernels repeat is in each of their boxes.
std::string Draw(const Schedule& schedule, ir::Integers slots);

}  // namespace stitchjit::optimizer
