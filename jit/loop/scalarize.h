#pragma once

#include "jit/loop/function.h"

namespace stitchjit::jit::loop {

// Splits vectors into scalars, for a GPU. Dense loads and stores remain vectors of up to 16 bytes,
// behind a run-time test that the address is aligned and all lanes are active. Unmasked accesses of
// shared memory skip the test, so they must be aligned.
Function Scalarize(const Function& function);

}  // namespace stitchjit::jit::loop
