#pragma once

#include "jit/evaluator.h"

namespace stitchjit::jit::cpu {

// Binds the loads of the kernel's quads at a whole vector of columns within `row`.
void FetchQuads(const Evaluator& row, Evaluator& at);

}  // namespace stitchjit::jit::cpu
