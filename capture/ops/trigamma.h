#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// The derivative of digamma, for floats. It is composed, so it has derivatives of every order.
Tensor Trigamma(const Tensor& x);

}  // namespace stitchjit::capture
