#pragma once

#include "capture/record/tensor.h"

namespace stitchjit::capture {

// The same value on a device of its context, where it stays. The transfer is an op like any other:
// it waits for a sync, and passes gradients back.
Tensor ToDevice(const Tensor& x, Place& place);

// Moves x to the device of `leader`, if nobody has chosen its own. A composite op calls it before
// it makes anything on x's device, which would settle that.
Tensor Joining(const Tensor& x, const Tensor& leader);

// A value with memory of its own, though x be a view or borrowed.
Tensor DenseCopy(const Tensor& x);

}  // namespace stitchjit::capture
