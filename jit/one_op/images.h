// The images of the one-op kernels that are built into the library.
#pragma once

#include "devices/one_op/kernels.h"

namespace stitchjit::jit::one_op {

// The kernels whose vectors are as wide as those that the compiler uses on this processor, so that
// both sum in the same order. Null for an x86-64 processor without AVX2.
const devices::one_op::Kernels* HostKernels();

}  // namespace stitchjit::jit::one_op
